"""All or nothing, the whole list and Undo, in Chromium."""

import pytest
from playwright.sync_api import expect

from batchmeta.writers import Missing
from tests.admin.browser import press, work
from tests.imports.admin import ProductAdmin
from tests.imports.files import content
from tests.imports.loading import tables
from tests.imports.models import Product, Tag
from tests.imports.test_in_browser import choose, pytestmark  # noqa: F401

SKUS = [f"P{number}" for number in range(20)]


@pytest.fixture
def page(log_in, staff, shops, monkeypatch):
    monkeypatch.setattr(ProductAdmin, "import_missing", Missing(delete=True))
    sale = Tag.objects.create(name="sale")
    for sku in SKUS:
        Product.objects.create(shop=shops[0], sku=sku, name=f"Old {sku}", price=1).tags.add(sale)
    user = staff("add_product", "change_product", "delete_product", view=False)
    return log_in(user, "../imports/product/import/")


def preview(page, rows, *, is_whole=False):
    page.goto("../imports/product/import/")
    choose(page, "list.csv", content(rows, "sku,name,price"))
    page.get_by_label("This file is the whole list").set_checked(is_whole)
    press(page, "Continue")
    press(page, "Preview")
    work()
    return page.locator("#batch-page")


def test_all_or_nothing(page):
    before = tables()
    main = preview(page, ["A,Fine,1", "B,Bad,free", "C,Fine,1"])
    page.get_by_label("All or nothing").check()
    press(page, "Confirm and import")
    work()
    expect(main).to_contain_text("Nothing was written, because 1 of 3 rows failed")
    assert tables() == before

    page.get_by_role("link", name="Upload a corrected file").click()
    choose(page, "list.csv", content(["A,Fine,1", "B,Good,2", "C,Fine,1"], "sku,name,price"))
    press(page, "Resume")
    press(page, "Resume")
    work()
    expect(page.locator(".batch-sum dd")).to_have_text(["3", "3", "0", "0", "0"])


def test_the_whole_list_and_undo(page):
    rows = [f"{sku},Old {sku},1" for sku in SKUS]
    main = preview(page, rows[:10], is_whole=True)
    expect(main).to_contain_text("10 of the 20 products are missing, and at most 2 may be")

    before = tables()
    preview(page, [*rows[2:], "P1,Changed,2", "N1,New,1", "N2,Edited later,1"], is_whole=True)
    expect(page.locator("#batch-missing")).to_contain_text("would be deleted: 1")
    expect(page.locator("#batch-missing li")).to_have_text(["Old P0"])
    press(page, "Confirm and import")
    work()
    expect(main).to_contain_text("1 row that the file lacks has been deactivated or deleted")
    Product.objects.filter(sku="N2").update(price=5)

    press(page, "Undo")
    work()
    expect(page.locator(".batch-counters dd")).to_have_text(["1", "2", "1"])
    kept = ["Edited later", "It has been edited since the import."]
    expect(page.locator("#batch-kept td")).to_have_text(kept)
    assert Product.objects.filter(sku="N1").exists()
    press(page, "Confirm and undo")
    work()
    expect(page.locator("h1")).to_have_text("Undo of the import of products")
    expect(page.locator(".batch-counters dd")).to_have_text(["1", "2", "1"])
    Product.objects.get(sku="N2").delete()
    assert tables() == before
    page.get_by_role("link", name="Show the import").click()
    expect(page.locator("#batch-heading")).to_contain_text("Undone")
