"""Export, edit and import changes only what was edited."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from django.utils import timezone

from tests.admin.pages import words
from tests.catalog import models as catalog
from tests.imports.models import Article, Brand, Product, Tag
from tests.imports.spreadsheets import Sheet
from tests.imports.test_admin_code import site  # noqa: F401
from tests.support.marks import not_on_contrary_site

FIELDS = ["sku", "name", "price", "launched", "barcode", "brand__code", "tags__name"]
pytestmark = pytest.mark.once


@pytest.fixture
def products(shops):
    brand = Brand.objects.create(shop=shops[0], code="ac")
    Brand.objects.create(shop=shops[0], code="zz")
    red, _ = (Tag.objects.create(name=name) for name in ("red", "new"))
    for sku in ("007", "A", "B"):
        row = Product.objects.create(shop=shops[0], sku=sku, name=f" {sku} ", price=2, brand=brand)
        row.tags.add(red)


@pytest.fixture(params=["in bulk", "through the form"])
def client(request, site, shops, products, monkeypatch):
    if request.param == "in bulk":
        monkeypatch.delattr(Product, "clean")
    return site(import_fields=FIELDS, get_batch_scope=lambda *_: {"shop_id": shops[0].pk})


@pytest.fixture
def sheet(client):
    return Sheet(client, Product)


def stored(*names):
    return [*Product.objects.order_by("sku").values_list(*names, flat=len(names) == 1)]


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_later_changes_outlast_a_sorted_and_shortened_sheet(client, format):
    sheet = Sheet(client, Product, format)
    sheet.row(sku="A").update(price=5, tags__name="new")
    sheet.row(sku="B")["brand__code"] = "zz"
    sheet.rows = [dict(reversed(row.items())) for row in sheet.rows if row["sku"] != "007"][::-1]
    for row in sheet.rows:
        del row["launched"]
    Product.objects.filter(sku="B").update(price=9)
    Product.objects.get(sku="B").tags.clear()
    Product.objects.exclude(sku="B").update(brand=None)
    assert sheet.load() == {"updated": 2}
    assert stored("name", "price", "brand__code", "tags__name") == [
        (" 007 ", 2, None, "red"),
        (" A ", 5, None, "new"),
        (" B ", 9, "zz", None),
    ]
    assert sheet.load() == {"unchanged": 2}


def test_a_cell_that_both_changed_sets_its_row_aside_with_both_values(sheet):
    sheet.row(sku="A").update(price="5.00", name="Mine")
    sheet.row(sku="B").update(price="9", name="Same")
    sheet.row(sku="007")["tags__name"] = ""
    Product.objects.update(price=9)
    Product.objects.get(sku="007").tags.add(Tag.objects.get(name="new"))
    assert sheet.load() == {"updated": 1, "skipped": 2}
    assert stored("name") == [" 007 ", " A ", "Same"]
    page = words(sheet.client.get(sheet.page))
    assert "price: You changed it to “5.00”, but since the export it has become “9.00”." in page
    assert "it has become “new|red”" in page
    # The download of skipped rows keeps the protection.
    assert sheet.load(sheet.client.get(f"{sheet.page}skipped.csv").getvalue()) == {"skipped": 2}


def test_a_copy_with_another_key_is_new_and_has_all_its_cells(sheet):
    sheet.rows.append(sheet.row(sku="A") | {"sku": "C"})
    assert sheet.load() == {"created": 1, "unchanged": 3}
    assert stored("name", "price", "brand__code", "tags__name")[-1] == ("A", 2, "ac", "red")
    assert sheet.load() == {"unchanged": 4}


def test_a_copy_overwrites_neither_its_original_nor_another_row(sheet):
    original = sheet.row(sku="A")
    sheet.rows += [original | {"name": "Copy"}, original | {"sku": "B"}, {**sheet.row(sku="007")}]
    assert sheet.load() == {"unchanged": 4, "skipped": 2}
    assert "change or empty its sku" in sheet.errors[0]
    assert "exists already" in sheet.errors[1]
    assert stored("name") == [" 007 ", " A ", " B "]


def test_a_copy_whose_key_looks_like_a_converted_one_does_not_edit_its_original(sheet):
    sheet.rows.append(sheet.row(sku="007") | {"sku": "7", "name": "Copy"})
    sheet.rows.append(sheet.row(sku="A") | {"sku": "C"})
    sheet.row(sku="A")["name"] = "Edited"
    assert sheet.load() == {"created": 1, "updated": 1, "unchanged": 2, "skipped": 1}
    assert stored("name") == [" 007 ", "Edited", " B ", "A"]


def test_a_copy_whose_id_is_emptied_is_new(site, db):
    Article.objects.create(sku="A", price=1)
    client = site(Article, import_fields=["id", "sku", "price"], import_key=["id"])
    sheet = Sheet(client, Article, "xlsx")
    sheet.rows.append(sheet.rows[0] | {"id": None})
    assert sheet.load() == {"created": 1, "unchanged": 1}
    assert [*Article.objects.values_list("sku", "price")] == [("A", 1)] * 2


def test_a_row_that_was_deleted_comes_back_only_on_purpose(sheet):
    Product.objects.all().delete()
    sheet.row(sku="A")["price"] = 3
    sheet.row(sku="B")["_exported"] = ""
    assert sheet.load() == {"created": 1, "unchanged": 1, "skipped": 1}
    assert "it has been deleted since" in sheet.errors[0]
    assert "have been deleted since" in sheet.notices[0]
    assert stored("sku") == ["B"]


def test_a_row_without_a_key_is_not_doubled(site, products):
    sheet = Sheet(site(import_fields=["barcode", "sku", "name"], import_key=["barcode"]), Product)
    sheet.row(sku="A")["name"] = "Edited"
    assert sheet.load() == {"unchanged": 2, "skipped": 1}


def test_what_a_spreadsheet_converts_is_kept(client):
    Product.objects.filter(sku="007").update(barcode="4006381333931", launched=date(1950, 3, 4))
    Product.objects.filter(sku="A").update(name="MAR1", barcode="7", price=Decimal("1.50"))
    sheet = Sheet(client, Product)
    converted = {"sku": "7", "barcode": "4,00638E+12", "launched": "04.03.50", "price": "2,5"}
    sheet.row(sku="007").update(converted)
    sheet.row(sku="A").update(name="01-Mar", barcode="007", price="1,5")
    Product.objects.filter(sku="A").update(price=8)
    assert sheet.load(sheet.saved(";")) == {"updated": 2, "unchanged": 1}
    assert stored("sku", "name", "barcode", "launched", "price")[:2] == [
        ("007", " 007 ", "4006381333931", date(1950, 3, 4), Decimal("2.5")),
        ("A", "MAR1", "007", None, 8),
    ]
    assert any("“barcode”, a spreadsheet seems" in notice for notice in sheet.notices)


def test_text_in_a_workbook_is_what_was_typed(site, products):
    Product.objects.filter(sku="A").update(barcode="007")
    sheet = Sheet(site(import_fields=FIELDS), Product, "xlsx")
    sheet.row(sku="A")["barcode"] = "7"
    assert sheet.load() == {"updated": 1, "unchanged": 2}


def test_a_damaged_mark_is_refused(sheet):
    sheet.row(sku="007")["_exported"] = 12
    sheet.row(sku="A")["_exported"] = sheet.row(sku="A")["_exported"][:-3]
    sheet.row(sku="B")["_exported"] = "wäs-"
    assert sheet.load() == {"skipped": 3}
    assert all("_exported is damaged" in error for error in sheet.errors)


def test_a_mark_holds_only_on_its_own_site_and_in_its_scope(site, shops, products, settings):
    def importer(shop, **more):
        return site(get_batch_scope=lambda *_: {"shop_id": shop.pk}, **more)

    sheet = Sheet(importer(shops[0]), Product)
    for sheet.client in (importer(shops[1]),):
        assert sheet.preview()["skipped"] == 3
    sheet.client = importer(shops[0], import_key=[])
    assert sheet.preview()["skipped"] == 3
    before, settings.SECRET_KEY = settings.SECRET_KEY, "another"
    sheet.client = importer(shops[0])
    assert sheet.preview()["skipped"] == 3
    settings.SECRET_KEY_FALLBACKS = [before]
    assert sheet.preview()["unchanged"] == 3


@pytest.mark.parametrize(
    "limits",
    [
        {"verbs": ["add"]},
        {"get_exclude": lambda _, request, obj=None: ["price"] * (not request.user.is_superuser)},
    ],
    ids=["may not view", "hidden column"],
)
def test_a_colleagues_file_shows_and_allows_nothing_more(site, products, limits):
    sheet = Sheet(site(), Product)
    sheet.row(sku="A")["price"] = sheet.row(sku="B")["price"] = 3
    Product.objects.filter(sku="A").update(price=4711)
    sheet.client = site(**limits)
    sheet.load()
    assert "changed since the export" in "".join(sheet.errors)
    assert "4711." not in "".join(sheet.errors)
    assert stored("price") == [2, 4711, 2]


def test_an_export_that_no_import_could_match_has_no_marks(site, products):
    assert [*Sheet(site(export_fields=["name"]), Product).rows[0]] == ["name"]
    assert "_exported" not in Sheet(site(import_key=[]), Product).rows[0]


@not_on_contrary_site
def test_a_workbook_and_its_preview_have_the_users_zone(site):
    catalog.Product.objects.create(sku="A", name="A", checked=datetime(2026, 1, 1, tzinfo=UTC))
    client = site(catalog.Product, import_fields=["sku", "checked"])
    with timezone.override("Asia/Tokyo"):
        sheet = Sheet(client, catalog.Product, "xlsx")
        assert sheet.rows[0]["checked"].hour == 9
        sheet.rows[0]["checked"] = "2026-01-01 02:00+01:00"
        [change] = sheet.preview()["changes"]
    assert change["fields"] == {
        "checked": ["2026-01-01T09:00:00+09:00", "2026-01-01T10:00:00+09:00"]
    }


@pytest.mark.parametrize(
    ("column", "old", "cell", "shown"),
    [
        ("text", "a\r\nb", "a\nb", [r'"a\r\nb"', r'"a\nb"']),
        ("text", " a  b", "a b", ['" a··b"', '"a b"']),
        ("text", "a\xa0b", "a b", [r'"a\u00a0b"', '"a b"']),
        ("text", "x" * 500 + "a", "x" * 500 + "b", [f"…{'x' * 40}a", f"…{'x' * 40}b"]),
        ("note", " ", "", ['" "', None]),
        ("data", 1, '"1"', ["1", '"1"']),
    ],
    ids=["line end", "spaces", "no-break space", "long", "empty", "type"],
)
def test_a_preview_shows_no_change_that_looks_like_none(site, column, old, cell, shown):
    catalog.Specimen.objects.create(key=1, **{column: old})
    columns = ["key", column]
    client = site(catalog.Specimen, import_fields=columns, fields=columns, import_key=["key"])
    sheet = Sheet(client, catalog.Specimen)
    sheet.rows = [{"key": 1, column: cell}]
    assert [change["fields"] for change in sheet.preview()["changes"]] == [{column: shown}]


def test_a_preview_tells_related_rows_of_one_name_apart(sheet):
    sheet.row(sku="A")["brand__code"] = "zz"
    [change] = sheet.preview()["changes"]
    assert change["fields"] == {"brand": [f" ({b.pk})" for b in Brand.objects.order_by("code")]}
