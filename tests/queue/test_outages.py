"""A connection that dies under job code is an outage, whatever error comes of it."""

from contextlib import suppress

import pytest
from django.core.exceptions import ValidationError
from django.db import transaction

from batchmeta import Skip, batch_job, job
from batchmeta.models import Job, SkippedItem
from batchmeta.writers import ModelWriter
from tests.support.queue import claim, cut_other_connections, elsewhere, run, statuses
from tests.testapp.jobs import write
from tests.testapp.models import Row

pytestmark = [pytest.mark.db("postgresql", "mysql"), pytest.mark.django_db(transaction=True)]


def cut_this_connection():
    with elsewhere() as start:
        assert start(cut_other_connections).result()


def assert_goes_on(queued):
    assert "lost its database connection" in run(*claim()).error
    assert statuses(queued) == ["INTERRUPTED", "RETRY_PENDING"]
    assert not Row.objects.exists()
    assert not SkippedItem.objects.exists()


def test_before_a_rollback_to_a_savepoint_whose_failure_django_hides():
    def refuse_pairs(items):
        if len(items) == 2:
            cut_this_connection()
            raise ValidationError("One of these is bad.")

    @batch_job
    def narrows(run):
        writers = [ModelWriter(Row), refuse_pairs]
        run.chunks("load", reader=[{"number": 1}] * 2, writer=writers, skip=Skip(ValidationError))

    assert_goes_on(narrows.enqueue())


@pytest.mark.db("postgresql")
@pytest.mark.parametrize("command", ["_start_query", "commit"])
def test_in_begin_or_commit_where_a_pooler_confuses_the_driver(monkeypatch, command):
    psycopg = pytest.importorskip("psycopg")
    original = getattr(psycopg.Connection, command)

    def confused(driver):
        monkeypatch.setattr(psycopg.Connection, command, original)
        cut_this_connection()
        with suppress(psycopg.OperationalError):
            driver.pgconn.exec_(b"SELECT")
        raise psycopg.InternalError("received 2 results from command")

    @job(atomic=True)
    def writes():
        write([1])

    queued = writes.enqueue()
    (claimed,) = claim()
    monkeypatch.setattr(psycopg.Connection, command, confused)
    run(claimed)
    # The job's completion carries the COMMIT, so the driver's own comes after the work is in.
    is_in = command == "commit"
    assert statuses(queued) == (["COMPLETED"] if is_in else ["INTERRUPTED", "RETRY_PENDING"])
    assert Row.objects.count() == is_in


@pytest.mark.db("postgresql")
def test_in_a_transaction_of_the_jobs_own_whose_begin_gets_two_answers(monkeypatch):
    # Earlier versions take it for a lost connection, which other tests cover.
    psycopg = pytest.importorskip("psycopg", minversion="3.3")

    @job
    def writes():
        with monkeypatch.context() as pooler, transaction.atomic():
            dying = b"BEGIN; SELECT pg_terminate_backend(pg_backend_pid())"
            pooler.setattr(psycopg.Connection, "_get_tx_start_command", lambda driver: dying)
            write([1])

    queued = writes.enqueue()
    assert_goes_on(queued)
    assert "results from command" in Job.objects.get(pk=queued.pk).error


def test_behind_an_error_of_the_jobs_own():
    @job(atomic=True)
    def hides():
        cut_this_connection()
        try:
            write([1])
        except Exception:
            raise RuntimeError("Could not save.") from None

    assert_goes_on(hides.enqueue())


def test_a_job_keeps_its_key_through_it():
    @job(atomic=True, concurrency_key="k")
    def keyed():
        cut_this_connection()
        write([1])

    first, _ = keyed.enqueue(), keyed.enqueue()
    assert_goes_on(first)
    assert claim() == [first.current()]
