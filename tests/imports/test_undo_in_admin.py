"""Undo, the whole list and all or nothing, on a model's own pages."""

import re

import pytest
from django import forms
from django.contrib.admin.models import CHANGE, DELETION, LogEntry
from django.core.exceptions import ValidationError
from django.test import Client

from batchmeta import operations, testing
from batchmeta.models import Job, JobExecution
from batchmeta.operations import permissions
from batchmeta.writers import Missing
from tests.admin.pages import words
from tests.catalog import models as catalog
from tests.imports.admin import ProductAdmin
from tests.imports.clerks import Clerk
from tests.imports.files import content
from tests.imports.loading import tables
from tests.imports.models import Article, Product
from tests.imports.test_admin_code import site  # noqa: F401
from tests.imports.test_mixin import clerk, preview  # noqa: F401
from tests.oracle.models import Page

ALL = ("add", "change", "delete")
HEADER = "sku,name,price"


@pytest.fixture
def serve(site, shops):
    Product.objects.bulk_create(Product(shop=shops[0], sku=s, name=" ", price=1) for s in "AB")
    scoped = {"get_batch_scope": lambda self, request: {"shop_id": shops[0].pk}}
    return lambda verbs=ALL, **attributes: site(Product, verbs, **scoped, **attributes)


def confirm(client, page, **sent):
    page = client.post(f"{page}do/confirm/", sent).url
    testing.drain(raise_errors=False)
    return page


def load(client, *rows, header=HEADER, **sent):
    return confirm(client, preview(client, content(rows, header), **sent).url)


def undo(client, page):
    """Return the words of the undo's preview, and those of its own page."""
    page = client.post(f"{page}undo/").url
    testing.drain()
    return words(client.get(page)), words(client.get(confirm(client, page)))


def test_it_shows_what_it_will_do_and_leaves_history(serve):
    client, before = serve(), tables()
    page = load(client, "A,New,2", "C,Added,3")
    for shown in undo(client, page):
        assert "Removed 1 Restored 1 Kept 0" in shown
    assert tables() == before
    entries = LogEntry.objects.filter(content_type__model="product").order_by("pk")
    assert [(e.action_flag, e.user) for e in entries[2:]] == [
        *((CHANGE, client.user), (DELETION, client.user))
    ]
    shown = words(client.get(page))
    assert "This import has been undone." in shown
    assert "Undo " not in shown
    assert "Confirm and import" in words(
        client.get(preview(client, content(["A,New,2", "C,Added,3"], HEADER), click="b").url)
    )


def test_without_the_right_to_delete_it_says_so_first_and_keeps_new_rows(serve):
    client = serve(("add", "change"))
    page = preview(client, content(["A,New,2", "C,Added,3"], HEADER)).url
    assert "Undo would keep those that this import adds" in words(client.get(page))
    for shown in undo(client, confirm(client, page)):
        assert "Removed 0 Restored 1 Kept 1" in shown
        assert "Added You may not delete it." in shown


def test_it_goes_through_the_admins_code_and_rules(serve):
    class Form(forms.ModelForm):
        def clean_price(self):
            if self.instance.sku == "B" and self.cleaned_data["price"] < self.instance.price:
                raise ValidationError("This price cannot go down.")
            return self.cleaned_data["price"]

    def save_model(self, request, row, form, change):
        calls.append((request.user, row.sku, form.changed_data))
        row.save()

    calls = []
    client = serve(
        form=Form,
        save_model=save_model,
        delete_model=lambda self, request, row: (calls.append(row.sku), row.delete()),
        has_delete_permission=lambda self, request, row=None: row is None or row.sku != "D",
    )
    page = load(client, "A,A,2", "B,B,2", "C,C,2", "D,D,2")
    calls.clear()
    shown = undo(client, page)[1]
    assert calls == [(client.user, "A", ["name", "price"]), "C"]
    assert "B This price cannot go down." in shown
    assert "D You may not delete it." in shown
    assert Product.objects.get(sku="A").name == " "


def test_a_row_that_has_left_the_users_queryset_is_kept_and_not_named(site, shops):
    def get_queryset(self, request):
        return Product.objects.filter(shop__name="staff0")

    fields = ["sku", "name", "shop"]
    client = site(Product, ALL, get_queryset=get_queryset, import_fields=fields)
    page = load(client, f"A,Secret,{shops[0].pk}", header="sku,name,shop")
    shops[0].name = "sold"
    shops[0].save()
    shown = undo(client, page)[1]
    assert "not among the rows that you may change" in shown
    assert ("Secret" in shown, Product.objects.count()) == (False, 1)


def test_nobody_else_can_undo_it(serve, staff):
    client = serve()
    page = load(client, "C,C,1")
    client.force_login(staff("add_product", "change_product", "delete_product"))
    assert client.post(f"{page}undo/").status_code == 403


def imported():
    return JobExecution.objects.earliest("pk").pk


def test_a_superuser_undoes_a_clerks_import_as_themselves(clerk, admin_user, monkeypatch):
    def scope(self, request):
        return {} if request.user.is_superuser else own_scope(self, request)

    own_scope = ProductAdmin.get_batch_scope
    monkeypatch.setattr(ProductAdmin, "get_batch_scope", scope)
    page = load(clerk("add", "view"), "C,C,1").replace("imports/product", "batchmeta/catalogue")
    client = Client()
    client.force_login(admin_user)
    for shown in undo(client, page):
        assert "Removed 1 Restored 0 Kept 0" in shown
    assert LogEntry.objects.get(action_flag=DELETION).user == admin_user


def test_an_operator_borrows_no_permission_and_no_user_means_the_importer(serve, staff):
    client = serve()
    load(client, "A,New,2", "C,C,1")
    before, operator = tables(), staff("undo_jobexecution")
    assert not permissions.may_continue(operator, operations.undo(imported(), preview=True))
    job = operations.undo(imported(), user=operator)
    testing.drain()
    job.refresh_from_db()
    assert (job.result, tables()) == ({"removed": 0, "restored": 0, "kept": 2}, before)
    operations.undo(imported())
    testing.drain()
    assert LogEntry.objects.get(action_flag=DELETION).user == client.user


@pytest.mark.parametrize("previews", [False, True])
def test_another_user_resumes_a_failed_undo_as_themselves(serve, admin_user, previews):
    client = serve()
    load(client, "C,C,1")
    client.user.is_active = False
    client.user.save()
    operations.undo(imported(), user=client.user)
    testing.drain(raise_errors=False)
    assert Product.objects.filter(sku="C").exists()
    job = operations.undo(imported(), user=admin_user, preview=previews)
    testing.drain()
    if previews:
        operations.confirm(job.job_id)
        testing.drain()
    assert LogEntry.objects.get(action_flag=DELETION).user == admin_user


def test_an_undo_reaches_only_the_rows_that_its_user_sees(site, shops, staff):
    def get_queryset(self, request):
        return Product.objects.filter(shop__name=request.user.get_username())

    client = site(Product, ALL, get_queryset=get_queryset, import_fields=["sku", "name", "shop"])
    load(client, f"A,A,{shops[0].pk}", header="sku,name,shop")
    job = operations.undo(imported(), user=staff("change_product", "delete_product"))
    testing.drain()
    job.refresh_from_db()
    assert (job.result["kept"], Product.objects.count()) == (1, 1)


def test_the_whole_list_is_offered_only_with_the_right_and_applies_only_if_ticked(serve):
    missing = Missing(delete=True, limit=1)
    client = serve(("add", "change"), import_missing=missing)
    assert "whole list" not in words(client.get("/admin/imports/product/import/"))
    load(client, "A,A,1", **{"job-whole_list": "on"})
    client = serve(import_missing=missing)
    assert "This file is the whole list" in words(client.get("/admin/imports/product/import/"))
    load(client, "A,A,2")
    assert Product.objects.count() == 2
    before, page = tables(), load(client, "A,A,3", **{"job-whole_list": "on"})
    assert "1 row that the file lacks has been deactivated or deleted" in words(client.get(page))
    undo(client, page)
    assert tables() == before


def test_a_row_that_the_import_has_hidden_comes_back(site):
    Page.objects.bulk_create(Page(code=code) for code in "abc")
    before, missing = tables(), Missing(set={"hidden": True}, limit=2)
    client = site(Page, ALL, import_fields=["code"], import_key=["code"], import_missing=missing)
    page = load(client, "a", header="code", **{"job-whole_list": "on"})
    assert Page.objects.count() == 1
    undo(client, page)
    assert tables() == before


def test_all_or_nothing_lists_every_bad_row(serve):
    client, before = serve(), tables()
    page = preview(client, content(["C,C,x", "D,D,1", "E,E,y"], HEADER)).url
    shown = words(client.get(confirm(client, page, atomic="on")))
    assert "Nothing was written, because 2 of 3 rows failed" in shown
    assert "Correct these in the whole file" in shown
    assert tables() == before


def test_rows_without_a_key_that_were_kept_do_not_double_unasked(db, staff):
    clerk = Clerk(staff("add_article", "delete_article"), "/admin/imports/article/import/")
    data = content(["A,A,1", "B,B,1"], HEADER)
    for is_edited in (False, True):
        page = clerk.upload(data)
        testing.drain()
        Article.objects.filter(sku="A" * is_edited).update(name="edited")
        undo(clerk.client, page)
    assert clerk.upload(data) is None
    assert "was undone, but some of its rows were kept" in clerk.read


def test_an_exported_key_that_a_spreadsheet_has_mangled_is_not_missing(serve, shops):
    Product.objects.create(shop=shops[0], sku="007", name="Agent", price=1)
    client = serve(import_missing=Missing(delete=True, limit=1.0))
    page = client.post("/admin/imports/product/export/", {"format": "csv"}).url
    testing.drain()
    lines = client.get(f"{page}files/1/").getvalue().replace(b"007,", b"7,").splitlines(True)
    data = b"".join(line for line in lines if not line.startswith(b"B,"))
    confirm(client, preview(client, data, **{"job-whole_list": "on"}).url)
    assert sorted(Product.objects.values_list("sku", flat=True)) == ["007", "A"]


@pytest.mark.parametrize("since", ["export", "preview"])
def test_a_row_that_is_newer_than_the_file_is_not_missing(serve, shops, since):
    def add_if(moment):
        if moment == since:
            Product.objects.create(shop=shops[0], sku="N", name="Newer")

    client = serve(import_missing=Missing(delete=True, limit=1.0))
    page = client.post("/admin/imports/product/export/", {"format": "csv"}).url
    testing.drain()
    lines = client.get(f"{page}files/1/").getvalue().splitlines(True)
    add_if("export")
    data = b"".join(line for line in lines if not line.startswith(b"B,"))
    page = preview(client, data, **{"job-whole_list": "on"}).url
    add_if("preview")
    assert "newer than it, and so not missing: 1" in words(client.get(confirm(client, page)))
    assert sorted(Product.objects.values_list("sku", flat=True)) == ["A", "N"]


@pytest.mark.parametrize("is_pruned", [False, True])
def test_whatever_its_id_a_row_that_the_preview_did_not_count_stays(site, is_pruned):
    catalog.Article.objects.bulk_create(catalog.Article(title=title) for title in "AB")
    options = {"import_fields": ["title"], "import_key": ["title"]}
    client = site(catalog.Article, ALL, import_missing=Missing(delete=True, limit=1.0), **options)
    page = preview(client, content(["A"], "title"), **{"job-whole_list": "on"}).url
    catalog.Article.objects.create(title="N")
    page = client.post(f"{page}do/confirm/").url
    if is_pruned:
        Job.objects.filter(type__startswith="preview:").delete()
    testing.drain()
    left = ["A", "B", "N"] if is_pruned else ["A", "N"]
    assert sorted(catalog.Article.objects.values_list("title", flat=True)) == left
    assert f"the preview did not count them: {len(left) - 1}" in words(client.get(page))


@pytest.mark.parametrize("sent", [{}, {"atomic": "on"}])
def test_a_row_that_is_activated_after_the_preview_is_not_deactivated(serve, sent):
    client = serve(import_missing=Missing(set={"name": "Gone"}, limit=1.0))
    Product.objects.create(shop=Product.objects.first().shop, sku="C", name="Lacking")
    Product.objects.filter(sku="B").update(name="Gone")
    page = preview(client, content(["A,A,2"], HEADER), **{"job-whole_list": "on"}).url
    Product.objects.filter(sku="B").update(name="Back")
    confirm(client, page, **sent)
    assert sorted(Product.objects.values_list("name", flat=True)) == ["A", "Back", "Gone"]


def test_a_correction_shows_the_whole_list_and_can_untick_it(serve):
    client = serve(import_missing=Missing(delete=True))
    page = load(client, "A,A,2", **{"job-whole_list": "on"})
    form = client.get(f"{page}correct/").text
    assert re.search(r'name="job-whole_list"[^>]* checked', form)
    kept = re.search(r'name="job-table_kept" value="(.*?)"', form)[1]
    page = client.post(f"{page}correct/", {"job-table_kept": kept}).url
    testing.drain()
    assert ("Completed" in words(client.get(page)), Product.objects.count()) == (True, 2)
