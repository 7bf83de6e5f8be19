"""Puts points where job code cannot, through Django, psycopg and Python. It is all test code."""

import os
import random
import socket
import sys
from dataclasses import replace
from functools import wraps

import time_machine
from django.db.backends.postgresql.psycopg_any import is_psycopg3
from django.db.backends.signals import connection_created

from batchmeta import signals
from batchmeta.databases.postgresql.dialect import PostgreSQL
from batchmeta.engine.chunks import feed, sizing
from batchmeta.models import StepExecution
from batchmeta.queue.wait_steps import StoredWaits
from batchmeta.repository.orm import OrmRepository
from tests.chaos import points
from tests.chaos.points import reach


def install():
    # So that a small input has chunks of several sizes, and of several pieces.
    sizing.FIRST_SIZE = feed.FIRST_SIZE = 5
    signals.before_step.connect(_as_a_step_starts)
    signals.before_chunk.connect(_before_a_chunk)
    connection_created.connect(_watch_statements)
    sys.addaudithook(_watch_files)
    _precede(StoredWaits, "take", lambda _: reach(points.IN_WAIT))
    if is_psycopg3:
        import psycopg.copy

        _precede(psycopg.Connection, "commit", _before_commit)
        _precede(PostgreSQL, "update_last", lambda it: _before_commit(it.connection.connection))
        _precede(psycopg.copy.LibpqWriter, "finish", _inside_copy)


def disable_fence():
    """Let a chunk commit whatever has become of its step's row, and end nobody's transaction."""
    save_step = OrmRepository.save_step

    def save_regardless(self, step, **rest):
        stored = StepExecution.objects.select_for_update().get(pk=step.id)
        return save_step(self, replace(step, version=stored.version), **rest)

    OrmRepository.save_step = save_regardless
    PostgreSQL.evict = lambda *_: None


def _as_a_step_starts(**_):
    reach(points.STEP_START)


def _before_a_chunk(**_):
    if false_time := reach(points.CLOCK):
        time_machine.travel(float(false_time)).start()
    reach(points.BEFORE_CHUNK)


def _watch_statements(connection, **_):
    if _after_statement not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _after_statement)


def _after_statement(execute, sql, params, many, context):
    result = execute(sql, params, many, context)
    connection = context["connection"]
    # By chance, or it would always be a transaction's first statement.
    if (
        connection.in_atomic_block
        and random.random() < 0.2
        and not _runs_job(connection.connection)
    ):
        reach(points.IN_BOOKKEEPING)
    return result


def _before_commit(driver):
    if not driver.info.transaction_status:
        return  # An atomic job has sent its COMMIT with its last statement.
    if runs_job := _runs_job(driver):
        reach(points.BEFORE_COMMIT)
    if reach(points.WORK_REPLY if runs_job else points.BOOKKEEPING_REPLY):
        # COMMIT still goes out, and the answer cannot come back.
        with socket.socket(fileno=os.dup(driver.fileno())) as link:
            link.shutdown(socket.SHUT_RD)


def _inside_copy(writer):
    writer.connection.pgconn.flush()
    reach(points.IN_COPY)


def _watch_files(event, arguments):
    if event in ("os.rename", "os.link") and str(arguments[0]).endswith(
        (".new", ".part", ".ready")
    ):
        reach(points.IN_FILES)


def _runs_job(driver):
    return (driver.info.parameter_status("application_name") or "").startswith("batchmeta:")


def _precede(owner, name, hook):
    original = getattr(owner, name)

    @wraps(original)
    def hooked(self, *arguments, **options):
        hook(self)
        return original(self, *arguments, **options)

    setattr(owner, name, hooked)
