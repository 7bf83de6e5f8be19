import pytest

from batchmeta import testing
from tests.docs.models import Customer
from tests.docs.pages import module

pytestmark = [pytest.mark.django_db, pytest.mark.once]


def test_a_group_a_chord_and_a_chain(mailoutbox):
    page = module("howto/child-jobs")
    emails = ["a@example.com", "b@example.com", "no\nheader@example.org"]
    Customer.objects.bulk_create(Customer(email=email) for email in emails[:2])
    testing.run(page.send_invoices, month="2026-01")
    assert [mail.to for mail in mailoutbox] == [[email] for email in emails[:2]]

    bad = Customer.objects.create(email=emails[2])
    page.close_month.enqueue(month="2026-02")
    testing.drain()
    report, announcement = mailoutbox[4:]
    assert report.subject == "2 invoices sent, 1 failed"
    assert report.body.startswith(f"{{'customer_id': {bad.pk}}}: ")
    assert announcement.subject == "Closed the month with 2 customers"
