"""A failure is reported as what it is."""

from contextlib import suppress

import psutil
import pytest
from django.db import DatabaseError, connection

from batchmeta.databases.transactions import Transactions
from batchmeta.models import JobExecution, SkippedItem, StepExecution
from tests.support.processes import wait_until
from tests.support.queue import cut_other_connections, finished, statuses
from tests.testapp.jobs import record, visit
from tests.testapp.models import Row
from tests.worker import jobs

pytestmark = pytest.mark.usefixtures("site")


@pytest.mark.once
@pytest.mark.parametrize(("business", "calls"), [(["default"], 2), (["default", "down"], 0)])
def test_another_database_being_down_is_the_jobs_own_error(processes, tmp_path, business, calls):
    plain, batch = jobs.needs_other.enqueue(), jobs.survives_other.enqueue()
    environment = {"EMPTY_DIRECTORY": str(tmp_path)}
    assert processes.worker("--burst", env=environment, BUSINESS_DATABASES=business).finish() == 0

    assert statuses(plain) == ["FAILED", "RETRY_PENDING"]
    assert (plain.current().not_before - plain.queued_at).total_seconds() > 200
    assert statuses(batch) == ["COMPLETED"]
    assert JobExecution.objects.get().exit_code == f"OperationalError after {calls} calls"
    assert StepExecution.objects.get().status == "FAILED"
    assert not SkippedItem.objects.exists()


@pytest.mark.parametrize(
    ("definition", "status"),
    [
        (jobs.fails_after_commit, "COMPLETED"),
        pytest.param(jobs.step_fails_after_commit, "FAILED", marks=pytest.mark.once),
    ],
)
def test_a_callback_that_raises_is_logged_and_holds_up_no_other(processes, definition, status):
    job = definition.enqueue()
    worker = processes.worker("--burst")
    assert worker.finish() == 0

    assert statuses(job) == [status]
    tags = Row.objects.order_by("pk").values_list("tag", flat=True)
    assert list(tags) == ["work", "later callback", "finished"]
    assert "on_commit() callback failed" in worker.output
    assert "ZeroDivisionError" in worker.output


@pytest.mark.db("postgresql")
@pytest.mark.parametrize(("method", "supervised"), [("fork", 0), ("spawn", 1)])
@pytest.mark.slow
def test_a_job_can_use_process_pools(processes, method, supervised):
    job = jobs.uses_pools.enqueue(method=method)
    assert processes.worker("--burst", processes=supervised).finish() == 0
    assert (statuses(job), job.current().result) == (["COMPLETED"], [0, 1])


@pytest.mark.once
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_does_not_outlive_its_worker(processes, points, method):
    def has_ended():
        with suppress(psutil.NoSuchProcess):
            return in_pool.status() == psutil.STATUS_ZOMBIE
        return True

    points.order("pool", "hold")
    jobs.waits_in_a_pool.enqueue(method=method, directory=points.directory)
    worker = processes.worker()
    in_pool = psutil.Process(points.reached("pool"))
    worker.kill()
    worker.finish()
    wait_until(has_ended)


@pytest.mark.db("postgresql")
def test_after_a_failover_no_thread_stays_with_the_demoted_server(processes, points):
    """Sessions that begin while the database is read-only stay so, as on a demoted server."""
    points.order("held", "hold")
    held = visit.enqueue(directory=points.directory, point="held")
    worker = processes.worker("--threads=1", MAX_RECOVERIES=1)
    points.reached("held")
    alter = f"ALTER DATABASE {connection.settings_dict['NAME']}"
    jobs.sql(f"{alter} SET default_transaction_read_only = on")
    try:
        cut_other_connections()
        points.release("held")
        wait_until(lambda: "read-only transaction" in worker.output)
    finally:
        jobs.sql(f"{alter} RESET default_transaction_read_only")

    later = record.enqueue_many({"number": n} for n in range(3))
    assert finished(held).status == "COMPLETED"
    assert [(finished(job).status, job.current().failures) for job in later] == [
        ("COMPLETED", 0)
    ] * 3


@pytest.mark.db("mysql")
@pytest.mark.django_db
@pytest.mark.parametrize(
    ("number", "message", "is_outage"),
    [
        (1290, "The server is running with the --read-only option", True),
        (1290, "The server is running with the --super-read-only option", True),
        (1836, "Running in read-only mode", True),
        (1290, "The server is running with the --secure-file-priv option", False),
    ],
)
def test_a_read_only_mysql_is_an_outage(number, message, is_outage):
    with pytest.raises(DatabaseError) as raised:
        jobs.sql(f"SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = {number}, MESSAGE_TEXT = '{message}'")
    assert Transactions().is_outage(raised.value) == is_outage
