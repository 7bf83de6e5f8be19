"""`store` runs on release 0.2.0, and `go_on` on today's code with what that has stored."""

import os
from contextlib import suppress
from datetime import timedelta

from django.core.files.base import ContentFile
from django.core.management import call_command

from batchmeta import Cron, Table, batch_job, exceptions, job, operations, testing
from batchmeta.models import Job, JobExecution, Schedule
from tests.tenants.middleware import current, tenant

HAS_QUEUE = not os.environ["DATABASE_URL"].startswith("mongodb:")
failing, written = set(), []


def count(run, name, items=range(4)):
    def write(chunk):
        if name in failing and 2 in chunk:
            raise OSError("Not now")
        written.extend(chunk)

    run.chunks("count", reader=items, writer=write, chunk_size=2)


@batch_job
def monthly(run, month: str, tenant: str | None = None):
    count(run, month)


@batch_job(repeatable=True)
def sync(run, tenant: str):
    count(run, "sync")


@batch_job
def load(run, table: Table):
    count(run, "load", table)


@job(idempotency_key="order")
def charge():
    return current.get()


def upload(name):
    return operations.upload(ContentFile(b"n\n1\n", name))


def outcome(name, definition=monthly, **parameters):
    """Run a job as a tenant. Return how many items it wrote, or the name of the refusal."""
    written.clear()
    with tenant(name):
        try:
            testing.run(definition, **parameters)
        except exceptions.Refusal as refusal:
            return type(refusal).__name__
    return len(written)


def store():
    if HAS_QUEUE:
        call_command("migrate", verbosity=0)
    failing.update(["failed", "lost failed", "named", "sync", "mixed"])
    for month in ("done", "failed", "lost done", "lost failed", "mixed"):
        with suppress(OSError):
            outcome("a", month=month)
    for definition, parameters in ((monthly, {"month": "named"}), (sync, {})):
        with suppress(OSError):
            outcome("a", definition, tenant="a", **parameters)
    if not HAS_QUEUE:
        return
    with suppress(OSError):
        outcome("b", month="mixed")
    outcome("", month="nobody's")
    Job.objects.filter(payload__month__in=["lost done", "lost failed", "named"]).delete()
    with tenant("a"):
        testing.run(load, table=upload("first.csv"))
        monthly.enqueue(month="queued")
        operations.cancel(monthly.enqueue(month="cancelled").job_id)
        charge.enqueue()
        operations.schedule("nightly", "charge", Cron("0 3 * * *"))


def go_on():
    if HAS_QUEUE:
        call_command("migrate", verbosity=0)
        with_queue()
    # Nothing says whose these are, so no tenant runs them again or goes on with them.
    for name in "ab":
        assert outcome(name, month="lost done") == "JobAlreadyComplete"
        assert outcome(name, month="lost failed") == "JobStateUnknown"
    assert outcome("", month="lost failed") == 2
    assert outcome("b", month="named", tenant="a") == "JobStateUnknown"
    assert outcome("a", month="named", tenant="a") == 2
    assert outcome("a", month="named", tenant="a") == "JobAlreadyComplete"
    assert [outcome("a", sync, tenant="a") for _ in range(2)] == [2, 4]
    print("All is well.")


def with_queue():
    from batchmeta.definitions.tenants import confined

    with confined("a"):
        assert JobExecution.objects.count() == 5
    stored = set(Job.objects.all())
    cancelled = Job.objects.get(status="CANCELLED")
    for name, is_found in (("b", False), ("", False), ("a", True)):
        with tenant(name):
            for found in (monthly.enqueue(month="queued"), charge.enqueue()):
                assert (found in stored, found.tenant) == (is_found, name)
            operations.schedule("nightly", "charge", Cron("0 3 * * *"))
    assert Schedule.objects.count() == 3
    assert sorted(each.tenant for each in testing.tick(timedelta(days=1))) == ["", "a", "b"]
    testing.drain()

    assert outcome("a", month="cancelled") == 4
    operations.retry(cancelled.job_id)
    assert "already complete" in testing.drain(raise_errors=False)[0].reason

    # The history still tells once the jobs are gone.
    Job.objects.filter(payload__month__in=["done", "failed"]).delete()
    assert [outcome(name, month="failed") for name in ("b", "", "a")] == [4, 4, 2]
    assert [outcome(name, month="done") for name in ("b", "")] == [4, 4]
    for name in ("a", "b", ""):
        for month in ("done", "failed", "queued"):
            assert outcome(name, month=month) == "JobAlreadyComplete"
    assert [outcome(name, month="nobody's") for name in ("a", "")] == [4, "JobAlreadyComplete"]
    assert [outcome(name, month="mixed") for name in "abc"] == [*["JobStateUnknown"] * 2, 4]
    for name, expected in (("b", 1), ("a", "JobAlreadyComplete")):
        with tenant(name):
            assert outcome(name, load, table=upload("second.csv")) == expected
