from datetime import timedelta

import pytest

from batchmeta import testing
from tests.docs.models import Customer
from tests.docs.pages import module

pytestmark = [pytest.mark.django_db, pytest.mark.once]


@pytest.fixture
def page():
    return module("howto/moving-from-celery")


def test_one_receipt_now_and_one_later(page, mailoutbox):
    page.sign_up("a@example.com")
    assert [job.queue for job in testing.drain()] == ["default"]
    assert [job.queue for job in testing.drain(include_delayed=True)] == ["mail"]
    assert [mail.to for mail in mailoutbox] == [["a@example.com"]] * 2


def test_a_job_that_postpones_itself_gives_up(page):
    page.await_customer.enqueue(email="nobody@example.com")
    attempts = testing.drain()
    assert (len(attempts), attempts[-1].result) == (10, False)


def test_a_hook_reports_a_failure(page, mailoutbox):
    page.send_or_report.enqueue(customer_id=0)
    testing.drain(raise_errors=False)
    assert [mail.subject for mail in mailoutbox] == ["A receipt was not sent"]


def test_a_burst_runs_once(page):
    page.reindex.enqueue_many([{"shop_id": 7}] * 3)
    assert [job.result for job in testing.drain(include_delayed=True)] == [7]


def test_tenants_take_turns(page):
    page.push_to_crm.enqueue_many({"tenant": tenant} for tenant in "aaab")
    assert "b" in [job.result for job in testing.drain()][:2]


def test_the_chord(page, mailoutbox):
    Customer.objects.bulk_create(Customer(email=f"{name}@example.com") for name in "ab")
    testing.run(page.send_receipts, day="2026-01-31")
    assert [mail.subject for mail in mailoutbox] == [*["Your receipt"] * 2, "2 receipts sent"]


def test_the_schedule(page):
    Customer.objects.create(email="")
    testing.tick(timedelta(days=1))
    assert [job.result for job in testing.drain() if job.type == "tidy"] == [1]
