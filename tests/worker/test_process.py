import pytest
from django.db import connection

import batchmeta
from batchmeta import operations
from batchmeta.models import Job, JobExecution, Worker
from tests.support.processes import wait_until
from tests.support.queue import cut_other_connections, finished, statuses
from tests.testapp import jobs
from tests.testapp.models import Row


def test_a_worker_registers_keeps_to_its_queues_and_signs_off(processes):
    other = jobs.record.enqueue(number=0)
    unknown = Job.objects.create(type="from_a_later_release", queue="a")
    mine = [jobs.record.using(queue=queue).enqueue(number=1) for queue in "ab"]
    worker = processes.worker("--queues", "a,b")

    assert {finished(job).status for job in mine} == {"COMPLETED"}
    row = Worker.objects.alive().get()
    assert (row.pid, row.version, sorted(row.queues)) == (
        worker.pid,
        batchmeta.__version__,
        ["a", "b"],
    )
    assert statuses(other) == statuses(unknown) == ["QUEUED"]
    worker.terminate()
    assert worker.finish() == 0
    assert not Worker.objects.exists()


def test_progress_goes_out_and_a_cancel_comes_in(processes):
    job = jobs.until_cancelled.enqueue()
    processes.worker()
    assert wait_until(lambda: job.current().progress) == {"done": 3, "total": 10, "message": "busy"}

    assert operations.cancel(job.job_id).status == "CANCEL_REQUESTED"
    assert finished(job).status == "CANCELLED"


def test_a_delayed_job_starts_once_it_is_due_by_polling_alone(processes):
    processes.worker(NOTIFY=False)
    wait_until(Worker.objects.exists)
    job = jobs.record.using(run_after=0.5).enqueue(number=1)

    assert finished(job).execution_time >= job.not_before


@pytest.mark.db("postgresql")
def test_a_notification_wakes_a_worker_that_does_not_poll(processes):
    processes.python(
        "-c",
        "import django; django.setup()\n"
        "from batchmeta.worker import maintenance; maintenance.POLL_SECONDS = 3600\n"
        "from django.core.management import call_command; call_command('batch', 'worker')",
    )

    def listening():
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM pg_stat_activity WHERE query LIKE 'LISTEN%%'")
            return cursor.fetchone()

    wait_until(listening)
    for options in ({}, {"queue": "new"}, {"concurrency_key": "k"}, {"run_after": 0.1}):
        assert finished(jobs.record.using(**options).enqueue(number=1)).status == "COMPLETED"


@pytest.mark.once
def test_what_was_claimed_ahead_of_a_slow_job_is_handed_back_uncharged(processes, points):
    points.order("slow", "hold")
    jobs.describe_connection.enqueue_many([{}] * 100)
    jobs.visit.enqueue(directory=points.directory, point="slow")
    behind = jobs.record.enqueue_many({"number": n} for n in range(50))
    # However slow the machine is, the jobs before it count as having ended just now.
    processes.python(
        "-c",
        "import django; django.setup()\n"
        "from batchmeta.worker import prefetch; prefetch.AHEAD_SECONDS = 3600\n"
        "from django.core.management import call_command\n"
        "call_command('batch', 'worker', '--threads=1')",
    )
    points.reached("slow")

    # Only a claim raises the token.
    wait_until(lambda: behind[0].current().fencing_token and Job.objects.leased().count() == 1)
    assert {(j.status, j.attempt_number, j.worker_id) for j in map(Job.current, behind)} == {
        ("QUEUED", 1, None)
    }


@pytest.mark.once
def test_a_thread_keeps_its_connection_and_empties_the_query_log(processes):
    queued = jobs.describe_connection.enqueue_many([{}] * 5)
    processes.worker("--burst", "--threads=1", env={"DEBUG": "1"}).finish()

    results = [job.current().result for job in queued]
    assert len({result["connection"] for result in results}) == 1
    assert [result["logged"] for result in results[1:]] == [1] * 4


@pytest.mark.db("postgresql", "mysql")
def test_a_connection_that_died_while_idle_fails_no_job(processes):
    worker = processes.worker("--threads=1")
    finished(jobs.record.enqueue(number=1))
    cut_other_connections()

    assert statuses(finished(jobs.record.using(run_after=1.1).enqueue(number=2))) == ["COMPLETED"]
    assert worker.is_alive()


def test_a_transaction_that_a_job_leaves_open_does_not_reach_the_next(processes):
    jobs.leaks_a_transaction.enqueue()
    jobs.record.enqueue(number=2)
    assert processes.worker("--burst", "--threads=1").finish() == 0

    assert list(Row.objects.values_list("number", flat=True)) == [2]


@pytest.mark.db("postgresql")
def test_a_pool_smaller_than_the_threads_starves_nobody(processes, points, tmp_path):
    pytest.importorskip("psycopg")  # Django has no pool for psycopg2.
    (tmp_path / "pooled.py").write_text(
        "from tests.settings import *\n"
        "DATABASES['default']['OPTIONS'] = {'pool': {'min_size': 1, 'max_size': 1, 'timeout': 2}}"
    )
    queued = jobs.record.enqueue_many({"number": n} for n in range(20))
    environment = {"DJANGO_SETTINGS_MODULE": "pooled", "PYTHONPATH": str(tmp_path)}
    assert processes.worker("--burst", processes=2, env=environment).finish() == 0

    assert all(statuses(job) == ["COMPLETED"] for job in queued)


@pytest.mark.db("postgresql", "mysql")
def test_a_skewed_clock_neither_expires_a_lease_nor_hurries_a_job(processes, points):
    points.order("healthy", "hold")
    healthy = jobs.visit.enqueue(directory=points.directory, point="healthy")
    processes.worker("--threads=1")
    points.reached("healthy")
    delayed = jobs.record.using(run_after=1800).enqueue(number=1)
    due = jobs.record.enqueue(number=2)
    skewed = processes.python(
        "-c",
        "import datetime, django; django.setup(); from django.utils import timezone\n"
        "timezone.now = lambda real=timezone.now: real() + datetime.timedelta(hours=1)\n"
        "from django.core.management import call_command\n"
        "call_command('batch', 'worker', '--burst')",
    )

    assert skewed.finish() == 0
    assert [statuses(job) for job in (healthy, delayed, due)] == [
        ["RUNNING"],
        ["QUEUED"],
        ["COMPLETED"],
    ]


@pytest.mark.once
def test_ctrl_c_stops_a_run_cleanly_and_the_same_command_resumes(processes, points):
    points.order("chunk-30", "SIGINT")
    command = ("run", "load", f"directory={points.directory}")
    stopped = processes.batch(*command)
    assert stopped.finish() == 1
    assert "The same command resumes it" in stopped.output
    assert Row.objects.count() == 40

    assert processes.batch(*command).finish() == 0
    assert Row.objects.count() == 200
    assert [e.status for e in JobExecution.objects.order_by("pk")] == ["STOPPED", "COMPLETED"]


@pytest.mark.once
def test_retention_prunes_without_a_command(processes):
    old = jobs.record.enqueue(number=1)
    Job.objects.update(status="COMPLETED", completion_time="2020-01-01T00:00Z")
    new = jobs.record.enqueue(number=2)
    processes.worker("--burst", RETENTION="P30D").finish()

    assert list(Job.objects.values_list("pk", flat=True)) == [new.pk] != [old.pk]
