"""Price lists that LibreOffice has saved in English and in German, imported in Chromium."""

from datetime import date
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from tests.admin.browser import press, work
from tests.imports.models import Article
from tests.readers.test_formats import SAVED

pytestmark = [
    pytest.mark.once,
    pytest.mark.slow,
    pytest.mark.django_db(transaction=True),
    pytest.mark.urls("tests.admin.urls"),
]

CHOICES = {
    "prices-en.csv": {"Date order": "MDY", "Decimal separator": "."},
    "prices-de.csv": {"Date order": "DMY", "Decimal separator": ","},
    "prices-en.xlsx": {},
    "prices-de.ods": {},
    "prices-de.xls": {},
}


@pytest.mark.parametrize("name", CHOICES)
def test_a_price_list_loads_as_its_author_sees_it(log_in, staff, name):
    page = log_in(staff("add_article", view=False), "../imports/article/import/")
    main, is_workbook = page.locator("#batch-page"), not name.endswith(".csv")
    page.get_by_label("Upload").set_input_files(SAVED / name)
    press(page, "Continue")
    expect(main.locator(".errornote").last).to_contain_text("line 33")
    expect(main.locator(".batch-footer")).to_contain_text("Artikel" if "de" in name else "items")
    expect(main.locator(".batch-sample")).to_contain_text("Crème n° 30")
    expect(main.get_by_text("Line 10 is hidden")).to_have_count(int(is_workbook))

    page.get_by_label("Rows to leave out at the end").fill("1")
    for label, choice in CHOICES[name].items():
        page.get_by_label(label).select_option(choice)
    press(page, "Preview")
    work()
    expect(main.get_by_text("Line 10 is hidden")).to_have_count(int(is_workbook))
    press(page, "Confirm and import")
    work()

    prices = [n * 100 + Decimal("0.5") for n in range(1, 31)]
    if is_workbook:
        prices[1:3] = prices[:1] * 2  # They are merged.
    assert list(Article.objects.order_by("pk").values_list("name", "price", "launched")) == [
        (f"Crème n° {n}", price, date(2026, 1, n)) for n, price in enumerate(prices, 1)
    ]
