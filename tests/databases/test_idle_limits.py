"""Slow jobs on a server that limits how long a session may be idle, or a statement may take."""

import time

import pytest
from django.core.management import call_command
from django.db import connection, transaction
from django.db.backends.signals import connection_created

from batchmeta import batch_job, job
from batchmeta.databases import dialect
from batchmeta.models import Job
from tests.databases.test_options import sql
from tests.support.queue import claim, run, statuses
from tests.testapp.jobs import write
from tests.testapp.models import Row

pytestmark = [pytest.mark.db("postgresql", "mysql"), pytest.mark.django_db(transaction=True)]


@pytest.fixture
def limit():
    """Give a function that has every new session start with these settings."""
    statements = []

    def on_connect(connection, **kwargs):
        with connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)

    def set_limits(seconds, *names):
        value = f"'{seconds}s'" if connection.vendor == "postgresql" else seconds
        statements.extend(f"SET SESSION {name} = {value}" for name in names)
        connection.close()

    connection_created.connect(on_connect)
    yield set_limits
    connection_created.disconnect(on_connect)
    connection.close()
    if getattr(connection, "pool", None):
        connection.close_pool()  # Its connections would keep the limits for later tests.


@pytest.fixture
def dawdle(limit):
    """Limit idle sessions and transactions. Give a function that writes before and after a wait."""
    if connection.vendor == "postgresql":
        seconds, names = 0.3, ["idle_in_transaction_session_timeout"]
        names += ["transaction_timeout"] * (connection.pg_version >= 170000)
    else:
        seconds, names = 1, ["wait_timeout"]
        names += ["idle_transaction_timeout"] * connection.mysql_is_mariadb
    limit(seconds, *names)

    def dawdle(*_):
        write([1], "before")
        time.sleep(seconds + 0.2)
        write([2], "after")

    return dawdle


@pytest.mark.parametrize(
    "define",
    [
        lambda work: job(name="slow", atomic=True)(lambda: work()),
        lambda work: batch_job(name="slow")(lambda run: run.step("it", work)),
        lambda work: batch_job(name="slow")(lambda run: run.chunks("it", reader=[1], writer=work)),
    ],
    ids=["atomic", "step", "chunk"],
)
def test_a_transaction_under_a_lease_may_take_its_time(dawdle, define):
    queued = define(dawdle).enqueue()
    run(*claim())
    assert (statuses(queued), Row.objects.count()) == (["COMPLETED"], 2)


def test_a_job_may_leave_its_workers_connection_idle(dawdle, limit):
    queued = job(name="slow")(lambda: dawdle()).enqueue()
    if connection.vendor == "postgresql":
        limit(0.3, "idle_session_timeout")
    call_command("batch", "worker", "--burst", "--threads=1")
    connection.close()
    assert (statuses(queued), Row.objects.count()) == (["COMPLETED"], 2)


@pytest.mark.parametrize("depth", [1, 2])
@pytest.mark.parametrize("kind", ["plain", "step"])
def test_a_transaction_of_the_jobs_own_is_not_run_again(dawdle, kind, depth):
    for _ in range(depth):
        dawdle = transaction.atomic(dawdle)
    if kind == "plain":
        queued = job(name="slow")(lambda: dawdle()).enqueue()
    else:
        queued = batch_job(name="slow")(lambda run: run.step("it", dawdle, atomic=False)).enqueue()
    call_command("batch", "worker", "--burst", "--threads=1")
    connection.close()
    if connection.Database.__name__ == "psycopg":
        assert statuses(queued) == ["FAILED"]
        assert "transaction timeout" in queued.current().reason
    else:
        assert statuses(queued) == ["COMPLETED"]


@pytest.mark.db("postgresql")
def test_a_pause_in_our_own_bookkeeping_is_not_the_jobs_failure(settings):
    @job
    def frozen():
        with dialect().transaction():
            time.sleep(1.2)
            Job.objects.count()

    settings.BATCHMETA = {"LEASE_SECONDS": 2}
    queued = frozen.enqueue()
    run(*claim())
    assert statuses(queued) == ["INTERRUPTED", "RETRY_PENDING"]


@pytest.mark.db("postgresql")
def test_a_slow_statement_fails_the_job_once(limit):
    queued = job(name="slow", atomic=True)(lambda: sql("SELECT pg_sleep(60)")).enqueue()
    limit(0.5, "statement_timeout")
    run(*claim())
    assert statuses(queued) == ["FAILED"]
    assert "statement timeout" in queued.current().reason
