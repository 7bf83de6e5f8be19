"""How an attempt ends, and what follows it."""

import asyncio
import sys
from datetime import date
from decimal import Decimal

import pytest
from django.db import transaction

from batchmeta import Retry, RetryLater, batch_job, job, operations, signals, testing
from batchmeta.definitions.statuses import JobStatus
from batchmeta.exceptions import IllegalTransition, NotFound
from batchmeta.lifecycle import recovery
from batchmeta.lifecycle.completions import complete_many
from batchmeta.lifecycle.finish import end_owned
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.models import Job, JobExecution
from batchmeta.models.clock import from_now
from batchmeta.queue import claims
from batchmeta.worker.runners import runner_for
from tests.support.queue import claim, elsewhere, expire, run, statuses
from tests.testapp.jobs import one_step, record, write
from tests.testapp.models import Row, Strict

pytestmark = pytest.mark.django_db


def test_a_plain_job_stores_its_result_and_writes_only_queue_rows():
    @job
    def answer():
        return {"day": date(2026, 1, 31), "sum": Decimal("1.50"), "pair": (1, 2)}

    queued = answer.enqueue()
    testing.drain()
    done = queued.current()
    assert (done.status, done.finished, done.lease_expires_at) == ("COMPLETED", True, None)
    assert done.result == {"day": "2026-01-31", "sum": "1.50", "pair": [1, 2]}
    assert done.queued_at <= done.execution_time <= done.completion_time
    assert not JobExecution.objects.exists()


def test_retries_back_off_exponentially_with_jitter_and_count_total_attempts():
    @job(retry=Retry(OSError, attempts=4, backoff=100))
    def flaky():
        raise OSError("no route")

    queued, pauses = flaky.enqueue(), []
    while jobs := claim():
        failed = run(*jobs)
        if not failed.finished:
            pauses.append((queued.current().not_before - failed.completion_time).total_seconds())
            assert claim() == []
            Job.objects.live().update(not_before=failed.completion_time)

    assert statuses(queued) == ["FAILED"] * 4
    factors = [pause / base for pause, base in zip(pauses, [100, 200, 400], strict=True)]
    assert all(1 <= factor < 1.5 for factor in factors)
    assert len({Retry().pause(1) for _ in range(5)}) == 5
    assert queued.current().reason == "OSError: no route"


@pytest.mark.parametrize("retry", [None, Retry(OSError)])
def test_without_a_matching_retry_a_job_is_tried_once(retry):
    @job(retry=retry)
    def broken():
        sys.exit(3) if retry is None else 1 / 0

    queued = broken.enqueue()
    run(*claim())
    assert statuses(queued) == ["FAILED"]


def test_a_batch_jobs_retry_looks_at_the_steps_error_and_resumes():
    errors = [OSError()]

    @batch_job(retry=Retry(OSError))
    def patchy(run):
        def writer(numbers):
            write(numbers)
            if 2 in numbers and errors:
                raise errors.pop()

        run.chunks("load", reader=range(4), writer=writer, chunk_size=2)

    queued = patchy.enqueue()
    testing.drain()
    assert statuses(queued) == ["FAILED", "COMPLETED"]
    assert sorted(Row.objects.values_list("number", flat=True)) == [0, 1, 2, 3]
    assert set(Job.objects.values_list("run_id", flat=True)) == {1}


def test_retry_later_costs_no_attempt():
    @job(takes_context=True, retry=Retry(attempts=2))
    def patient(context):
        raise RetryLater(60) if context.attempt < 3 else OSError

    queued = patient.enqueue()
    first = run(*claim())
    assert (queued.current().not_before - first.completion_time).total_seconds() >= 60
    testing.drain(raise_errors=False)
    assert statuses(queued) == ["INTERRUPTED", "INTERRUPTED", "FAILED", "FAILED"]


def test_an_async_job_runs_in_its_transaction_and_is_cancelled_at_its_timeout():
    @job(atomic=True, timeout=0.2)
    async def fetch(hang: bool):
        await Row.objects.acreate(number=int(hang))
        await asyncio.sleep(3600 if hang else 0)

    fetch.enqueue(hang=True)
    assert run(*claim()).error_type == "batchmeta.exceptions.JobTimeout"
    assert not Row.objects.exists()

    @job
    async def quick():
        return (await Row.objects.acreate(number=7)).number

    quick.enqueue()
    assert run(*claim()).result == 7


def test_a_payload_that_no_longer_fits_fails_once_and_can_be_retried():
    @job(name="changing", retry=Retry(attempts=5))
    def before(size: str): ...

    queued = before.enqueue(size="large")

    @job(name="changing", retry=Retry(attempts=5))
    def after(size: int): ...

    testing.drain(raise_errors=False)
    assert statuses(queued) == ["FAILED"]
    assert queued.current().reason.startswith("InvalidParameters: size: ")

    job(name="changing")(before.function)
    operations.retry(queued.job_id)
    testing.drain()
    assert statuses(queued) == ["FAILED", "COMPLETED"]


class Unprintable(Exception):
    def __str__(self):
        raise RuntimeError


def circular():
    (value := []).append(value)
    return value


@pytest.mark.parametrize("deferred", [False, True])
@pytest.mark.parametrize(
    "outcome",
    [
        lambda: ValueError("nul \x00 and surrogate \udc80"),
        lambda: ValueError("x" * 5_000_000),
        Unprintable,
        lambda: ["\x00", float("nan"), {("a", 1): b"\xff"}],
        lambda: "x" * 5_000_000,
        lambda: [Unprintable()],
        lambda: 10**5000,
        lambda: iter(int, 1),
        circular,
    ],
)
def test_no_error_or_result_keeps_an_outcome_from_being_recorded(outcome, deferred):
    value = outcome()

    @job
    def awkward():
        if isinstance(value, Exception):
            raise value
        return value

    queued = awkward.enqueue()
    attempt = runner_for(*claim())
    attempt.run(defer_completion=deferred)
    if attempt.unrecorded:
        complete_many([attempt.job])

    ended = queued.current()
    assert ended.status == ("FAILED" if isinstance(value, Exception) else "COMPLETED")
    assert 0 < len(ended.error or str(ended.result)) < 25_000


@pytest.mark.django_db(transaction=True)
def test_an_atomic_job_commits_with_its_completion_or_not_at_all():
    @job(atomic=True)
    def transfer(parent: int | None = None, superseded: bool = False):
        Strict.objects.create(number=1, parent_id=parent)

    transfer.enqueue(parent=404)
    assert run(*claim()).error_type == "django.db.utils.IntegrityError"

    queued = transfer.enqueue()
    [stale] = claim()
    expire(stale)
    recovery.sweep()
    run(stale)
    assert not Strict.objects.exists()
    run(*claim())
    assert (Strict.objects.count(), statuses(queued)) == (1, ["INTERRUPTED", "COMPLETED"])


@pytest.mark.parametrize(
    "late",
    [
        lambda job: end_owned(job, AttemptOutcome(JobStatus.COMPLETED)),
        lambda job: complete_many([job]),
        lambda job: claims.hand_back([job]),
        lambda job: runner_for(job).run(),
    ],
)
def test_a_late_worker_changes_nothing_even_if_it_has_claimed_the_row_again(late):
    one_step.enqueue(name="a")
    [stale] = claim(worker="w")
    claims.hand_back([stale])
    assert claim(worker="w") == [stale]
    before = list(Job.objects.values())

    late(stale)
    assert list(Job.objects.values()) == before
    assert not JobExecution.objects.exists()


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("change", ["finishes", "renews"])
def test_a_job_that_moves_on_after_the_sweep_saw_it_is_not_revived(monkeypatch, change):
    queued = record.enqueue(number=1)
    [claimed] = claim()
    expire(claimed)
    recover = recovery._recover

    def late(job):
        if change == "finishes":
            run(claimed)
        else:
            Job.objects.update(lease_expires_at=from_now(60))
        return recover(job)

    monkeypatch.setattr(recovery, "_recover", late)
    assert recovery.sweep() == 0
    assert len(statuses(queued)) == 1


def test_one_bad_row_does_not_end_the_sweep():
    bad, good = record.enqueue_many([{"number": 1}] * 2)
    Job.objects.create(type="x", status="FAILED", root_job_id=bad.job_id, attempt_number=2)
    for claimed in claim():
        expire(claimed)

    assert recovery.sweep() == 1
    assert statuses(good) == ["INTERRUPTED", "RETRY_PENDING"]


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.django_db(transaction=True)
def test_the_sweep_passes_a_locked_execution_by_and_comes_back():
    @batch_job
    def two_chunks(run):
        run.chunks("load", reader=range(2), writer=write, chunk_size=1)

    queued = two_chunks.enqueue()
    [claimed] = claim()
    runner_for(claimed).perform()
    expire(claimed)
    with elsewhere() as start:
        with transaction.atomic():
            JobExecution.objects.select_for_update().get()
            assert start(recovery.sweep).result() == 0
        assert start(recovery.sweep).result() == 1
    assert statuses(queued) == ["INTERRUPTED", "RETRY_PENDING"]


def test_lost_leases_have_a_budget_that_progress_renews(settings):
    settings.BATCHMETA = {"MAX_RECOVERIES": 1}

    @batch_job
    def long(run, name: str = "a"):
        run.chunks("load", reader=range(5), writer=write, chunk_size=1)

    queued = long.enqueue()
    for _ in range(3):
        with testing.crash_after(1):
            testing.run(long)
    expire(*claim())
    recovery.sweep()
    assert statuses(queued) == ["INTERRUPTED"] * 3 + ["FAILED"]


def test_a_recovered_job_keeps_its_place_in_the_queue():
    lost = record.enqueue(number=1)
    expire(*claim())
    record.enqueue(number=2)
    recovery.sweep()
    assert claim(1) == [lost.current()]


def test_cancel_and_retry_act_on_the_lineage_through_any_of_its_ids():
    first = record.enqueue(number=1)
    with pytest.raises(IllegalTransition, match="QUEUED"):
        operations.retry(first.job_id)
    assert operations.cancel(first.job_id).status == "CANCELLED"
    second = operations.retry(str(first.job_id))
    assert operations.cancel(first.job_id) == second
    operations.retry(second.job_id)
    testing.drain()

    assert statuses(first) == ["CANCELLED", "CANCELLED", "COMPLETED"]
    for verb in (operations.cancel, operations.retry):
        with pytest.raises(IllegalTransition, match="COMPLETED"):
            verb(first.job_id)
        with pytest.raises(NotFound):
            verb("not an id")


@pytest.mark.parametrize(("error", "status"), [(None, "COMPLETED"), (OSError, "FAILED")])
def test_a_job_that_ignores_a_cancel_ends_as_it_would_but_is_not_retried(error, status):
    @job(retry=Retry())
    def deaf():
        if error:
            raise error

    queued = deaf.enqueue()
    [claimed] = claim()
    operations.cancel(queued.job_id)
    run(claimed)
    assert statuses(queued) == [status]


def test_a_cancel_takes_effect_at_once_when_the_worker_is_dead():
    queued = record.enqueue(number=1)
    expire(*claim())
    assert operations.cancel(queued.job_id).status == "CANCELLED"


def test_the_signal_comes_once_when_the_lineage_finishes():
    @job(retry=Retry(attempts=2))
    def doomed():
        raise OSError

    heard = []

    def receiver(sender, job, error, **kwargs):
        heard.append((sender, job.attempt_number, job.status, type(error)))

    signals.lineage_finished.connect(receiver, sender=doomed)
    doomed.enqueue(), record.enqueue(number=1)
    testing.drain(raise_errors=False)
    signals.lineage_finished.disconnect(receiver, sender=doomed)
    assert heard == [("doomed", 2, "FAILED", OSError)]
