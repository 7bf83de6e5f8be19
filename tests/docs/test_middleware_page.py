import logging.config
import sys

import pytest
from django.utils import translation
from rest_framework.authtoken.models import Token

from batchmeta import job, operations, testing
from batchmeta.exceptions import NotFound
from tests.api.conftest import caller, problem  # noqa: F401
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


def test_only_an_operator_sees_every_tenant(
    settings, monkeypatch, caller, client, admin_client, admin_user
):
    page = module("howto/tenants", "class TenantMiddleware")
    monkeypatch.setitem(sys.modules, "operators", page)
    settings.BATCHMETA = {**settings.BATCHMETA, "MIDDLEWARE": ["operators.TenantMiddleware"]}
    theirs = job(name="receipt")(lambda: None).using(labels={"tenant": "acme"}).enqueue()
    api = caller("view_job", "launch_job", is_staff=True)
    client.force_login(user := Token.objects.get(key=api.token).user)
    pages = ["/api/v1/jobs/", "/admin/batchmeta/job/", "/admin/batchmeta/catalogue/"]

    assert [client.get(url).status_code for url in pages[1:]] == [403, 403]
    problem(api.client.get(pages[0]), 403, "permission_denied")
    problem(api.launch("receipt", {}, labels={"tenant": "acme"}), 403, "permission_denied")
    with pytest.raises(NotFound):
        operations.follow(theirs.job_id, user)
    assert "/batchmeta/" not in client.get("/admin/").text
    assert admin_client.get(pages[1]).status_code == 403
    admin_user.groups.create(name="Operators")
    assert "receipt" in admin_client.get(pages[1]).text
    assert pages[1] in admin_client.get("/admin/").text
    token = page.current_tenant.set("acme")
    listed = api.client.get(pages[0])
    page.current_tenant.reset(token)
    assert len(listed.json()["results"]) == 1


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
