import csv
import io
import re
from decimal import Decimal

import pytest
from django.contrib import admin
from django.contrib.auth.models import Permission
from django.core import checks
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from batchmeta import testing
from batchmeta.admin import ImportExportMixin
from batchmeta.models import Job
from tests.admin.pages import words
from tests.imports.admin import ProductAdmin
from tests.imports.files import content
from tests.imports.models import Brand, Product, Tag

ROOT = "/admin/imports/product/"


@pytest.fixture
def clerk(shops, staff):
    """The first has the first shop, and the second the other."""

    def logged_in(*verbs):
        client, user = Client(), staff(view=False)
        names = [f"{verb}_product" for verb in verbs]
        granted = Permission.objects.filter(content_type__app_label="imports", codename__in=names)
        user.user_permissions.set(granted)
        client.force_login(user)
        client.user = user
        return client

    return logged_in


def preview(client, data, **more):
    shown = client.post(f"{ROOT}import/", {"job-table": SimpleUploadedFile("in.csv", data)})
    kept = re.search(r'name="job-table_kept" value="(.*?)"', shown.text)[1]
    response = client.post(f"{ROOT}import/", {"job-table_kept": kept, "click": "a", **more})
    testing.drain()
    return response


def load(client, data):
    page = client.post(f"{preview(client, data).url}do/confirm/").url
    testing.drain(raise_errors=False)
    return page


@pytest.mark.parametrize(
    ("verbs", "names"),
    [(["add", "change"], ["New", "New"]), (["add"], ["Old", "New"]), (["change"], ["New"])],
)
def test_it_adds_and_changes_only_as_the_user_may(clerk, shops, verbs, names):
    Product.objects.create(shop=shops[0], sku="A", name="Old")
    client = clerk(*verbs)
    page = load(client, content(["A,New", "B,New"], "SKU,Name"))
    assert list(Product.objects.order_by("sku").values_list("name", flat=True)) == names
    assert ("Skipped 1" in words(client.get(page))) == (len(verbs) == 1)


@pytest.fixture
def verbose_names(monkeypatch):
    def rename(**names):
        for name, text in names.items():
            monkeypatch.setattr(Product._meta.get_field(name), "verbose_name", text)

    return rename


def test_a_heading_may_be_a_verbose_name(clerk, shops, verbose_names):
    verbose_names(sku="article no.", price="unit price", brand="maker")
    brand = Brand.objects.create(shop=shops[0], code="ac")
    load(clerk("add"), content(["A,Bolt,1.50,ac"], "Article No.,Name,UNIT  price,Maker"))
    stored = Product.objects.values_list("sku", "name", "price", "brand").get()
    assert stored == ("A", "Bolt", Decimal("1.50"), brand.pk)


@pytest.mark.parametrize("label", ["brand", "maker"])
def test_a_relations_name_stands_for_its_only_column(clerk, shops, verbose_names, label):
    verbose_names(brand=label)
    brand = Brand.objects.create(shop=shops[0], code="ac")
    load(clerk("add"), content(["A,Bolt,ac"], "SKU,Name,Brand"))
    assert Product.objects.get().brand == brand


def test_a_relations_name_is_not_matched_to_one_of_two_columns(clerk, monkeypatch):
    monkeypatch.setattr(ProductAdmin, "import_fields", ["sku", "brand__code", "brand__name"])
    refused = preview(clerk("add"), content(["A,ac"], "SKU,Brand"))
    assert "Choose how to read these columns: Brand." in words(refused)


@pytest.mark.parametrize("key", ["id", "sku"])
def test_a_file_without_the_key_is_refused_before_it_is_queued(clerk, monkeypatch, key):
    monkeypatch.setattr(ProductAdmin, "import_fields", ["id", "sku", "name", "shop"])
    monkeypatch.setattr(ProductAdmin, "import_key", ["shop", key])
    shown = words(preview(clerk("add"), content(["Bolt"], "name")))
    assert re.findall("needs a column for “(.*?)”", shown) == [key]
    assert ("Leave its cells empty for new rows." in shown) == (key == "id")
    assert not Job.objects.exists()


def test_a_verbose_name_that_could_mean_another_field_is_not_matched(clerk, verbose_names):
    client = clerk("add")
    verbose_names(name="price", price="cost")
    load(client, content(["A,Bolt,2"], "sku,name,price"))
    assert Product.objects.values_list("name", "price").get() == ("Bolt", 2)
    verbose_names(name="text", sku="text", launched="barcode")
    refused = preview(client, content(["B,2026-01-31"], "Text,Barcode"))
    assert "Choose how to read these columns: Text, Barcode." in words(refused)


def test_a_viewer_exports_but_does_not_import_and_an_adder_the_other_way_round(clerk):
    viewer, adder = clerk("view"), clerk("add")
    assert re.findall(r"product/(import|export)/", viewer.get(ROOT).text) == ["export"]
    for client, routes in [(viewer, ["import/", "import/template.csv"]), (adder, ["export/"])]:
        assert {client.post(ROOT + route).status_code for route in routes} == {403}
    template = adder.get(f"{ROOT}import/template.csv").getvalue().decode("utf-8-sig")
    assert template == "sku,name,price,launched,brand__code,tags__name\r\n"


def test_nobody_reaches_another_users_import_or_keeps_a_right_that_was_taken(clerk, admin_client):
    first, second = clerk("add", "change"), clerk("add", "change")
    page = preview(first, content(["A,New"], "sku,name")).url
    for route in ("", "files/1/", "skipped.csv", "correct/", "do/confirm/"):
        assert second.post(page + route).status_code == 403
    elsewhere = page.replace(ROOT, "/admin/batchmeta/catalogue/")
    assert admin_client.post(f"{elsewhere}do/confirm/").status_code == 403
    first.user.user_permissions.remove(*Permission.objects.filter(codename="change_product"))
    assert first.post(f"{page}do/confirm/").status_code == 403
    assert Job.objects.count() == 1


def test_a_file_cannot_be_imported_twice_by_mistake(clerk):
    client, data = clerk("add", "change"), content(["A,New"], "sku,name")
    page = load(client, data)
    refused = preview(client, data)
    assert "This file has been imported before" in words(refused)
    assert page in refused.text
    assert preview(client, data, earlier="all_rows").status_code == 302


def test_an_export_has_the_filtered_or_selected_rows_and_imports_back_unchanged(clerk, shops):
    brand = Brand.objects.create(shop=shops[0], code="ac")
    tags = [Tag.objects.create(name=name) for name in ("red", "a|b")]
    for shop, sku, of in [(0, "B", brand), (0, "A", brand), (0, "C", None), (1, "D", brand)]:
        product = Product.objects.create(shop=shops[shop], sku=sku, name="=Crème", brand=of)
        product.tags.set(tags[: 1 + (sku == "A")])
    client = clerk("change")

    def exported(response):
        testing.drain()
        return client.get(f"{response.url}files/1/").getvalue()

    def skus(data):
        return [row["sku"] for row in csv.DictReader(io.StringIO(data.decode("utf-8-sig")))]

    data = exported(client.post(f"{ROOT}export/?brand__code=ac", {"format": "csv"}))
    assert skus(data) == ["A", "B"]
    chosen = list(Product.objects.filter(sku__in="CD").values_list("pk", flat=True))
    action = {"action": "export_csv", "index": 0, "_selected_action": chosen}
    assert skus(exported(client.post(ROOT, action))) == ["C"]
    assert "Rows read 2 Created 0 Updated 0 Unchanged 2" in words(client.get(load(client, data)))


@pytest.mark.parametrize(
    ("attributes", "problem"),
    [
        ({"import_fields": ["colour"]}, "E009"),
        ({"import_fields": ["brand__shop__name"]}, "E009"),
        ({"import_fields": ["name"], "import_key": ["sku"]}, "E009"),
    ],
)
def test_a_column_that_cannot_be_imported_fails_a_check(attributes, problem):
    kind = type("Careless", (ImportExportMixin, admin.ModelAdmin), attributes)
    careless = kind(Product, admin.AdminSite(name="other"))
    assert [message.id for message in careless.check()] == [f"batchmeta.{problem}"]


@pytest.mark.once
@pytest.mark.parametrize(
    ("attributes", "problem"),
    [
        ({"import_key": "sku"}, "import_key must be a list of names, not 'sku'."),
        ({"export_fields": None}, "export_fields must be a list"),
        ({"import_fields": [("sku", "name")]}, "import_fields must be a list"),
        ({"import_missing": {"enabled": False}}, "Missing(set="),
        ({"import_skip_limit": "10"}, "import_skip_limit must be a number"),
        ({"import_keys": ["sku"]}, "import_keys is not an option. Did you mean import_key?"),
        ({"import_id_fields": ["sku"]}, "Did you mean import_key?"),
        ({"import_fields": ["skew"], "import_key": ["sku"]}, "'skew'"),
    ],
)
def test_a_faulty_option_fails_a_check(attributes, problem):
    others = {"import_fields": ["sku"], "report_fields": [], "export_formats": []}
    kind = type("Careless", (ImportExportMixin, admin.ModelAdmin), others | attributes)
    [error] = kind(Product, admin.AdminSite(name="other")).check()
    assert (error.id, problem in error.msg) == ("batchmeta.E009", True)


@pytest.mark.once
def test_the_mixin_after_model_admin_fails_a_check():
    site, kind = (
        admin.AdminSite(name="other"),
        type("Late", (admin.ModelAdmin, ImportExportMixin), {}),
    )
    site.register(Tag, kind)
    found = checks.run_checks(tags=["batchmeta"], databases=[])
    site.unregister(Tag)
    assert [(e.id, e.obj) for e in found if "Put it first" in e.msg] == [("batchmeta.E009", kind)]


@pytest.mark.slow
def test_a_colleague_is_warned_of_an_unfinished_import_until_it_is_given_up(
    clerk, shops, monkeypatch
):
    monkeypatch.setattr(ProductAdmin, "import_skip_limit", 0)
    first, stranger, colleague = (clerk("add", "change") for _ in range(3))
    scope = lambda self, request: {"shop_id": shops[request.user == stranger.user].pk}  # noqa: E731
    monkeypatch.setattr(ProductAdmin, "get_batch_scope", scope)
    rows = [f"C{n},Name" for n in range(1000)]
    failed = load(first, content([*rows, "X,Name,!"], "sku,name"))

    def is_warned(client, click):
        page = preview(client, content(rows[:1], "sku,name"), click=click).url
        return "Somebody else started it" in words(client.get(page))

    assert (is_warned(colleague, "a"), is_warned(stranger, "b")) == (True, False)
    assert "Abandoned" in words(first.post(f"{failed}do/close/", follow=True))
    assert not is_warned(colleague, "c")


def test_a_corrected_file_is_not_read_in_the_old_encoding(clerk):
    client, data = clerk("add", "change"), content(["A,Crème"], "sku,name")
    latin = {"job-table-encoding": "cp1252"}
    page = preview(client, data.decode().encode("cp1252"), **latin).url
    shown = client.post(
        f"{page}correct/", {"job-table": SimpleUploadedFile("b.csv", data), **latin}
    )
    assert "Crème" in words(shown)
    assert '<option value="utf-8" selected>' in shown.text


def test_somebody_who_may_only_add_finds_the_import(clerk):
    client = clerk("add")
    assert f'href="{ROOT}"' in client.get("/admin/").text
    assert client.get(ROOT).url == f"{ROOT}import/"
