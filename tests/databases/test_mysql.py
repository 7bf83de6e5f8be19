"""Where MariaDB and MySQL differ from the others."""

from contextlib import suppress

import pytest
from django.core import checks
from django.db import DatabaseError, connection, transaction

from batchmeta import Skip, batch_job
from batchmeta.databases import dialect
from batchmeta.definitions.statuses import Gate
from batchmeta.models import Job
from batchmeta.queue.poll import poll
from tests.support.processes import wait_until
from tests.support.queue import claim, elsewhere, someone_is_blocked
from tests.testapp.jobs import record, write
from tests.testapp.models import Row, Strict

pytestmark = [pytest.mark.db("mysql"), pytest.mark.django_db(transaction=True)]


def sql(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchall()


def lose_a_deadlock(start):
    """Catch the error, from a cursor, so that Django does not notice it."""

    @transaction.atomic
    def rival():
        # The server keeps the transaction that has written more.
        Strict.objects.bulk_create(Strict(number=n) for n in range(100, 200))
        for number in (2, 1):
            Strict.objects.filter(number=number).update(amount=1)

    Strict.objects.filter(number=1).update(amount=2)
    winner = start(rival)
    wait_until(someone_is_blocked)
    with suppress(DatabaseError):
        sql("UPDATE testapp_strict SET amount = 2 WHERE number = 2")
    winner.result()


@pytest.mark.parametrize("skip", [None, Skip(Exception)])
def test_a_swallowed_deadlock_commits_no_checkpoint_without_its_chunk(skip):
    Strict.objects.bulk_create(Strict(number=n) for n in (1, 2))

    def writer(numbers):
        write(numbers)
        if numbers == [2, 3] and Strict.objects.count() == 2:
            with elsewhere() as start:
                lose_a_deadlock(start)

    @batch_job
    def load(run):
        run.chunks("load", reader=range(6), writer=writer, chunk_size=2, skip=skip)

    [step] = load.run().steps
    assert (step.status, step.write_count, Row.objects.count()) == ("FAILED", 2, 2)
    assert load.run().status == "COMPLETED"
    assert sorted(Row.objects.values_list("number", flat=True)) == [*range(6)]


@pytest.mark.parametrize("owner", [None, "someone:1"])
@pytest.mark.parametrize("divisor", [1, 0], ids=["commit", "rollback"])
def test_a_transaction_leaves_the_session_as_it_was(owner, divisor):
    state = "SELECT @@wait_timeout, @@innodb_lock_wait_timeout, IS_USED_LOCK('batchmeta:someone:1')"
    before = sql(state)
    with suppress(ZeroDivisionError), dialect().transaction(owner):
        inside = sql(state)
        1 / divisor
    assert inside != before == sql(state)


def rows_read():
    counters = sql("SHOW SESSION STATUS LIKE 'Handler_read%'")
    return sum(int(value) for _, value in counters)


def test_a_claim_reads_neither_history_nor_the_backlog():
    record.enqueue_many([{"number": 1}] * 1500)
    ids = list(Job.objects.order_by("pk").values_list("pk", flat=True))
    Job.objects.filter(pk__in=ids[:500]).update(status="COMPLETED")
    Job.objects.filter(pk__in=ids[500:1000]).update(gate=Gate.BLOCKED)
    sql("ANALYZE TABLE batch_jobs")

    before = rows_read()
    assert poll().ready_queues == {"default"}
    assert [job.pk for job in claim(3)] == ids[1000:1003]
    assert rows_read() - before < 200


def test_a_time_zone_that_the_server_lacks_is_reported(settings):
    def errors():
        return checks.run_checks(tags=["batchmeta"], databases=["default"])

    assert errors() == []
    settings.BATCHMETA = {"HISTORY_TIME_ZONE": "Africa/Lagos"}
    [error] = errors()
    assert (error.id, "Africa/Lagos" in error.msg) == ("batchmeta.E007", True)
