import signal

import pytest

from batchmeta import operations
from batchmeta.models import Job
from tests.support.processes import wait_until
from tests.support.queue import finished, statuses
from tests.testapp import jobs
from tests.worker.test_partitions import numbers


def assert_each_ran_once(count):
    assert Job.objects.filter(parent__isnull=False, attempt_number=1).count() == count
    assert (numbers("child"), numbers("after")) == (list(range(count)), [count * (count - 1)])


def test_one_thread_that_leaves_when_idle_finishes_the_parent(processes, points):
    job = jobs.fan_out.enqueue(directory=points.directory, count=20, atomic=False, max_parallel=3)
    assert processes.worker("--burst", "--threads=1").finish() == 0
    assert statuses(job) == ["COMPLETED"]
    assert_each_ran_once(20)


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.parametrize(
    ("point", "fault", "count"),
    [("last-child", "SIGKILL", 1010), ("last-child", "SIGSTOP", 10), ("joined", "SIGKILL", 10)],
)
@pytest.mark.slow
def test_each_child_is_queued_once_through_a_crash(processes, points, point, fault, count):
    points.order(point, fault)
    job = jobs.fan_out.enqueue(directory=points.directory, count=count, atomic=False)
    first = processes.worker("--burst", "--threads=1", LEASE_SECONDS=1)
    points.reached(point)
    processes.worker()

    assert finished(job).status == "COMPLETED"
    first.signal_group(signal.SIGCONT)
    first.finish()
    assert statuses(job) == ["INTERRUPTED", "COMPLETED"]
    assert_each_ran_once(count)


@pytest.mark.db("postgresql", "mysql")
def test_workers_share_the_children_through_a_stop_and_a_restart(processes, points):
    points.order("joined", "hold")  # Or quick workers could finish it before the stop.
    job = jobs.fan_out.enqueue(directory=points.directory, count=60, max_parallel=5)
    processes.worker(), processes.worker()
    wait_until(lambda: numbers("child"))
    operations.pause("default")
    operations.cancel(job.job_id)
    points.release("joined")
    assert finished(job).status == "CANCELLED"
    assert not Job.objects.live()

    operations.resume("default")
    operations.retry(job.job_id)
    assert finished(job).status == "COMPLETED"
    assert_each_ran_once(60)
