import pytest
from django.apps import apps
from django.conf import settings

from tests.admin.browser import browser  # noqa: F401

# These tests need their own site: `make test WITH=packages`.
collect_ignore_glob = (
    [] if "oscar.apps.partner.apps.PartnerConfig" in settings.INSTALLED_APPS else ["test_*.py"]
)


@pytest.fixture
def stock_record(db):
    """One of Oscar's, with an open alert."""
    kind = apps.get_model("catalogue.ProductClass").objects.create(name="Book")
    record = apps.get_model("partner.StockRecord").objects.create(
        product=kind.products.create(title="T", upc="1"),
        partner=apps.get_model("partner.Partner").objects.create(name="P"),
        partner_sku="s",
        num_in_stock=1,
        low_stock_threshold=5,
    )
    record.save()
    assert record.alerts.get().status == "Open"
    return record
