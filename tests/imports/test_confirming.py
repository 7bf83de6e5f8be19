"""A confirmed or corrected preview keeps the options that it was launched with."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from batchmeta import Rate, Table, batch_job, operations, testing
from batchmeta.definitions import registry
from batchmeta.models import Job
from tests.imports.files import GOOD, content, finish, uploaded

pytestmark = pytest.mark.django_db

CHOSEN = {
    "concurrency_key": "stock{}",
    "concurrency": 3,
    "rate": Rate(5, per=60, key="erp"),
    "fair_key": "acme",
    "queue": "slow",
    "priority": 4,
}
NO_LIMITS = {"concurrency_key": None, "rate": None, "fair_key": ""}


def options_of(job, names):
    return {name: getattr(job, name) for name in names}


@pytest.fixture
def prices():
    @batch_job(concurrency_key="of:{shop}", fair_key="{shop}", rate=Rate(9, key="{shop}"))
    def prices(run, table: Table, shop: str = "x"):
        run.chunks("load", reader=table, writer=len)

    return prices


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        (CHOSEN, CHOSEN),
        ({"if_active": "reject"}, {"if_active": "reject", "concurrency_key": "of:x"}),
        ({}, {"concurrency_key": "of:x", "fair_key": "x", "rate": Rate(9, key="x")}),
        ({"rate": Rate(2)}, {"rate": Rate(2, key="prices")}),
        (dict.fromkeys(NO_LIMITS), NO_LIMITS),
    ],
)
def test_the_job_gets_the_limits_that_its_preview_did_not_hold(prices, chosen, expected):
    preview = finish(prices.using(preview=True, **chosen).enqueue(table=uploaded(GOOD)))
    assert (preview.concurrency_key, preview.rate) == (None, None)
    assert options_of(operations.confirm(preview.job_id)[0], expected) == expected


def test_corrections_and_restarts_keep_them(prices, admin_client):
    labels = {"tenant": "acme", "team": "stock"}
    first = finish(
        prices.using(preview=True, labels=labels, **CHOSEN).enqueue(table=uploaded(GOOD))
    )
    url = f"/admin/batchmeta/catalogue/launches/{first.job_id}/correct/"
    shown = admin_client.post(url, {"job-table": SimpleUploadedFile("b.csv", content(GOOD[:3]))})
    kept = shown.text.partition('name="job-table_kept" value="')[2].partition('"')[0]
    admin_client.post(url, {"job-table_kept": kept})
    second = finish(Job.objects.exclude(pk=first.pk).get())
    real = operations.confirm(second.job_id)[0]
    operations.cancel(real.job_id)
    again = operations.retry(real.job_id)
    assert options_of(again, CHOSEN) == CHOSEN
    assert again.labels.items() >= labels.items()


def test_a_preview_outlives_the_renaming_of_its_job(prices, admin_client, admin_user):
    def preview():
        given, options = {"table": uploaded(GOOD)}, {"preview": True, "idempotency_key": "k"}
        return operations.enqueue(operations.request("prices", given, options, user=admin_user))[0]

    queued = preview()
    del registry.definitions["prices"], registry.unlisted["preview:prices"]

    @batch_job(was="prices")
    def stock(run, table: Table, shop: str = "x"):
        run.chunks("load", reader=table, writer=len)

    assert preview() == queued
    assert finish(queued).status == "COMPLETED"
    assert str(queued.job_id) in admin_client.get("/admin/batchmeta/catalogue/").text
    assert operations.confirm(queued.job_id)[0].type == "stock"
    assert [job.status for job in testing.drain()] == ["COMPLETED"]
    assert registry.clashes == []
