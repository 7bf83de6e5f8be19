"""`--async-jobs`, with real workers."""

import runpy
import signal
from types import SimpleNamespace

import pytest

from batchmeta import operations
from batchmeta.models import Job, LogLine
from tests.support.processes import wait_until
from tests.support.queue import finished, statuses
from tests.testapp import tasks
from tests.testapp.jobs import record
from tests.testapp.models import Row

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.once]


@pytest.fixture
def jobs():
    return SimpleNamespace(**runpy.run_module("tests.worker.async_app.jobs"))


@pytest.fixture
def worker(processes, site, monkeypatch):
    monkeypatch.setenv("EXTRA_APP", "tests.worker.async_app")

    def start(*arguments, **options):
        return processes.worker("--async-jobs=50", "--threads=2", *arguments, **options)

    return start


@pytest.fixture
def hold(tmp_path):
    (path := tmp_path / "hold").touch()
    return path


def running(count):
    wait_until(lambda: Job.objects.filter(progress__done=1, status="RUNNING").count() == count)


def test_as_many_run_at_once_as_allowed_and_share_a_few_threads(jobs, worker):
    jobs.gathers.enqueue_many([{"crowd": 50}] * 120)
    others = [record.enqueue(number=-1), jobs.async_and_atomic.enqueue()]
    task = tasks.create_row.enqueue(-2)
    assert worker("--burst").finish() == 0

    assert set(Job.objects.values_list("status", "attempt_number")) == {("COMPLETED", 1)}
    assert sorted(Row.objects.values_list("number", flat=True)) == [-2, -1, *[50] * 120]
    assert len({each.result for each in Job.objects.filter(type="gathers")}) == 2
    assert (others[1].current().result, tasks.create_row.get_result(task.id).return_value) == (
        True,
        -2,
    )


def test_each_has_its_own_context_middleware_and_log(jobs, worker):
    zones = ["Asia/Tokyo", "Europe/Oslo", "America/Lima"] * 30
    queued = [
        jobs.as_tenant.using(labels={"tenant": zone}).enqueue(zone=zone, token="hush")
        for zone in zones
    ]
    refused = jobs.as_tenant.using(labels={"session": "yes"}).enqueue(zone="UTC", token="hush")
    process = worker("--burst", MIDDLEWARE=["tests.worker.async_app.jobs.Tenant"])
    assert process.finish() == 0

    results = [each.current().result for each in queued]
    assert results == [["UTC", zone, zone] for zone in zones]
    lines = dict(LogLine.objects.values_list("root_job_id", "message"))
    assert [lines[each.job_id] for each in queued] == [f"{z} with **********" for z in zones]
    assert Row.objects.filter(tag="left").count() == 91
    assert "without --async-jobs" in refused.current().reason


def test_no_failure_reaches_another_job(jobs, worker, hold):
    neighbour = jobs.patient.enqueue(path=str(hold))
    ways = {"raise": "ValueError", "exit": "SystemExit", "cancel": "CancelledError"}
    ways["transaction"] = "TransactionBroken"
    failing = {how: jobs.fails.enqueue(how=how) for how in ways}
    worker()
    for how, queued in failing.items():
        assert finished(queued).error_type.endswith(ways[how])
    hold.unlink()
    assert (finished(neighbour).result, statuses(neighbour)) == (0, ["COMPLETED"])


@pytest.mark.slow
def test_leases_are_renewed_and_a_cancel_and_a_kill_arrive(jobs, worker, hold):
    cancelled, *others = jobs.patient.enqueue_many([{"path": str(hold)}] * 40)
    process = worker(LEASE_SECONDS=2)
    running(40)
    first_end = max(Job.objects.values_list("lease_expires_at", flat=True))
    operations.cancel(cancelled.job_id)
    assert finished(cancelled).status == "CANCELLED"
    wait_until(lambda: Job.objects.filter(lease_expires_at__gt=first_end).count() == 39)

    process.send_signal(signal.SIGKILL)
    hold.unlink()
    worker()
    for queued in others:
        finished(queued)
        assert statuses(queued) == ["INTERRUPTED", "COMPLETED"]


def test_a_shutdown_waits_for_running_jobs_and_takes_no_more(jobs, worker, hold):
    jobs.patient.enqueue_many([{"path": str(hold)}] * 60)
    process = worker()
    running(50)
    process.send_signal(signal.SIGTERM)
    wait_until(lambda: "is stopping: 50 jobs run" in process.output)
    hold.unlink()
    assert process.finish() == 0
    assert Job.objects.filter(status="COMPLETED").count() == 50
    assert Job.objects.filter(status="QUEUED").count() == 10


@pytest.mark.once
def test_a_timeout_ends_its_own_job_however_that_resists(jobs, worker, hold):
    ways = ["awaits", "spins in a thread", *["sticks in a thread"] * 2, "ignores the cancellation"]
    neighbour = jobs.patient.enqueue(path=str(hold))
    queued = jobs.overdue.enqueue_many({"how": how} for how in ways)
    worker()
    for each in queued:
        assert finished(each).error_type.endswith("JobTimeout")
    assert "await asyncio.sleep(600)" in queued[0].current().error
    hold.unlink()
    assert (finished(neighbour).result, statuses(neighbour)) == (0, ["COMPLETED"])


@pytest.mark.once
def test_a_blocked_loop_leaves_new_jobs_to_other_workers(jobs, worker, hold):
    jobs.blocks.enqueue(path=str(hold))
    process = worker()
    wait_until(lambda: "blocks the event loop" in process.output)
    later = jobs.blocks.enqueue(path=str(hold))
    finished(record.enqueue(number=1))
    assert (later.current().status, later.current().fencing_token) == ("QUEUED", 0)
    hold.unlink()
    assert finished(later).status == "COMPLETED"


@pytest.mark.once
@pytest.mark.parametrize("count", [0, 1], ids=["alone", "supervised"])
@pytest.mark.slow
def test_jobs_on_a_loop_that_stays_blocked_start_again(jobs, worker, hold, count):
    neighbour = jobs.patient.enqueue(path=str(hold))
    process = worker(processes=count)
    running(1)
    blocker = finished(jobs.overdue.enqueue(how="blocks"))
    assert "time.sleep(600)" in blocker.error
    assert f"{blocker} blocks the event loop" in process.output
    hold.unlink()
    finished(neighbour)
    assert statuses(neighbour) == ["INTERRUPTED", "COMPLETED"]
