"""Every way of storing a completion gives the same row."""

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from batchmeta import operations
from batchmeta.definitions.statuses import JobStatus
from batchmeta.lifecycle.completions import complete_many, complete_one
from batchmeta.lifecycle.finish import end_owned
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.models import Job
from batchmeta.queue import claims
from batchmeta.results.jsonable import jsonable
from tests.support.queue import claim
from tests.testapp.jobs import record

pytestmark = pytest.mark.db

results = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53), 2**53) | st.text(max_size=5) | st.just("%s"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)
MEANWHILE = {
    "nothing": lambda job: None,
    "cancelled": lambda job: operations.cancel(job.job_id),
    "handed back": lambda job: claims.hand_back([job]),
    "claimed again": lambda job: (claims.hand_back([job]), claim()),
}


def stored(complete, cases):
    with transaction.atomic():
        record.enqueue_many([{"number": 1}] * len(cases))
        jobs = claim()
        for job, (result, meanwhile) in zip(jobs, cases, strict=True):
            job.result = jsonable(result)
            MEANWHILE[meanwhile](job)
        count = complete(jobs)
        rows = [
            (row.status, row.result, row.error, not row.completion_time, not row.lease_expires_at)
            for row in Job.objects.order_by("pk")
        ]
        nulls = Job.objects.filter(result__isnull=True).count()
        transaction.set_rollback(True)
    return count, rows, nulls


def one_by_one(jobs):
    outcomes = [AttemptOutcome(JobStatus.COMPLETED, result=job.result) for job in jobs]
    return sum(map(bool, map(end_owned, jobs, outcomes)))


@pytest.mark.django_db
@settings(max_examples=15, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(results, st.sampled_from(list(MEANWHILE))), min_size=1, max_size=4))
def test_in_bulk_and_precompiled_give_what_the_plain_way_gives(cases):
    expected = stored(one_by_one, cases)
    assert stored(lambda jobs: sum(map(complete_one, jobs)), cases) == expected
    assert stored(complete_many, cases) == ([], *expected[1:])
