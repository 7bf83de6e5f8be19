"""The examples of jobs, batch jobs and partitions do what their pages say."""

import logging.config
from datetime import date

import pytest

from batchmeta import testing
from batchmeta.reports import downloads
from tests.docs.examples import example
from tests.docs.models import Customer
from tests.docs.pages import module
from tests.engine.jobs import latest
from tests.testapp.models import Row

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


def test_batch_jobs(tmp_path):
    (tmp_path / "in.csv").write_text("number\n1\ntwo\n3\n")
    called = []
    page = example(
        "topics/batch-jobs",
        Trade=Row,
        to_trade=lambda row: {**row, "tag": "trade"},
        warn_back_office=lambda step: called.append(step.name),
        summarise=lambda step: called.append(step.name),
    )
    testing.run(page.end_of_day, file=tmp_path / "in.csv", day=date(2026, 1, 31))
    assert (Row.objects.count(), called) == (2, ["warn", "summarise"])

    config = logging.config.DictConfigurator(page.LOGGING)
    record = logging.makeLogRecord({"msg": "outside"})
    assert config.configure_filter(config.config["filters"]["job"]).filter(record)
    formatter = config.configure_formatter(config.config["formatters"]["job"])
    assert formatter.format(record) == "None None None outside"
