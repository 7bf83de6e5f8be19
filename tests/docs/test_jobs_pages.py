"""The examples of jobs, batch jobs and partitions do what their pages say."""

from datetime import date

import pytest

from batchmeta import testing
from batchmeta.reports import downloads
from tests.docs.models import Customer
from tests.docs.pages import module
from tests.engine.jobs import latest

pytestmark = [pytest.mark.django_db, pytest.mark.once]


def test_jobs_and_the_queue(mailoutbox):
    page = module("topics/jobs")
    assert page.again == page.first
    reminder = page.remind_all.enqueue(emails=["a@example.org"])
    testing.drain()
    assert [mail.subject for mail in mailoutbox] == ["Welcome", "Your basket"]
    assert Customer.objects.get().email == "moved@example.com"
    assert page.receipt.current().result == 1
    assert reminder.current().progress["done"] == 1


def test_partitions():
    page = module("howto/partitions")
    Customer.objects.bulk_create(Customer(email=f"{n}@Example.com") for n in range(20))
    assert testing.run(page.fill_domains).context == {"filled": 20}
    assert set(Customer.objects.values_list("domain", flat=True)) == {"example.com"}

    Customer.objects.create(email="")
    testing.run(page.nightly, day="2027-01-02")
    [export] = downloads.outputs_of([latest()])
    assert export.open().read().count(b"@Example.com") == 20
    assert Customer.objects.count() == 20


def test_batch_jobs(tmp_path, mailoutbox):
    (tmp_path / "in.csv").write_text("email\na@example.com\ntwo\nc@example.com\n")
    page = module("topics/batch-jobs")
    execution = testing.run(page.load_sign_ups, file=tmp_path / "in.csv", day=date(2026, 1, 31))
    assert [step.name for step in execution.steps] == ["load", "warn"]
    assert (Customer.objects.count(), len(mailoutbox)) == (2, 1)


def test_a_decision_in_an_earlier_step_survives_a_crash(tmp_path):
    (tmp_path / "in.csv").write_text("email\n" + "a@example.com\n" * 1001)
    seed = module("topics/batch-jobs").seed_customers
    with testing.crash_after(1, step="load"):
        testing.run(seed, file=tmp_path / "in.csv")
    assert Customer.objects.count() == 1000

    testing.run(seed, file=tmp_path / "in.csv")
    assert Customer.objects.count() == 1001
