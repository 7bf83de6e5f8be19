"""Waiting for a job, and what a batch job returns."""

from datetime import date, timedelta

import pytest

from batchmeta import Retry, batch_job, job, testing
from batchmeta.exceptions import InsideTransaction
from batchmeta.models import Job
from tests.support.queue import claim, run
from tests.testapp.jobs import load_part, record, tally, write

pytestmark = pytest.mark.db


def test_waiting_for_a_real_worker(processes):
    plain, batch = record.enqueue(number=4), tally.enqueue(rows=3)
    former = Job.objects.create(
        type="count_rows", payload={"rows": 2, "gone": 0}, defaulted=["gone"]
    )
    processes.worker()
    results = [each.wait(60).result for each in (plain, batch, former)]
    assert results == [8, {"written": 3}, {"written": 2}]


@pytest.mark.django_db(transaction=True)
def test_a_wait_outlasts_retries_and_returns_a_failure():
    @job(retry=Retry(attempts=2, backoff=0))
    def fails():
        raise ValueError("No luck.")

    queued = fails.enqueue()
    run(*claim())
    for timeout in (0, 0.03, timedelta(milliseconds=1)):
        with pytest.raises(TimeoutError, match="still RETRY_PENDING"):
            queued.wait(timeout)
    run(*claim())
    last = queued.wait()
    assert (last.attempt_number, last.status, last.reason) == (2, "FAILED", "ValueError: No luck.")


@pytest.mark.django_db
def test_in_a_transaction_only_a_finished_job_can_be_waited_for():
    queued = record.enqueue(number=1)
    with pytest.raises(InsideTransaction):
        queued.wait()
    testing.drain()
    assert queued.wait().result == 2


@pytest.mark.django_db
def test_a_batch_jobs_result_is_what_its_last_call_returns(tmp_path):
    @batch_job
    def loads(run):
        parts = run.partitions(
            "all", load_part, [{"directory": str(tmp_path), "first": 0, "rows": 3}]
        )
        return {"rows": parts.write_count, "day": date(2026, 1, 31)}

    testing.run(loads)
    assert Job.objects.get(type="loads").result == {"rows": 3, "day": "2026-01-31"}


@pytest.mark.django_db
def test_a_batch_job_may_return_an_outcome():
    queued = batch_job(name="it")(lambda run: run.chunks("a", reader=[1], writer=write)).enqueue()
    testing.drain()
    assert queued.current().result["write_count"] == 1
    print(queued.current().result)
