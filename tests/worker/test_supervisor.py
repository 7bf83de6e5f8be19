"""Shutdown, dead processes and timeouts. None of it should depend on the database."""

import os
import signal

import pytest
from django.db import connection

from batchmeta.models import Job, JobExecution, Worker
from tests.support.processes import wait_until
from tests.support.queue import finished, statuses
from tests.testapp import jobs
from tests.testapp.models import Row

pytestmark = pytest.mark.db("postgresql", "mysql")

SLEEPERS = {
    "postgresql": "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
    "mysql": "SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep'",
}


def test_a_dead_process_is_replaced_and_its_job_does_not_wait_for_the_lease(processes, points):
    points.order("chunk-30", "SIGKILL")
    job = jobs.load.enqueue(directory=points.directory)
    assert processes.worker("--burst", processes=1, LEASE_SECONDS=3600).finish() == 0

    assert statuses(job) == ["INTERRUPTED", "COMPLETED"]
    assert "killed by signal 9" in Job.objects.get(pk=job.pk).error
    assert Row.objects.filter(tag="first").count() == 100
    assert not Worker.objects.exists()


@pytest.mark.once
@pytest.mark.slow
def test_a_job_that_kills_its_process_fails_and_its_neighbours_do_not(processes):
    poison = jobs.poison.enqueue()
    neighbours = jobs.record.enqueue_many({"number": n} for n in range(3))
    assert processes.worker("--burst", processes=1, MAX_RECOVERIES=3).finish() == 0

    assert statuses(poison) == ["INTERRUPTED"] * 3 + ["FAILED"]
    assert "killed by signal 9" in poison.current().error
    assert "3 times without progress" in poison.current().error
    for neighbour in neighbours:
        assert neighbour.current().status == "COMPLETED"
        assert neighbour.current().recoveries <= 2


@pytest.mark.once
def test_a_suspect_job_waits_for_an_empty_process_and_stays_alone(processes, points):
    for point in ("running", "suspect"):
        points.order(point, "hold")
    running = jobs.visit.enqueue(directory=points.directory, point="running")
    processes.worker()
    points.reached("running")
    suspect = Job.objects.create(
        type="visit", payload={"directory": points.directory, "point": "suspect"}, recoveries=2
    )
    wait_until(lambda: suspect.current().status == "RUNNING")
    later = jobs.record.enqueue(number=1)
    points.release("running")
    points.reached("suspect")
    assert (running.current().status, later.current().status) == ("COMPLETED", "QUEUED")

    points.release("suspect")
    assert finished(later).execution_time >= finished(suspect).completion_time


@pytest.mark.parametrize(
    "how",
    ["query", *(pytest.param(how, marks=pytest.mark.once) for how in ("loop", "sleep", "c"))],
)
@pytest.mark.slow
def test_a_timeout_holds_for_code_that_never_returns(processes, how):
    job = jobs.never_returns.enqueue(how=how)
    after = jobs.record.enqueue(number=1)
    assert processes.worker("--burst", "--threads=1", processes=1).finish() == 0

    assert statuses(job) == ["FAILED"]
    assert job.current().error_type == "batchmeta.exceptions.JobTimeout"
    assert statuses(after) == ["COMPLETED"]
    with connection.cursor() as cursor:
        cursor.execute(SLEEPERS[connection.vendor])
        assert not cursor.fetchall()


@pytest.mark.once
def test_without_a_supervisor_a_stuck_thread_is_replaced(processes):
    job = jobs.never_returns.enqueue(how="sleep")
    after = jobs.record.enqueue(number=1)
    processes.worker("--threads=1")

    assert (finished(job).status, finished(after).status) == ("FAILED", "COMPLETED")


@pytest.mark.once
def test_a_rolling_deploy_costs_no_attempt(processes, points):
    for point in ("chunk-30", "quick", "slow"):
        points.order(point, "hold")
    batch = jobs.load.enqueue(directory=points.directory)
    quick, slow = (
        jobs.visit.enqueue(directory=points.directory, point=p) for p in ("quick", "slow")
    )
    old = processes.worker("--grace=600", processes=1)
    for point in ("chunk-30", "quick", "slow"):
        points.reached(point)

    old.terminate()
    wait_until(lambda: "is stopping" in old.output)
    unclaimed = jobs.record.enqueue(number=1)
    points.release("chunk-30")
    points.release("quick")
    wait_until(lambda: statuses(batch) == ["INTERRUPTED", "RETRY_PENDING"])
    assert finished(quick).status == "COMPLETED"
    old.terminate()
    assert old.finish() == 0

    assert statuses(slow) == ["INTERRUPTED", "RETRY_PENDING"]
    assert statuses(unclaimed) == ["QUEUED"]
    assert JobExecution.objects.get().status == "STOPPED"
    assert Row.objects.filter(tag="first").count() == 40
    assert set(Job.objects.values_list("failures", "recoveries")) == {(0, 0)}
    processes.worker("--burst").finish()
    assert {job.current().status for job in (batch, slow, unclaimed)} == {"COMPLETED"}
    assert Row.objects.filter(tag="first").count() == 100


@pytest.mark.once
def test_the_grace_period_ends_and_ctrl_c_reaches_the_group_once(processes, points):
    points.order("slow", "hold")
    job = jobs.visit.enqueue(directory=points.directory, point="slow")
    worker = processes.worker("--grace=0.2", processes=2)
    child = points.reached("slow")
    worker.signal_group(signal.SIGINT)

    assert worker.finish() == 0
    assert statuses(job) == ["INTERRUPTED", "RETRY_PENDING"]
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)
