"""The promise, against real processes: killed, frozen and cut off."""

import signal
from pathlib import Path

import psutil
import pytest

from batchmeta import operations
from batchmeta.exceptions import JobAlreadyRunning
from batchmeta.models import Job, JobExecution, JobInstance, StepExecution, Worker
from tests.support.processes import wait_until
from tests.support.queue import cut_other_connections, expire, finished, statuses
from tests.testapp import jobs
from tests.testapp.models import Row

pytestmark = pytest.mark.db


def numbers(tag):
    return list(Row.objects.filter(tag=tag).order_by("number").values_list("number", flat=True))


def executions():
    return list(JobExecution.objects.order_by("pk").values_list("status", flat=True))


def everything():
    return [
        list(m.objects.order_by("pk").values()) for m in (Row, Job, JobExecution, StepExecution)
    ]


def test_a_killed_workers_import_is_finished_by_another(processes, points):
    points.order("chunk-30", "hold")
    job = jobs.plain_load.enqueue(directory=points.directory)
    first = processes.worker(processes=1, LEASE_SECONDS=1)
    points.reached("chunk-30")
    first.kill()
    processes.worker()

    assert finished(job).status == "COMPLETED"
    assert numbers("first") == list(range(100))
    assert Path(points.directory, "out.csv").read_text().split() == ["n", *map(str, range(100))]
    assert JobInstance.objects.count() == 1
    assert executions() == ["FAILED", "COMPLETED"]
    assert statuses(job) == ["INTERRUPTED", "COMPLETED"]
    lost, resumed = StepExecution.objects.order_by("pk")
    assert (lost.status, lost.write_count, resumed.write_count) == ("FAILED", 30, 70)
    assert "stopped renewing its lease" in lost.exit_message


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.parametrize("point", ["chunk-30", "between"])
def test_a_frozen_worker_blocks_nobody_and_commits_nothing(processes, points, point):
    points.order(point, "SIGSTOP")
    job = jobs.load.enqueue(directory=points.directory)
    frozen = processes.worker("--burst", LEASE_SECONDS=1)
    points.reached(point)
    processes.worker()

    assert finished(job).status == "COMPLETED"
    assert psutil.Process(frozen.pid).status() == psutil.STATUS_STOPPED
    before = everything()
    frozen.send_signal(signal.SIGCONT)
    assert frozen.finish() == 0
    assert everything() == before
    assert numbers("first") == numbers("second") == list(range(100))
    assert executions() == ["FAILED", "COMPLETED"]


@pytest.mark.db("postgresql", "mysql")
def test_a_frozen_atomic_job_writes_once(processes, points):
    points.order("inside", "SIGSTOP")
    job = jobs.visit_atomically.enqueue(directory=points.directory, point="inside")
    frozen = processes.worker("--burst", LEASE_SECONDS=1)
    points.reached("inside")
    successor = processes.worker()

    assert finished(job).status == "COMPLETED"
    frozen.send_signal(signal.SIGCONT)
    assert frozen.finish() == 0
    assert list(Row.objects.values_list("pid", flat=True)) == [successor.pid]


def test_a_restarted_worker_has_a_new_id_and_recovery_needs_no_worker_row(processes, points):
    points.order("once", "SIGKILL")
    job = jobs.visit.enqueue(directory=points.directory, point="once")
    assert processes.worker().finish() == -signal.SIGKILL
    Worker.objects.all().delete()
    expire(job)
    assert processes.worker("--burst").finish() == 0

    first, second = Job.objects.attempts(job.root_job_id)
    assert (first.status, second.status) == ("INTERRUPTED", "COMPLETED")
    assert first.worker_id != second.worker_id
    assert second.fencing_token > first.fencing_token


@pytest.mark.slow
def test_a_healthy_long_job_keeps_its_lease(processes, points):
    points.order("long", "hold")
    job = jobs.visit.enqueue(directory=points.directory, point="long")
    for _ in range(2):
        processes.worker(LEASE_SECONDS=2)
    points.reached("long")
    first_expiry = job.current().lease_expires_at
    wait_until(lambda: (job.current().lease_expires_at - first_expiry).total_seconds() > 3)
    points.release("long")

    finished(job)
    assert statuses(job) == ["COMPLETED"]


@pytest.mark.db("sqlite")
def test_back_to_back_chunks_starve_no_lease_and_no_other_writer(processes, points):
    job = jobs.plain_load.enqueue(directory=points.directory, rows=300, pause=0.15)
    for _ in range(2):
        processes.worker("--threads=1", LEASE_SECONDS=3)
    points.reached("chunk-0")
    jobs.record.enqueue(number=1)
    assert job.current().status == "RUNNING"

    finished(job)
    assert statuses(job) == ["COMPLETED"]


@pytest.mark.db("postgresql", "mysql")
def test_cut_connections_cost_no_row_and_no_worker(processes, points):
    points.order("chunk-30", "hold")
    job = jobs.load.enqueue(directory=points.directory)
    worker = processes.worker()
    points.reached("chunk-30")
    assert cut_other_connections() >= 2
    points.release("chunk-30")

    assert finished(job).status == "COMPLETED"
    assert "lost its database connection" in Job.objects.get(pk=job.pk).error
    assert numbers("first") == list(range(100))
    assert worker.is_alive()


def test_run_refuses_a_live_lease_and_takes_over_an_expired_one(processes, points):
    points.order("chunk-30", "SIGKILL")
    processes.batch("run", "load", f"directory={points.directory}").finish()
    with pytest.raises(JobAlreadyRunning):
        jobs.load.run(directory=points.directory)

    expire(Job.objects.get())
    execution = jobs.load.run(directory=points.directory)
    assert execution.status == "COMPLETED"
    assert [step.write_count for step in execution.steps] == [70, 100]
    assert numbers("first") == list(range(100))


def test_a_stop_survives_the_death_of_the_worker(processes, points):
    points.order("between", "hold")
    job = jobs.load.enqueue(directory=points.directory)
    worker = processes.worker()
    points.reached("between")
    assert operations.stop(job.current().execution_id).status == "STOPPING"
    worker.kill()
    expire(job)
    processes.worker("--burst").finish()

    assert statuses(job) == ["CANCELLED"]
    assert executions() == ["STOPPED"]
