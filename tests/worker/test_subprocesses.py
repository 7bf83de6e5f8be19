"""The processes that a job has started end before its concurrency key passes on."""

import signal
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from batchmeta import batch_job, operations, testing
from batchmeta.exceptions import JobTimeout
from tests.support.processes import wait_until
from tests.support.queue import finished, statuses
from tests.testapp.models import Row
from tests.worker import jobs

pytestmark = [
    pytest.mark.once,
    pytest.mark.usefixtures("site"),
    pytest.mark.skipif(sys.platform != "linux", reason="Needs Linux."),
]


class Stayer:
    """A job whose process never ends by itself."""

    def __init__(self, definition, how, path):
        self.path = str(path)
        self.job = definition.using(concurrency_key=path.name).enqueue(how=how, path=self.path)
        self.process = None

    def started(self):
        wait_until(Path(self.path).exists)
        with suppress(psutil.NoSuchProcess):
            self.process = psutil.Process(int(Path(self.path).read_text()))
        return self

    def next_holder(self):
        """Queue a job with the same key, which returns the state of the process."""
        return jobs.process_state.using(concurrency_key=self.job.concurrency_key).enqueue(
            path=self.path
        )

    @property
    def state(self):
        return jobs.process_state.function(self.path)


@pytest.fixture
def stayer(tmp_path):
    def enqueue(definition, how):
        made.append(Stayer(definition, how, tmp_path / f"pid-{len(made)}"))
        return made[-1]

    made = []
    yield enqueue
    for each in made:
        with suppress(psutil.NoSuchProcess):
            each.process and each.process.kill()


def assert_timed_out(*stayers):
    assert {each.job.current().error_type for each in stayers} == {
        "batchmeta.exceptions.JobTimeout"
    }
    assert not Row.objects.exists()


@pytest.mark.parametrize("arguments", [["--threads=8"], ["--threads=8", "--async-jobs=8"]])
def test_a_timeout_ends_the_jobs_processes_and_not_its_neighbours(processes, stayer, arguments):
    neighbours = [stayer(jobs.starts_a_process, "stay"), stayer(jobs.awaits_a_process, "asyncio")]
    timed = [stayer(jobs.timed_process, how) for how in ("stay", "stay_behind_a_shell")]
    timed += [stayer(jobs.timed_async_process, how) for how in ("asyncio", "sync_to_async")]
    following = [each.next_holder() for each in timed]
    worker = processes.worker(*arguments)

    assert [finished(each).result for each in following] == ["ended"] * 4
    assert [each.started().state for each in neighbours] == ["sleeping"] * 2
    assert_timed_out(*timed)
    assert "ignores its timeout" not in worker.output


def test_a_process_of_unknown_origin_keeps_the_key_while_it_may_be_a_neighbours(processes, stayer):
    neighbour = stayer(jobs.starts_a_process, "stay_in_a_thread")
    worker = processes.worker("--threads=4")
    neighbour.started()
    timed = [stayer(jobs.timed_process, how) for how in ("stay_as_a_daemon", "stay_in_a_thread")]
    following = [each.next_holder() for each in timed]
    timed[0].started()
    wait_until(lambda: worker.output.count("may be its own") == 2)
    assert [each.current().status for each in following] == ["QUEUED"] * 2

    neighbour.process.kill()
    assert finished(neighbour.job).status == "COMPLETED"
    assert {finished(each).result for each in following} <= {"ended", "stopped"}


@pytest.mark.slow
def test_a_pool_does_not_go_on_with_its_next_tasks(processes, stayer):
    timed = stayer(jobs.timed_process, "stay_in_a_pool")
    following = timed.next_holder()
    processes.worker(processes=1)
    assert finished(following).result in ("ended", "stopped")
    wait_until(lambda: timed.state == "ended")
    assert_timed_out(timed)


def test_a_process_that_blocks_the_event_loop_ends(processes, stayer):
    timed = stayer(jobs.timed_async_process, "blocking")
    following = timed.next_holder()
    processes.worker("--async-jobs=2")
    assert finished(following).result == "ended"


@pytest.mark.slow
@pytest.mark.parametrize("end", ["grace", "worker killed", "supervisor killed", "both killed"])
def test_processes_do_not_outlive_their_worker(processes, stayer, end):
    stayers = [stayer(jobs.starts_a_process, how) for how in ("stay", "stay_as_a_daemon")]
    supervisor = processes.worker("--grace=0", "--threads=2", processes=1, LEASE_SECONDS=2)
    worker, *_ = [each.started().process.parent() for each in stayers]
    # The next attempts would start new processes.
    operations.pause("default")
    if end == "grace":
        supervisor.send_signal(signal.SIGTERM)
    elif end == "worker killed":
        worker.kill()
    elif end == "supervisor killed":
        supervisor.kill()
    else:
        worker.suspend()
        supervisor.kill()
        worker.kill()
        processes.worker()
    wait_until(lambda: [each.state for each in stayers] == ["ended"] * 2)
    if end != "supervisor killed":
        wait_until(lambda: all(statuses(each.job)[0] == "INTERRUPTED" for each in stayers))


@pytest.mark.django_db(transaction=True)
def test_a_run_in_the_callers_thread_ends_only_its_own(tmp_path):
    @batch_job(timeout=0.5)
    def converts(run):
        jobs.stay_behind_a_shell(str(tmp_path / "pid"))

    callers = psutil.Popen(["sleep", "600"])
    try:
        wait_until(lambda: callers.status() == "sleeping")
        with pytest.raises(JobTimeout):
            testing.run(converts)
        assert jobs.process_state.function(str(tmp_path / "pid")) == "ended"
        assert callers.status() == "sleeping"
    finally:
        callers.kill()
        callers.wait()
