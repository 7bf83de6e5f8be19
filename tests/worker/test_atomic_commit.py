"""An atomic job's completion and commit share a round trip. The fence holds all the same."""

import pytest
from django.db import connection, transaction

from batchmeta import job
from batchmeta.models import Job
from tests.support.queue import claim, elsewhere, run
from tests.testapp.jobs import write
from tests.testapp.models import Row, Strict

pytestmark = [pytest.mark.db("postgresql"), pytest.mark.django_db(transaction=True)]


def run_atomically(function):
    job(atomic=True, name="atomic")(function).enqueue()
    return run(*claim())


def test_the_work_the_result_and_the_callbacks_come_together():
    result, seen = {"é": ["100% {x} '; COMMIT; -- \\", None]}, []

    def work():
        write([1])
        transaction.on_commit(lambda: seen.append(Job.objects.get().status))
        return result

    done = run_atomically(work)
    assert (done.status, done.result, Row.objects.count()) == ("COMPLETED", result, 1)
    assert (seen, connection.in_atomic_block) == (["COMPLETED"], False)


def test_nothing_commits_once_the_claim_is_lost():
    seen = []

    def work():
        write([1])
        transaction.on_commit(lambda: seen.append("committed"))
        with elsewhere() as start:
            start(Job.objects.update, fencing_token=7).result()

    assert (run_atomically(work).status, Row.objects.count(), seen) == ("RUNNING", 0, [])


def test_a_constraint_that_fails_at_the_commit_fails_the_job():
    def work():
        write([1])
        Strict.objects.create(number=1, parent_id=404)

    failed = run_atomically(work)
    assert (failed.status, Row.objects.count()) == ("FAILED", 0)
    assert failed.error_type == "django.db.utils.IntegrityError"


def test_a_connection_that_is_lost_before_the_commit_costs_no_attempt():
    def end(pid):
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_terminate_backend(%s, 5000)", [pid])

    def work():
        write([1])
        with elsewhere() as start:
            start(end, connection.connection.info.backend_pid).result()

    assert (run_atomically(work).status, Row.objects.count()) == ("INTERRUPTED", 0)
