"""The upgrade from 0.1 holds up nobody for long, and can be run again after an interruption."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import OperationalError, connections

from batchmeta.management.schema import initialize
from tests.schema.test_printed import printed
from tests.support.processes import wait_until

pytestmark = [pytest.mark.db, pytest.mark.django_db(transaction=True)]

ENQUEUE = """
    INSERT INTO batch_jobs (job_id, root_job_id, attempt_number, type, payload, secrets, queue,
        priority, status, gate, fencing_token, failures, recoveries, if_active, partition,
        error_type, error)
    VALUES (gen_random_uuid(), gen_random_uuid(), 1, 'record', '{}', '{}', 'default', 0, 'QUEUED',
        'OPEN', 0, 0, 0, 'wait', '', '', '')
"""
WAITING = """
    SELECT pid FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '{}%'
"""
# What a long chunk has done, and the statement that then has to wait for it.
CHUNKS = {
    "enqueued a job": (ENQUEUE, 'ALTER TABLE "batch_jobs"'),
    "read its skips": ("SELECT * FROM batch_skipped_items", 'ALTER TABLE "batch_skipped_items"'),
    "took a snapshot": (
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1",
        "CREATE INDEX",
    ),
}


@pytest.fixture
def released(scratch, settings):
    """The tables of 0.1, where a worker that starts would upgrade them."""
    settings.BATCHMETA |= {"INITIALIZE_SCHEMA": "always"}
    scratch.migrate(to="0001_initial")
    return scratch


def upgrade():
    try:
        initialize()
    finally:
        connections.close_all()


def hold(connection, statements):
    connection.set_autocommit(False)
    for statement in statements.split("; "):
        connection.cursor().execute(statement)


@pytest.mark.db("postgresql")
@pytest.mark.slow
def test_jobs_are_enqueued_while_it_waits_for_long_chunks(released, caplog):
    # If the upgrade kept a lock, or its place in the line for one, an enqueue would never return.
    released.sql("SET statement_timeout = '30s'")
    chunks = {name: released.connection.copy() for name in CHUNKS}
    with ThreadPoolExecutor() as pool:
        try:
            for name, (done, _) in CHUNKS.items():
                hold(chunks[name], done)
            upgraded = pool.submit(upgrade)
            for name, (_, statement) in CHUNKS.items():
                wait_until(lambda statement=statement: released.sql(WAITING.format(statement)))
                released.sql(ENQUEUE)
                assert not upgraded.done()
                chunks[name].rollback()
        finally:
            for chunk in chunks.values():
                chunk.close()
        upgraded.result()
    assert released.sql("SELECT count(*) FROM batch_jobs WHERE concurrency = 1") == [(3,)]
    assert "Waiting for the transactions that use batch_jobs to end." in caplog.text


@pytest.mark.db("postgresql")
@pytest.mark.slow
def test_an_index_whose_build_was_cut_off_is_built_again(released):
    invalid = "SELECT indexrelid::regclass::text FROM pg_index WHERE NOT indisvalid"
    with ThreadPoolExecutor() as pool, closing(released.connection.copy()) as chunk:
        done, statement = CHUNKS["took a snapshot"]
        hold(chunk, done)
        upgraded = pool.submit(upgrade)
        [(pid,)] = wait_until(lambda: released.sql(WAITING.format(statement)))
        released.sql(f"SELECT pg_terminate_backend({pid})")
        with pytest.raises(OperationalError):
            upgraded.result()
    [(index,)] = released.sql(invalid)

    released.migrate()
    assert released.sql(invalid) == []
    assert index in released.constraints("batch_schedules")


@pytest.mark.slow
@pytest.mark.once
def test_it_goes_on_wherever_it_was_interrupted(released):
    places = ["rate_key", "key_gate", r"DROP INDEX .*key_line", "job_children"]
    places += ["is_missed", "jobs_debounce", r"DROP INDEX .*jobs_delayed", "job_waits"]

    def interrupt(execute, sql, *arguments):
        if places and re.match(rf"(?=ALTER|CREATE|DROP).*{places[0]}", sql):
            del places[0]
            raise KeyboardInterrupt
        return execute(sql, *arguments)

    while places:
        with released.connection.execute_wrapper(interrupt), pytest.raises(KeyboardInterrupt):
            released.migrate()
    released.migrate()
    resumed = released.shape()

    released.sql(printed("--drop") + "DROP TABLE django_migrations;" + printed())
    assert resumed == released.shape()
