"""An import gives what its user would get by typing each row into the admin."""

import threading
from types import ModuleType

import pytest
from django import forms
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Permission
from django.core.exceptions import ValidationError
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import path
from django.utils import timezone, translation

from batchmeta import operations, testing
from batchmeta.admin import ImportExportMixin
from batchmeta.definitions import registry
from batchmeta.models import Job
from tests.admin.pages import words
from tests.imports.files import content
from tests.imports.models import Article, Brand, Product, Shop, Tag
from tests.imports.test_mixin import preview
from tests.oracle.models import Page, Person
from tests.support.marks import not_on_contrary_site

FIELDS = ["sku", "name", "price", "launched", "brand__code"]
current = threading.local()


def shop_middleware(get_response):
    """Three ways in which sites know a request's tenant."""

    def middleware(request):
        request.shop = current.shop = request.session.get("shop")
        try:
            return get_response(request)
        finally:
            current.shop = None

    return middleware


SOURCES = {
    "session": lambda request: request.session.get("shop"),
    "attribute": lambda request: getattr(request, "shop", None),
    "thread": lambda request: getattr(current, "shop", None),
}


def of_shop(rows, shop):
    return rows.filter(shop=shop) if shop else rows


@pytest.fixture
def site(settings, shops, staff, monkeypatch):
    """Serve an admin with these attributes, and return its user's client."""

    def serve(model=Product, verbs=("add", "change"), **attributes):
        registry.unlisted.clear()
        defaults = {"import_fields": FIELDS, "import_key": ["sku"]}
        own = admin.AdminSite()
        own.register(
            model, type("OwnAdmin", (ImportExportMixin, admin.ModelAdmin), defaults | attributes)
        )
        settings.ROOT_URLCONF = urls = ModuleType("urls")
        urls.urlpatterns = [path("admin/", own.urls)]
        settings.MIDDLEWARE = [*settings.MIDDLEWARE, f"{__name__}.shop_middleware"]
        label = model._meta.app_label, model._meta.model_name
        monkeypatch.setattr("tests.imports.test_mixin.ROOT", "/admin/{}/{}/".format(*label))
        client = Client()
        client.user = staff(view=False)
        rights = Permission.objects.filter(content_type__app_label=label[0])
        client.user.user_permissions.set(
            rights.filter(codename__in=[f"{v}_{label[1]}" for v in verbs])
        )
        client.force_login(client.user)
        session = client.session
        session["shop"] = shops[0].pk
        session.save()
        return client

    return serve


def load(client, header, *rows, before_running=lambda: None):
    """Return the words of the import's page, or of its preview's if that fails."""
    job_count = Job.objects.count()
    with pytest.MonkeyPatch.context() as patch:
        drain = testing.drain
        patch.setattr(testing, "drain", lambda: drain(raise_errors=False))
        page = preview(client, content(rows, header), click=str(job_count)).url
    if Job.objects.latest("pk").status == "COMPLETED":
        page = client.post(f"{page}do/confirm/").url
        before_running()
        testing.drain(raise_errors=False)
    return words(client.get(page, follow=True))


def stored(*names):
    return list(Product.objects.order_by("sku", "shop").values_list(*names))


def own_shop(request):
    return Shop.objects.get(name=request.user.get_username())


class CheapForm(forms.ModelForm):
    def clean_price(self):
        if self.cleaned_data["price"] > 100:
            raise ValidationError("Too dear.")
        return self.cleaned_data["price"]


def save_with_shop(self, request, obj, form, change):
    obj.shop = obj.shop if change else own_shop(request)
    admin.ModelAdmin.save_model(self, request, obj, form, change)
    self.message_user(request, "Saved.")


def test_form_read_only_fields_save_model_and_permissions_all_apply(site, shops):
    client = site(
        form=CheapForm,
        exclude=["shop"],
        readonly_fields=["launched"],
        save_model=save_with_shop,
        save_related=lambda self, request, form, *_: form.instance.tags.add(Tag.objects.get()),
        has_change_permission=lambda self, request, obj=None: (
            not obj or obj.shop == own_shop(request)
        ),
    )
    Tag.objects.create(name="seen")
    for shop, sku in [(0, "A"), (1, "B"), (1, "C")]:
        Product.objects.create(shop=shops[shop], sku=sku, name="Old")
    client.user.username = shops[0].name
    client.user.save()
    rows = ["A,New,1,2026-01-31", "B,New,1,", "C,Old,0,", "D,New,101,", "E,New,2,2026-01-31"]
    page = load(client, "sku,name,price,launched", *rows)

    assert stored("sku", "name", "shop", "launched", "tags__name") == [
        ("A", "New", shops[0].pk, None, "seen"),
        ("B", "Old", shops[1].pk, None, None),
        ("C", "Old", shops[1].pk, None, None),
        ("E", "New", shops[0].pk, None, "seen"),
    ]
    for text in (
        "Created 1 Updated 1 Unchanged 1",
        "Too dear",
        "may not change it",
        "either: launched",
    ):
        assert text in page
    assert history() == [("A", "Changed Name and Price."), ("E", "Added.")]


def history():
    entries = LogEntry.objects.exclude(content_type__app_label="batchmeta").order_by(
        "object_id", "pk"
    )
    return sorted((e.get_edited_object().sku, e.get_change_message()) for e in entries)


@pytest.mark.db("postgresql", "sqlite")  # MySQL needs a unique key to match `a` with `A` in bulk.
def test_a_stock_admin_writes_in_bulk_and_still_keeps_history(site):
    client = site(Article, import_fields=["sku", "name", "price"])
    Article.objects.create(sku="A", name="Old", price=1)
    Article.objects.create(sku="B", name="Same", price=1)
    rows = ["A,New,1", "B,Same,1", *(f"N{n},x,2" for n in range(200))]
    with CaptureQueriesContext(connection) as queries:
        load(client, "sku,name,price", *rows)
    assert (
        sum("imports_article" in q["sql"] and not q["sql"].startswith("INSERT") for q in queries)
        < 20
    )
    [step] = operations.outcomes(Job.objects.latest("pk").execution_id)
    assert step.notes.ways == {"imports.Article": None}
    assert history() == sorted([("A", "Changed Name."), *((f"N{n}", "Added.") for n in range(200))])
    entry = LogEntry.objects.get(object_repr="A")
    assert entry.user == client.user


@pytest.mark.parametrize("hooks", [{}, {"form": CheapForm}])
def test_a_key_with_no_constraint_works_unless_it_finds_two_rows(site, hooks):
    client = site(Article, import_fields=["sku", "name", "price"], **hooks)
    Article.objects.bulk_create(Article(sku=sku, name="Old", price=1) for sku in "ABB")
    page = load(client, "sku,name,price", "A,New,1", "B,New,1", "C,First,1", "C,Second,1")
    assert "More than one article has sku “B”" in page
    names = Article.objects.order_by("pk").values_list("name", flat=True)
    assert list(names) == ["New", "Old", "Old", "Second"]


def test_choices_that_get_form_limits_apply(site, shops):
    def get_form(self, request, obj=None, **kwargs):
        form = admin.ModelAdmin.get_form(self, request, obj, **kwargs)
        form.base_fields["brand"].queryset = Brand.objects.filter(shop=shops[0])
        return form

    client = site(get_form=get_form, exclude=["shop"], save_model=save_with_shop)
    Shop.objects.create(name=client.user.get_username())
    ours, _, _ = (
        Brand.objects.create(shop=shops[at], code=c) for at, c in [(0, "a"), (1, "a"), (1, "b")]
    )
    Shop.objects.filter(name=client.user.get_username()).exclude(pk=shops[0].pk).delete()
    assert "No brand has code “b”" in load(client, "sku,name,brand__code", "A,x,a", "B,x,b")
    assert stored("sku", "brand") == [("A", ours.pk)]


def test_the_admins_queryset_needs_no_hook(site, shops):
    def get_queryset(self, request):
        return Product.objects.filter(shop=own_shop(request), updated_at__lte=timezone.now())

    client = site(get_queryset=get_queryset, exclude=["shop"], save_model=save_with_shop)
    for shop in shops:
        Product.objects.create(shop=shop, sku="A", name="Old")
    load(client, "sku,name", "A,New")
    assert stored("name") == [("New",), ("Old",)]
    # The same file is another import for a user who sees other rows.
    client = site(get_queryset=get_queryset, exclude=["shop"], save_model=save_with_shop)
    load(client, "sku,name", "A,New")
    assert stored("name") == [("New",), ("New",)]


def test_a_preview_counts_a_repeat_of_a_row_that_only_save_model_puts_in_the_queryset(site, shops):
    def get_queryset(self, request):
        return Product.objects.filter(shop=own_shop(request))

    client = site(get_queryset=get_queryset, exclude=["shop"], save_model=save_with_shop)
    Shop.objects.filter(name=client.user.get_username()).update(name="Another")
    Shop.objects.create(name=client.user.get_username())
    rows, counts = ["A,x", "B,x", "A,y", "A,y"], "Created 2 Updated 1 Unchanged 1"
    assert counts in words(client.get(preview(client, content(rows, "sku,name")).url))
    assert counts in load(client, "sku,name", *rows)


@pytest.mark.parametrize("source", SOURCES)
class TestWhatAWorkerLacks:
    @pytest.fixture(autouse=True)
    def _rows(self, shops):
        Product.objects.create(shop=shops[1], sku="A", name="Theirs")
        Product.objects.create(shop=shops[0], sku="B", name="Ours")
        Brand.objects.create(shop=shops[1], code="theirs")

    def queryset(self, source):
        return lambda self, request: of_shop(Product.objects.all(), SOURCES[source](request))

    def chooser(self, source):
        def formfield_for_foreignkey(self, field, request, **kwargs):
            if field.name == "brand":
                kwargs["queryset"] = of_shop(Brand.objects.all(), SOURCES[source](request))
            return admin.ModelAdmin.formfield_for_foreignkey(self, field, request, **kwargs)

        return formfield_for_foreignkey

    @pytest.mark.parametrize("hook", [{}, {"get_batch_scope": lambda *_: {"name": "Theirs"}}])
    def test_a_queryset_that_needs_it_is_refused(self, site, source, hook):
        page = load(site(get_queryset=self.queryset(source), **hook), "sku,price", "A,5")
        assert ("OwnAdmin needs get_batch_scope()" in page, stored("price")) == (True, [(0,), (0,)])

    def test_unless_a_scope_stands_in(self, site, source, shops):
        scope = lambda self, request: {"shop_id": SOURCES[source](request)}  # noqa: E731
        client = site(get_queryset=self.queryset(source), get_batch_scope=scope, exclude=["shop"])
        load(client, "sku,name", "A,New", "B,New")
        assert stored("sku", "shop", "name") == [
            ("A", shops[0].pk, "New"),
            ("A", shops[1].pk, "Theirs"),
            ("B", shops[0].pk, "New"),
        ]

    def test_choices_that_need_it_are_refused(self, site, source):
        page = load(
            site(formfield_for_foreignkey=self.chooser(source)), "sku,brand__code", "B,theirs"
        )
        assert "OwnAdmin needs get_batch_related()" in page
        assert stored("brand") == [(None,), (None,)]

    def test_unless_related_rows_stand_in(self, site, source, shops):
        brand = Brand.objects.create(shop=shops[0], code="ours")
        related = lambda self, scope: {"brand": Brand.objects.filter(shop=shops[0])}  # noqa: E731
        client = site(formfield_for_foreignkey=self.chooser(source), get_batch_related=related)
        load(client, "sku,brand__code", "B,ours", "A,theirs")
        assert stored("brand") == [(None,), (brand.pk,)]


def test_a_permission_that_needs_the_session_is_not_taken_as_given(site, shops):
    def may_change(self, request, obj=None):
        return not obj or getattr(request, "session", {}).get("shop") in (None, obj.shop_id)

    Product.objects.create(shop=shops[1], sku="A", name="Theirs")
    assert "uses request.session" in load(site(has_change_permission=may_change), "sku,name", "A,x")
    assert stored("name") == [("Theirs",)]


@pytest.mark.parametrize("change", [{"is_active": False}, {"is_staff": False}, None])
def test_the_worker_checks_the_users_rights_again(site, change):
    def take_away():
        if change:
            type(client.user).objects.update(**change)
        else:
            client.user.user_permissions.clear()

    client = site(Article, import_fields=["sku", "price"])
    page = preview(client, content(["A,1"], "sku,price")).url
    client.post(f"{page}do/confirm/")
    take_away()
    testing.drain(raise_errors=False)
    assert ("may no longer" in Job.objects.latest("pk").reason, Article.objects.count()) == (
        True,
        0,
    )


@not_on_contrary_site
def test_it_runs_in_the_users_language_and_time_zone(site):
    def save_model(self, request, obj, form, change):
        obj.name = f"{translation.get_language()} {timezone.get_current_timezone_name()}"
        obj.save()

    client = site(Article, import_fields=["sku", "price"], save_model=save_model)
    with translation.override("de"), timezone.override("Asia/Tokyo"):
        page = preview(client, content(["A,1"], "sku,price")).url
    client.post(f"{page}do/confirm/")
    testing.drain()
    assert Article.objects.get().name == "de Asia/Tokyo"


def test_an_import_that_release_0_2_queued_runs_as_its_user(site):
    client = site(Article, import_fields=["sku", "price"])
    client.post(f"{preview(client, content(['A,1'], 'sku,price')).url}do/confirm/")
    job = Job.objects.latest("pk")
    payload = {
        name: value for name, value in job.payload.items() if name not in ("rows", "launcher")
    }
    Job.objects.filter(pk=job.pk).update(payload=payload)
    testing.drain()
    assert LogEntry.objects.get(object_repr="A").user == client.user


@pytest.mark.parametrize("hooks", [{}, {"save_model": lambda self, request, obj, *_: obj.save()}])
def test_both_ways_refuse_what_the_form_requires_or_limits(site, hooks, monkeypatch):
    monkeypatch.setattr(Page._meta.get_field("owner"), "blank", False)
    Person.objects.bulk_create([Person(name="in"), Person(name="out", active=False)])
    columns = ["code", "owner__name", "readers__name"]
    client = site(Page, import_fields=columns, import_key=["code"], **hooks)
    load(client, ",".join(columns), "a,in,in|out", "b,,", "c,out,")
    assert list(Page.objects.order_by("readers__name").values_list("code", "readers__name")) == [
        ("a", "in"),
        ("a", "out"),
    ]
