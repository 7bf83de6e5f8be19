"""Every column of a job survives the hand-written SQL of enqueue and claim, and a retry."""

from datetime import timedelta
from uuid import UUID

import pytest
from django.db import transaction

from batchmeta.lifecycle.finish import end_owned
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.models import Job, clock
from batchmeta.queue import columns, wake
from tests.support.queue import claim

pytestmark = pytest.mark.django_db

# These have to mean something for the job to be claimed and retried.
MEANINGFUL = {"type": "record", "status": "QUEUED", "gate": "OPEN", "parent_id": None}
GENERATED = {"id", "job_id", "root_job_id"}
SET_BY_CLAIM = {
    *("status", "worker_id", "fencing_token", "execution_time", "lease_expires_at", "placed_by")
}


def unusual_values():
    """Give each field, a new one too, a value that is not its default."""
    past = clock.now().replace(microsecond=123456) - timedelta(days=1)
    values = {}
    for number, field in enumerate(Job._meta.concrete_fields, start=1000):
        samples = {"Char": f"é'{number}", "Text": f"%s\n{number}", "JSON": {"n": [number, None]}}
        samples |= {"DateTime": past - timedelta(seconds=number), "Boolean": not field.default}
        samples |= {"UUID": UUID(int=number)}
        values[field.attname] = samples.get(field.get_internal_type().removesuffix("Field"), number)
    return {name: value for name, value in values.items() if name not in GENERATED} | MEANINGFUL


def read(job, names):
    return {name: getattr(job, name) for name in names}


def insert_many(jobs):
    with transaction.atomic():
        wake.insert_and_announce_many([jobs])


@pytest.mark.parametrize("insert", [wake.insert_and_announce, insert_many])
def test_every_field_survives_enqueue_claim_and_retry(insert, django_assert_num_queries):
    values = unusual_values()
    ordinary = [Job.first_attempt(type="other") for _ in range(2)]
    job = Job.first_attempt(**values)
    insert([ordinary[0], job, ordinary[1]])
    assert read(job, values) == read(Job.objects.get(pk=job.pk), values) == values
    assert all(each.queued_at == each.current().queued_at > job.queued_at for each in ordinary)
    assert ordinary[0].payload is not ordinary[1].payload

    [claimed] = claim()
    stored = Job.objects.get(pk=job.pk)
    assert read(stored, values.keys() - SET_BY_CLAIM) == read(job, values.keys() - SET_BY_CLAIM)
    with django_assert_num_queries(0):
        assert read(claimed, columns.CLAIMED) == read(stored, columns.CLAIMED)

    Job.objects.update(execution=None)
    end_owned(claimed, AttemptOutcome.interrupted("It goes again."))
    retry = job.current()
    assert retry.attempt_number == job.attempt_number + 1
    assert read(retry, columns.INHERITED) == read(stored, columns.INHERITED)
    assert {"payload", "secrets", "queue", "priority", "root_job_id"} <= set(columns.INHERITED)
    assert (retry.result, retry.progress, retry.error, retry.worker_id) == (None, None, "", None)
