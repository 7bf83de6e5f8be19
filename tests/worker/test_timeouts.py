"""A timeout is an exception thrown into the job's thread, so it can strike on any line."""

import gc
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from django.db import connection, transaction

from batchmeta import Retry, batch_job, partition, signals
from batchmeta.exceptions import JobTimeout, TimedOut
from batchmeta.models import Job, JobExecution, StepExecution
from batchmeta.worker import runners
from batchmeta.worker.runners import timeout as deadline
from batchmeta.writers import CsvWriter
from tests.support.processes import wait_until
from tests.support.queue import claim, run, statuses
from tests.testapp.jobs import write
from tests.testapp.models import Row

pytestmark = pytest.mark.django_db(transaction=True)

TIMED = {"timeout": 3600, "retry": Retry(JobTimeout, backoff=0)}
in_second_chunk = []


def load(run, directory: str):
    def writer(items):
        write([item["n"] for item in items])
        if items[0]["n"] == 2 and in_second_chunk:
            in_second_chunk.pop()()

    writers = [writer, CsvWriter(Path(directory, "out.csv"))]
    run.chunks("load", reader=[{"n": n} for n in range(6)], writer=writers, chunk_size=2)


timed_part = partition(name="timed_part", **TIMED)(load)


@pytest.fixture(params=["batch job", "partition"])
def start(request):
    """Return a function that queues the load, and claims the job that has the timeout."""

    def in_parts(run, directory: str):
        run.partitions("parts", timed_part, [{"directory": directory}])

    is_partition = request.param == "partition"
    definition = batch_job(in_parts) if is_partition else batch_job(name="timed", **TIMED)(load)

    def start(directory):
        definition.enqueue(directory=str(directory))
        if is_partition:
            run(*claim())
        return runners.runner_for(*claim())

    yield start
    in_second_chunk.clear()


@pytest.fixture
def expire_now(monkeypatch):
    """Return a function that makes the running job's deadline pass."""
    entered = []

    def enter(self):
        entered.append((self, threading.get_ident()))

    def expire(*, watched=True):
        self, thread = entered.pop()
        self._end = self._seconds = 0
        if watched:
            threading.Thread(target=self._watch, args=[thread], daemon=True).start()

    monkeypatch.setattr(deadline.ThreadTimeout, "__enter__", enter)
    monkeypatch.setattr(deadline, "UNWIND_SECONDS", 60)
    return expire


def hang():
    for _ in range(6000):
        time.sleep(0.01)


def assert_resumes(job, directory):
    assert job.error_type == "batchmeta.exceptions.JobTimeout"
    while jobs := claim():
        run(*jobs)
    assert statuses(job) == ["FAILED", "COMPLETED"]
    assert sorted(Row.objects.values_list("number", flat=True)) == list(range(6))
    assert (directory / "out.csv").read_text().split() == ["n", *"012345"]
    for model in (JobExecution, StepExecution):
        assert not model.objects.filter(status="STARTED").exists()


def test_a_timeout_inside_a_chunk_rolls_that_chunk_back(start, expire_now, tmp_path):
    in_second_chunk.append(lambda: (expire_now(), hang()))
    (runner := start(tmp_path)).run()

    assert Row.objects.count() == 2
    assert_resumes(Job.objects.get(pk=runner.job.pk), tmp_path)


def test_a_timeout_waits_for_a_commit_and_its_callbacks(start, expire_now, tmp_path, monkeypatch):
    class Lock:
        """Shows when the deadline's thread has come to wait for the checkpoint."""

        def __init__(self, real):
            self.real, self.release, self.awaited = real, real.release, threading.Event()

        def __enter__(self):
            self.real.acquire()

        def __exit__(self, *exception):
            self.real.release()

        def acquire(self, timeout):
            free = self.real.acquire(blocking=False)
            seen.append("free" if free else "held")
            self.awaited.set()
            return free or self.real.acquire(timeout=60)

    def after_commit():
        expire_now()
        lock.awaited.wait(60)
        seen.append("callback ended")

    seen, runner = [], start(tmp_path)
    lock = runner.controls.checkpoint_lock = Lock(runner.controls.checkpoint_lock)
    in_second_chunk.append(lambda: transaction.on_commit(after_commit))
    with monkeypatch.context() as patch:
        patch.setattr(signals.after_chunk, "emit", lambda *_, **__: seen and hang())
        runner.run()

    assert (seen, Row.objects.count()) == (["held", "callback ended"], 4)
    assert_resumes(Job.objects.get(pk=runner.job.pk), tmp_path)


def test_a_commit_that_hangs_does_not_defeat_the_timeout(start, expire_now, tmp_path, monkeypatch):
    monkeypatch.setattr(deadline, "CHECKPOINT_SECONDS", 0.01)
    in_second_chunk.append(lambda: transaction.on_commit(lambda: (expire_now(), hang())))
    (runner := start(tmp_path)).run()

    assert Row.objects.count() == 4
    assert_resumes(Job.objects.get(pk=runner.job.pk), tmp_path)


@pytest.mark.db("postgresql")
def test_a_timeout_just_before_the_last_commit_keeps_the_part_file(
    start, expire_now, tmp_path, monkeypatch
):
    def commit():
        if (tmp_path / "out.csv").exists():
            del connection.commit
            expire_now()
            hang()
        plain_commit()

    monkeypatch.setattr(deadline, "CHECKPOINT_SECONDS", 0.01)
    runner = start(tmp_path)
    plain_commit, connection.commit = connection.commit, commit
    runner.run()
    assert_resumes(Job.objects.get(pk=runner.job.pk), tmp_path)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("start", ["batch job"], indirect=True)
def test_a_timeout_on_the_way_out_of_any_block_leaves_none_open(
    start, expire_now, tmp_path, caplog
):
    """Each round strikes one call later, among those that end the second chunk's transaction."""

    def ends_a_transaction(frame):
        block = frame.f_locals.get("self") if frame.f_code.co_name == "__exit__" else None
        generator = getattr(getattr(block, "gen", None), "__name__", None)
        return (
            isinstance(block, transaction.Atomic)
            or generator in ("transaction", "_begin")
            or frame.f_code.co_name in ("_commit", "set_autocommit")
        )

    def strike_after(calls):
        def tracer(frame, event, argument):
            nonlocal calls
            if frame.f_code.co_name == "_after_commit":
                sys.settrace(None)
            elif ends_a_transaction(frame) and (calls := calls - 1) < 0:
                expire_now(watched=False)
                raise TimedOut

        in_second_chunk.append(lambda: sys.settrace(tracer))

    # A captured log record would keep the traceback alive.
    caplog.set_level("CRITICAL", "batchmeta")
    committed = set()
    for calls in range(100):
        (directory := tmp_path / str(calls)).mkdir()
        Row.objects.all().delete()
        strike_after(calls)
        (runner := start(directory)).run()
        if not runner.error:
            break
        committed.add(Row.objects.count())
        job = Job.objects.get(pk=runner.job.pk)
        # A block that was left open would end now, and take this transaction with it.
        with transaction.atomic():
            del runner
            gc.collect()
            assert (len(connection.atomic_blocks), connection.needs_rollback) == (1, False)
        assert_resumes(job, directory)
    assert committed == {2, 4}


def test_a_timeout_that_strikes_as_the_job_leaves_keeps_no_lock():
    """Python 3.14 can raise between taking a lock and entering its `with` block."""
    striking = threading.Event()

    @contextmanager
    def once_the_job_waits_to_leave():
        striking.set()
        wait_until(lambda: sys._current_frames()[thread.ident].f_code.co_name == "leave")
        yield

    timeout = deadline.ThreadTimeout(0, threading.RLock(), list, once_the_job_waits_to_leave)
    expired = []

    def work():
        with suppress(TimedOut), timeout:
            striking.wait()
        expired.append(timeout.leave())

    (thread := threading.Thread(target=work, daemon=True)).start()
    wait_until(lambda: expired == [True], timeout=10)
    assert timeout.hang_up()
