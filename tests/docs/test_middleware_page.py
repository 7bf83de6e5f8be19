import sys

import pytest

from batchmeta import testing
from tests.docs.pages import execute, module

pytestmark = [pytest.mark.django_db, pytest.mark.once]


def test_a_job_runs_as_the_tenant_that_enqueued_it(settings, monkeypatch):
    page = module("howto/middleware", "class TenantMiddleware")
    monkeypatch.setitem(sys.modules, "tenants", page)
    settings.BATCHMETA = {**settings.BATCHMETA, "MIDDLEWARE": ["tenants.TenantMiddleware"]}
    execute("howto/middleware", "def send_receipt", vars(page))
    token = page.current_tenant.set("globex")
    page.send_receipt.enqueue(order_id=8)
    page.current_tenant.reset(token)

    assert [job.result for job in testing.drain()] == ["Order 7 of acme", "Order 8 of globex"]
    assert [job.payload for job in page.found] == [{"order_id": 7}]
