"""Cancelling and retrying many jobs takes a few statements, and does what one at a time does."""

from contextlib import suppress

import pytest
from django.contrib.admin.models import LogEntry
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from batchmeta import Rate, operations, signals
from batchmeta.exceptions import BatchError
from batchmeta.models import Job
from batchmeta.operations.jobs import apply_to_many
from batchmeta.queue import admission
from tests.admin.jobs import ended, running
from tests.admin.pages import ROOT
from tests.support.queue import claim, expire, run
from tests.testapp.jobs import record

pytestmark = [pytest.mark.db, pytest.mark.django_db]


def enqueue(count, **options):
    return record.using(**options).enqueue_many({"number": n} for n in range(count))


def mixed(count):
    """Jobs that have completed, run, are ready, hold a key, or wait for a key, a rate or a time."""
    enqueue(2 * count)
    for job in claim(2 * count)[:count]:
        run(job)
    enqueue(count)
    enqueue(count, concurrency_key="own:{number}")
    enqueue(count, concurrency_key="shared")
    enqueue(count, rate=Rate(1, 3600))
    enqueue(count, run_after=3600)
    admission.promote_due()


def statements(client, verb):
    ids = list(Job.objects.values_list("pk", flat=True))
    data = {"action": verb, "index": 0, "_selected_action": ids}
    with CaptureQueriesContext(connection) as queries:
        assert client.post(f"{ROOT}job/", data).status_code == 302
    return len(queries)


def test_the_statements_do_not_grow_with_the_jobs(admin_client):
    mixed(20)
    assert statements(admin_client, "cancel") < 30
    assert Job.objects.filter(status="CANCELLED").count() == 100
    assert Job.objects.filter(status="CANCEL_REQUESTED").count() == 20
    assert statements(admin_client, "retry") < 30
    assert Job.objects.filter(status="RETRY_PENDING").count() == 100
    assert LogEntry.objects.count() == 220


@pytest.mark.parametrize("verb", ["cancel", "retry"])
def test_together_gives_what_one_at_a_time_gives(load, verb, django_capture_on_commit_callbacks):
    ended(load, fail_at=15), running(load, tag="running")
    enqueue(1)
    expire(claim()[0])
    mixed(3)
    load.enqueue(tag="queued")
    selected = list(Job.objects.exclude(payload__number=2, concurrency_key="shared").order_by("pk"))
    if verb == "retry":
        list(apply_to_many("cancel", selected))

    def one_at_a_time():
        for job in selected:
            with suppress(BatchError):
                if job.current() == job:
                    getattr(operations, verb)(job.job_id)

    def outcome(act):
        heard = []

        def receiver(job, **_):
            heard.append((job.root_job_id, job.status, job.error))

        signals.lineage_finished.connect(receiver)
        with transaction.atomic():
            with django_capture_on_commit_callbacks(execute=True):
                act()
            rows = Job.objects.order_by("root_job_id", "attempt_number")
            columns = ("root_job_id", "status", "error", "error_type", "execution__status")
            found = list(rows.values_list(*columns)), list(rows.live().values_list("gate"))
            transaction.set_rollback(True)
        signals.lineage_finished.disconnect(receiver)
        return found, sorted(heard)

    assert outcome(lambda: list(apply_to_many(verb, selected))) == outcome(one_at_a_time)
