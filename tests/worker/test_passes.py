"""A worker's main loop, driven one pass at a time, with jobs that run only when told to."""

import pytest
from django.db import OperationalError, transaction

from batchmeta import Rate, batch_job, operations
from batchmeta.definitions import registry
from batchmeta.models import Job, RateWindow
from batchmeta.queue.claims import Claimer
from batchmeta.worker import process, start_reporter
from batchmeta.worker.intake import Intake
from batchmeta.worker.lanes import Lane
from batchmeta.worker.leases import LeaseRenewer
from batchmeta.worker.options import WorkerOptions
from batchmeta.worker.prefetch import AHEAD_SECONDS, STALE_SECONDS, Prefetch
from tests.support.processes import wait_until
from tests.support.queue import elsewhere, statuses
from tests.testapp.jobs import record, write

pytestmark = pytest.mark.django_db


class ManualExecutor:
    """The first `size` of its jobs count as started."""

    is_blocked = False

    def __init__(self, size, on_return):
        self.size, self.runners, self.line, self._on_return = size, set(), [], on_return

    @property
    def has_unstarted(self):
        return len(self.line) > self.size

    def submit(self, runner):
        self.runners.add(runner)
        self.line.append(runner)

    def take_unstarted(self):
        self.line, taken = self.line[: self.size], self.line[self.size :]
        self.runners.difference_update(taken)
        return taken

    def close(self):
        return not self.runners

    def finish_one(self):
        runner = self.line.pop(0)
        runner.run(defer_completion=True)
        self._on_return(runner)


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def make_worker(**options):
    worker = process.WorkerProcess(WorkerOptions(**options), make_executor=ManualExecutor)
    return worker, worker._lanes[0].executor


def make_intake(size, now):
    executor = ManualExecutor(size, lambda runner: intake.remove(runner))
    claimer = Claimer("worker", registry.runnable())
    intake = Intake([Lane(executor, claimer, Prefetch(now))], LeaseRenewer())
    intake.note_ready(["default"])
    return intake, executor


def enqueue(count):
    return record.enqueue_many({"number": n} for n in range(count))


def now_are(jobs):
    return [job.current().status for job in jobs]


@pytest.mark.once
def test_a_worker_claims_ahead_only_as_many_as_it_has_just_finished():
    prefetch = Prefetch(clock := Clock())
    assert [prefetch.room(4, taken) for taken in (0, 3, 4)] == [4, 1, 0]
    for _ in range(100):
        prefetch.note_finished()
    assert [prefetch.room(4, taken) for taken in (4, 54, 55)] == [100, 50, 0]
    clock.now += 2 * AHEAD_SECONDS
    assert prefetch.room(4, 0) == 4


@pytest.mark.once
def test_a_worker_keeps_its_pace_through_the_pause_between_a_rates_bursts():
    prefetch = Prefetch(clock := Clock())
    for _ in range(100):
        prefetch.note_finished(has_rate=True)
    clock.now += 1
    assert prefetch.room(4, 0) == 104
    clock.now += 1
    assert prefetch.room(4, 0) == 4


def test_jobs_claimed_ahead_go_back_once_stale_unless_they_were_cancelled():
    jobs = enqueue(6)
    intake, executor = make_intake(1, clock := Clock())
    for _ in range(2):
        intake.fill()
        executor.finish_one()
    intake.fill()
    intake.hand_back_stale()
    assert now_are(jobs[2:]) == ["RUNNING", "RUNNING", "RUNNING", "QUEUED"]

    operations.cancel(jobs[4].job_id)
    clock.now += 2 * STALE_SECONDS
    intake.hand_back_stale()
    assert not intake.fill()
    assert now_are(jobs[2:]) == ["RUNNING", "QUEUED", "CANCELLED", "QUEUED"]


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.django_db(transaction=True)
def test_a_locked_row_is_handed_back_or_completed_once_it_is_free():
    jobs = enqueue(3)
    worker, executor = make_worker(threads=3)
    worker.run_once()
    executor.finish_one()
    executor.size = 0
    worker.read_inbox(0)
    worker.stop(grace=3600)
    with elsewhere() as start:
        block = transaction.atomic()
        start(block.__enter__)
        start(lambda: [Job.objects.lock_by_id(job.pk) for job in jobs[:2]]).result()
        assert worker.run_once() > 0
        assert now_are(jobs) == ["RUNNING", "RUNNING", "QUEUED"]
        start(block.__exit__, None, None, None).result()
    assert worker.run_once() is None
    assert now_are(jobs) == ["COMPLETED", "QUEUED", "QUEUED"]


@pytest.mark.django_db(transaction=True)
def test_a_worker_that_leaves_at_once_has_told_the_rate_of_its_last_start(monkeypatch):
    monkeypatch.setattr(start_reporter, "CHECK_SECONDS", 3600)
    record.using(rate=Rate(1, per=60)).enqueue(number=1)
    worker, executor = make_worker(threads=1)
    wait_until(lambda: (worker.run_once(), executor.line)[1])
    worker._intake.starts.report()
    executor.finish_one()
    worker.read_inbox(0)
    worker.stop()
    assert worker.run_once() is None

    window = RateWindow.objects.get()
    assert (window.admitted, len(window.started)) == ({}, 1)


def test_a_job_that_keeps_losing_its_lease_runs_alone():
    @batch_job
    def neighbour(run):
        run.chunks("load", reader=range(2), writer=write)

    intake, executor = make_intake(3, Clock())
    running = neighbour.enqueue()
    intake.fill()
    suspect, other = enqueue(2)
    Job.objects.filter(pk=suspect.pk).update(recoveries=2)
    intake.note_ready(["default"])
    intake.fill()
    assert [runner.job for runner in executor.line] == [running]

    executor.finish_one()
    intake.fill()
    intake.fill()
    assert [runner.job for runner in executor.line] == [suspect]
    assert now_are([running, other]) == ["RETRY_PENDING", "QUEUED"]

    executor.finish_one()
    intake.fill()
    assert now_are([running, other]) == ["RUNNING", "RUNNING"]


def test_each_pass_records_what_has_returned_and_a_burst_leaves_when_nothing_is_left():
    jobs = enqueue(3)
    worker, executor = make_worker(threads=2, burst=True)
    assert worker.run_once() is not None
    assert now_are(jobs) == ["RUNNING", "RUNNING", "QUEUED"]

    executor.finish_one()
    assert jobs[0].current().status == "RUNNING"
    worker.read_inbox(0)
    assert worker.run_once() is not None
    assert now_are(jobs) == ["COMPLETED", "RUNNING", "RUNNING"]

    executor.finish_one(), executor.finish_one()
    worker.read_inbox(0)
    assert None in (worker.run_once(), worker.run_once())
    assert now_are(jobs) == ["COMPLETED"] * 3


def test_a_stopping_worker_claims_nothing_and_hands_back_what_outlasts_the_grace():
    jobs = enqueue(3)
    worker, executor = make_worker(threads=2)
    worker.run_once()
    worker.stop(grace=3600)
    executor.finish_one()
    worker.read_inbox(0)
    assert worker.run_once() > 0
    assert now_are(jobs) == ["COMPLETED", "RUNNING", "QUEUED"]

    worker.stop(grace=0)
    assert worker.run_once() is None
    assert statuses(jobs[1]) == ["INTERRUPTED", "RETRY_PENDING"]


@pytest.fixture
def failing(monkeypatch):
    """Return a function that makes a burst worker, whose first claims raise these errors."""
    monkeypatch.setattr(process, "pauses", lambda: iter(int, 1))

    def make(errors):
        def fill(intake):
            if errors:
                raise errors.pop()

        monkeypatch.setattr(Intake, "fill", fill)
        return make_worker(burst=True)[0]

    return make


@pytest.mark.once
def test_a_worker_waits_for_the_database_for_any_number_of_passes(failing, caplog):
    assert failing([OperationalError("gone")] * 20).run()
    assert caplog.text.count("Waiting for the database: ") == 20
    assert "Traceback" not in caplog.text


@pytest.mark.once
def test_any_other_error_is_logged_as_it_is_and_stops_the_worker_if_it_recurs(failing, caplog):
    assert failing([KeyError("once")]).run()
    assert "Traceback" in caplog.text

    errors = [KeyError("always")] * 20
    with pytest.raises(KeyError, match="always"):
        failing(errors).run()
    assert len(errors) == 20 - process.MAX_FAILED_PASSES
    assert "Waiting for the database" not in caplog.text
