"""An import leaves in every table what posting each row to the app's own admin does."""

import re
from html.parser import HTMLParser

import pytest
from auditlog.models import LogEntry
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.urls import reverse
from djmoney.money import Money
from oscar.core.loading import get_model
from reversion.models import Version

from batchmeta import operations, testing
from batchmeta.models import Job
from tests.admin.pages import words
from tests.packages import oracle
from tests.packages.store import models
from tests.packages.store.admin import site

pytestmark = [pytest.mark.django_db, pytest.mark.filterwarnings("ignore:Using .* is deprecated")]
NAMES = [
    {"code": "a", "name": "New"},
    {"code": "b", "name": "Added"},
    {"code": "c", "name": "x" * 21},
]


class Form(HTMLParser):
    """What a browser would submit from a page on which nothing is touched."""

    def __init__(self, page):
        super().__init__()
        self.data, self._open = {}, None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, kind = given.get("name"), given.get("type")
        if tag in ("select", "textarea"):
            self._open = (tag, name, "multiple" in given) if name else None
        elif tag == "option" and self._open:
            _, name, is_multiple = self._open
            if "selected" in given:
                self.data[name] = (
                    [*self.data.get(name, ()), given["value"]] if is_multiple else given["value"]
                )
            elif not is_multiple:
                self.data.setdefault(name, given["value"])
        elif kind in ("checkbox", "radio") and "checked" not in given:
            return
        elif tag == "input" and name and kind not in ("submit", "file"):
            self.data[name] = given.get("value") or ("on" if kind == "checkbox" else "")

    def handle_data(self, text):
        if self._open and self._open[0] == "textarea":
            self.data[self._open[1]] = text.removeprefix("\n")

    def handle_endtag(self, tag):
        self._open = None if tag in ("select", "textarea") else self._open


def url(model, view, *args):
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{view}", args=args)


def type_in(client, model, rows, typed):
    key = next(iter(rows[0]))
    for row in rows:
        stored = model._base_manager.filter(**{key: row[key]}).first()
        page = url(model, "change", stored.pk) if stored else url(model, "add")
        data = Form(client.get(page).text).data | typed(dict(row))
        client.post(page, {name: value for name, value in data.items() if value is not False})


def preview(client, model, data, **sent):
    shown = client.post(url(model, "import"), {"job-table": SimpleUploadedFile("in.csv", data)})
    kept = re.search(r'name="job-table_kept" value="(.*?)"', shown.text)[1]
    page = client.post(url(model, "import"), {"job-table_kept": kept, "click": "a", **sent}).url
    testing.drain()
    return page


def load(client, model, data):
    before, page = oracle.tables(), preview(client, model, data)
    assert oracle.tables() == before
    foreseen = counts(client.get(page))
    page = client.post(f"{page}do/confirm/").url
    testing.drain()
    assert counts(client.get(page)) == foreseen
    return foreseen


def counts(response):
    return re.findall(
        r"\d+",
        re.search(
            r"Rows read .*? (?:Skipped|Refused) \d+|Rows read .*?Unchanged \d+", words(response)
        )[0],
    )[:4]


def compare(client, model, rows, typed=lambda row: row):
    before = oracle.tables()
    expected = oracle.after(lambda: type_in(client, model, rows, typed))
    assert oracle.after(lambda: load(client, model, oracle.as_csv(rows))) == expected != before


def test_no_stock_admin_needs_anything_more():
    owners = site._registry.values()
    assert [m for owner in owners for m in owner.check() if m.id.startswith("batchmeta")] == []


@pytest.mark.parametrize("language", ["en", "de"])
@pytest.mark.parametrize("model", [models.Tracked, models.Audited, models.Car, models.Article])
def test_names(admin_client, model, language):
    model.objects.create(code="a", name="Old")
    admin_client.cookies["django_language"] = language
    compare(admin_client, model, NAMES)


def test_auditlog_has_the_user_and_their_address(admin_client, admin_user):
    load(admin_client, models.Audited, oracle.as_csv(NAMES))
    models.Audited.objects.create(code="later", name="By nobody")
    assert list(LogEntry.objects.order_by("pk").values_list("actor", "remote_addr")) == [
        (admin_user.pk, "127.0.0.1"),
        (admin_user.pk, "127.0.0.1"),
        (None, None),
    ]


def test_modeltranslation(admin_client):
    models.Translated.objects.create(code="a", name="Old")
    compare(admin_client, models.Translated, NAMES, lambda row: row | {"name_en": row["name"]})


def by_id(model, column, name):
    def typed(row):
        code = row.pop(column)
        return row | {name: getattr(model.objects.filter(code=code).first(), "pk", code and "0")}

    return typed


@pytest.mark.parametrize(
    ("model", "column"),
    [
        (models.Genre, "parent__code"),
        (models.Folder, "parent__code"),
        (models.Node, "treebeard_ref_node__code"),
    ],
)
def test_trees(admin_client, model, column):
    parents = [("a", ""), ("b", "a"), ("c", "b"), ("d", ""), ("e", "none"), ("b", "d")]
    rows = [{"code": code, "name": code, column: parent} for code, parent in parents]
    compare(admin_client, model, rows, by_id(model, column, column.partition("__")[0]))


def test_money(admin_client):
    models.Priced.objects.create(code="a", name="a", price=Money(5, "GBP"))
    cells = [("a", "7.50", "USD"), ("b", "2", "CHF"), ("c", "0.50", "EUR")]
    rows = [
        {"code": c, "name": c, "price": price, "price_currency": in_} for c, price, in_ in cells
    ]
    typed = lambda row: row | {"price_0": row["price"], "price_1": row["price_currency"]}  # noqa: E731
    compare(admin_client, models.Priced, rows, typed)


def test_taggit(admin_client):
    for code in "ac":
        models.Tagged.objects.create(code=code, name=code).tags.set(["old", "red wine"])
    rows = [
        {"code": "a", "name": "a", "tags": "red wine, new"},
        {"code": "b", "name": "b", "tags": ""},
    ]
    compare(admin_client, models.Tagged, rows)
    compare(admin_client, models.Tagged, [{"code": "c", "name": "Its tags stay"}])


def test_oscar(admin_client, stock_record):
    category, product = (get_model("catalogue", name) for name in ("Category", "Product"))
    root = category.objects.add_root({"code": "a", "name": "A"})
    category.objects.add_child(root, {"code": "b", "name": "B"})
    rows = [{"code": code, "name": code, "slug": code, "is_public": code != "a"} for code in "ac"]
    compare(admin_client, category, rows)
    compare(admin_client, type(stock_record), [{"partner_sku": "s", "num_in_stock": 50}])
    rows = [
        {"upc": upc, "title": "New", "slug": "new", "product_class__name": "Book"} for upc in "12"
    ]
    kind = {"product_class": stock_record.product.product_class_id}
    compare(admin_client, product, rows, lambda row: row | kind)


def test_oscars_stock_by_its_partners_name(admin_client, stock_record, monkeypatch):
    model = type(stock_record)
    model_admin = site.get_model_admin(model)
    monkeypatch.setattr(model_admin, "import_key", ["partner__name", "partner_sku"])
    fields = ["partner__name", "partner_sku", "num_in_stock"]
    monkeypatch.setattr(model_admin, "import_fields", fields)
    rows = [{"partner__name": "P", "partner_sku": "s", "num_in_stock": 50}]
    compare(admin_client, model, rows, lambda row: row | {"partner": stock_record.partner_id})


def test_unfold(admin_client):
    models.Plain.objects.create(code="a", name="Old", checked="2026-01-31T08:30Z")
    rows = [row | {"price": "1.50", "in_stock": row["code"] == "b"} for row in NAMES]
    compare(admin_client, models.Plain, rows)


def test_reversion(admin_client):
    models.Versioned.objects.create(code="a", name="Old")

    def versions(change):
        with transaction.atomic():
            change()
            found = [
                (each.field_dict["name"], each.revision.user, each.revision.get_comment())
                for each in Version.objects.order_by("pk")
            ]
            transaction.set_rollback(True)
        return found

    typed = versions(lambda: type_in(admin_client, models.Versioned, NAMES, dict))
    assert versions(lambda: load(admin_client, models.Versioned, oracle.as_csv(NAMES))) == typed
    assert len(typed) == 2


def test_several_choices_in_one_column(admin_client):
    models.Contact.objects.create(code="a", name="a", markets=["FR", "NZ"], languages=["de"])
    compare(admin_client, models.Contact, [{"code": "a", "name": "The others stay"}])
    cells = [("a", "DE", ""), ("b", "FR|NZ", "en,de"), ("c", "", '["de"]'), ("d", "XX", "en")]
    rows = [{"code": c, "name": c, "markets": m, "languages": each} for c, m, each in cells]

    def typed(row):
        return row | {name: re.findall(r"\w+", row[name]) for name in ("markets", "languages")}

    compare(admin_client, models.Contact, rows, typed)


def test_a_protected_state_may_stay_as_it_is(admin_client):
    models.Ticket.objects.create(code="a", name="Old")
    compare(admin_client, models.Ticket, [row | {"state": "new"} for row in NAMES])


def test_sorted_links_keep_their_order(admin_client):
    genres = [models.Genre.objects.create(code=code, name=code) for code in "cab"]
    (playlist := models.Playlist.objects.create(code="a", name="a")).genres.set(genres)
    admin_client.post(url(models.Playlist, "export"), {"format": "csv"})
    testing.drain()
    *_, file = operations.follow(Job.objects.get().job_id).files
    data = file.open().read()
    assert b"c|a|b" in data
    load(admin_client, models.Playlist, data.replace(b"c|a|b", b"b|c|a"))
    assert [genre.code for genre in playlist.genres.all()] == [*"bca"]


def test_a_password_is_never_stored_as_it_is_in_the_file(admin_client):
    User.objects.create_user("old", password="secret")
    rows = [
        {"username": name, "email": "a@example.com", "password": "plain"} for name in ("old", "new")
    ]
    load(admin_client, User, oracle.as_csv(rows))
    old = User.objects.get(username="old")
    assert (old.email, old.check_password("secret")) == ("a@example.com", True)
    assert not User.objects.filter(password="plain").exists()


@pytest.mark.parametrize("model", [models.Translated, models.Article, models.Tagged, models.Priced])
def test_an_export_imports_back_unchanged(admin_client, model):
    price = {"price": Money(5, "GBP")} if model is models.Priced else {}
    row = model.objects.create(code="a", name="Crème", **price)
    if model is models.Tagged:
        row.tags.set(["red, dry", "wine"])
    page = admin_client.post(url(model, "export"), {"format": "csv"}).url
    testing.drain()
    data = admin_client.get(f"{page}files/1/").getvalue()
    assert "Crème" in data.decode()
    assert load(admin_client, model, data) == ["1", "0", "0", "1"]
