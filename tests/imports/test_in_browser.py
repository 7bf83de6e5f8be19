"""People with a spreadsheet, in Chromium."""

import pytest
from django.contrib.auth.models import Permission
from django.contrib.contenttypes.models import ContentType
from playwright.sync_api import expect

from batchmeta.models import Job
from batchmeta.readers import XlsxReader
from tests.admin.browser import press, work
from tests.imports.files import BROKEN, GOOD, SAVED, SKUS, content, skus
from tests.imports.models import Article, Product

pytestmark = [
    pytest.mark.once,
    pytest.mark.slow,
    pytest.mark.django_db(transaction=True),
    pytest.mark.urls("tests.admin.urls"),
]


def choose(page, name, data):
    page.get_by_label("Upload").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": data}
    )


def test_a_launcher_sees_a_failure_corrects_the_file_and_loads_nothing_twice(
    log_in, staff, articles
):
    kind = ContentType.objects.get_for_model(Job)
    Permission.objects.create(content_type=kind, codename="launch_job_articles")
    page = log_in(staff("launch_job_articles", view=False), "catalogue/articles/launch/")
    main = page.locator("#batch-page")
    choose(page, "my list.csv", content(BROKEN))
    press(page, "Launch")
    expect(main).to_contain_text("No worker is running")
    work()
    expect(main).to_contain_text("my list.csv, line 26: expected 4 cells")
    expect(main).to_contain_text("Nothing after the first 20 rows")
    with page.expect_download() as download:
        page.get_by_role("link", name="my list.csv").click()
    assert download.value.path().read_bytes() == content(BROKEN)

    page.goto("catalogue/articles/launch/")
    choose(page, "changed.csv", content(["C1,Other,1,", *GOOD[1:]]))
    press(page, "Launch")
    expect(main).to_contain_text("has written 20 rows of another file")
    press(page, "Resume that import with this file")
    work()
    expect(main).to_contain_text("changed.csv, line 2, column name")
    expect(page.get_by_role("button", name="Continue without those changes")).to_be_visible()

    page.get_by_role("link", name="Upload a corrected file").click()
    page.get_by_label("Upload").set_input_files(SAVED / "products-de.csv")
    press(page, "Resume")
    expect(main).to_contain_text("Choose its encoding")
    page.get_by_label("Encoding").select_option("cp1252")
    page.get_by_label("Date order").select_option("DMY")
    page.get_by_label("Decimal separator").select_option(",")
    press(page, "Show the first rows")
    expect(page.locator(".batch-sample")).to_contain_text("2 Jan 2026")
    press(page, "Resume")
    work()
    expect(page.locator("#batch-heading")).to_contain_text("Completed")
    assert skus() == SKUS

    page.goto("catalogue/articles/launch/")
    choose(page, "my list (1).csv", content(BROKEN))
    press(page, "Launch")
    page.get_by_role("link", name="Show that run").click()
    expect(page.locator("#batch-heading")).to_contain_text("Completed")


def test_mended_rows_and_then_the_corrected_file_load_each_row_once(log_in, staff):
    page = log_in(staff("add_article", view=False), "../imports/article/import/")
    main, form = page.locator("#batch-page"), page.url

    def preview(name, data, separator=""):
        page.goto(form)
        choose(page, name, data)
        press(page, "Continue")
        page.get_by_label("Decimal separator").select_option(separator)
        press(page, "Preview")
        work()

    rows = ["A;1.250", "B;?2.500", "C;?3,5"]
    preview("list.csv", content(rows, "sku;price"), ",")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    press(page, "Confirm and import")
    work()
    preview("mended.csv", download.value.path().read_bytes().replace(b"?2.5", b"2.5"))
    press(page, "Confirm and import")
    work()
    preview("list.csv", content(rows, "sku;price").replace(b"?", b""), ",")
    expect(main).to_contain_text("they were imported earlier: 2 rows")
    expect(main.locator(".default")).to_have_text("Import the remaining rows")
    press(page, "Import the remaining rows")
    work()
    stored = Article.objects.order_by("pk").values_list("sku", "price")
    assert list(stored) == [("A", 1250), ("B", 2500), ("C", 3.5)]


def test_import_preview_confirm_and_export_on_a_models_own_pages(log_in, staff, shops):
    Product.objects.create(shop=shops[0], sku="C1", name="Old", price=1)
    user = staff("add_product", "change_product", view=False)
    page = log_in(user, "../imports/product/")
    main = page.locator("#batch-page")
    page.get_by_role("link", name="Import", exact=True).click()
    choose(page, "list.csv", content([*GOOD, "G,Gift,1,"], "Artikel,name,price,Notiz"))
    press(page, "Continue")
    press(page, "Preview")
    expect(page.get_by_text("Match this column, or ignore it.")).to_have_count(2)
    page.get_by_label("Read Artikel as").select_option("sku")
    page.get_by_label("Read Notiz as").select_option(label="Ignore")
    press(page, "Preview")
    work()
    expect(page.locator(".batch-sum dd")).to_have_text(["26", "24", "1", "0", "1"])
    expect(main).to_contain_text("A gift is free.")
    expect(page.locator("del").first).to_have_text("Old")
    assert Product.objects.count() == 1

    page.get_by_role("button", name="Confirm and import").dblclick()
    expect(page.locator("h1")).to_have_text("Import of products")
    work()
    expect(page.locator(".batch-sum dd")).to_have_text(["26", "24", "1", "0", "1"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download for Excel").click()
    assert [row["sku"] for row in XlsxReader(download.value.path()).read(None)] == ["G"]

    page.goto("../imports/product/")
    page.get_by_role("link", name="Export", exact=True).click()
    press(page, "Export as Excel")
    work()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download products.xlsx").click()
    assert [row["sku"] for row in XlsxReader(download.value.path()).read(None)] == sorted(SKUS)
    assert Job.objects.count() == 3


def test_an_edited_export_keeps_what_a_colleague_has_changed(log_in, staff, shops):
    for sku in "ABC":
        Product.objects.create(shop=shops[0], sku=sku, name=f"Old {sku}", price=1)
    page = log_in(staff("add_product", "change_product", view=False), "../imports/product/")
    main = page.locator("#batch-page")
    page.get_by_role("link", name="Export", exact=True).click()
    press(page, "Export as CSV")
    work()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download products.csv").click()
    data = download.value.path().read_bytes()
    Product.objects.update(price=9)

    page.goto("../imports/product/import/")
    choose(page, "products.csv", data.replace(b"Old A", b"New A").replace(b"B,1.00", b"B,5"))
    press(page, "Continue")
    press(page, "Preview")
    work()
    expect(main).to_contain_text("You changed it to “5”, but since the export it has become “9.00”")
    expect(page.locator(".batch-changes ins")).to_have_text(["New A"])
    press(page, "Confirm and import")
    work()
    expect(page.locator("#batch-heading")).to_contain_text("Completed")
    stored = Product.objects.order_by("sku").values_list("name", "price")
    assert list(stored) == [("New A", 9), ("Old B", 9), ("Old C", 9)]
