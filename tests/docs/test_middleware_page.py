import logging.config
import sys

import pytest
from django.utils import translation

from batchmeta import job, testing
from tests.docs.pages import execute, module

pytestmark = [pytest.mark.django_db, pytest.mark.once]


def test_a_job_runs_as_the_tenant_that_enqueued_it(settings, monkeypatch):
    page = module("howto/tenants", "class TenantMiddleware")
    monkeypatch.setitem(sys.modules, "tenants", page)
    settings.BATCHMETA = {**settings.BATCHMETA, "MIDDLEWARE": ["tenants.TenantMiddleware"]}
    execute("howto/tenants", "def send_receipt", vars(page))
    token = page.current_tenant.set("globex")
    page.send_receipt.enqueue(order_id=8)
    page.current_tenant.reset(token)

    assert [each.result for each in testing.drain()] == ["Order 7 of acme", "Order 8 of globex"]
    assert [each.payload for each in page.found] == [{"order_id": 7}]


def test_a_job_runs_in_the_language_of_its_caller(settings, monkeypatch):
    monkeypatch.setitem(sys.modules, "languages", module("howto/middleware", "class Language"))
    settings.BATCHMETA = {**settings.BATCHMETA, "MIDDLEWARE": ["languages.LanguageMiddleware"]}
    with translation.override("de"):
        job(name="language")(lambda: translation.get_language()).enqueue()

    assert [each.result for each in testing.drain()] == ["de"]


def test_the_logging_settings():
    config = logging.config.DictConfigurator(module("howto/middleware", "LOGGING").LOGGING)
    record = logging.makeLogRecord({"msg": "outside"})
    assert config.configure_filter(config.config["filters"]["job"]).filter(record)
    formatter = config.configure_formatter(config.config["formatters"]["job"])
    assert formatter.format(record) == "None None None outside"
