"""`replicas_within`, with a real standby."""

import logging
import threading
from contextlib import contextmanager

import psutil
import pytest
from django.db import connection, connections

from batchmeta import batch_job, operations, testing
from batchmeta.backfills import replicas_within
from batchmeta.exceptions import Unsupported
from batchmeta.models import JobExecution
from tests.support.postgres import Postgres, binaries
from tests.support.processes import wait_until

psycopg = pytest.importorskip("psycopg")

LIMIT = 0.05


def with_standby(test):
    unable = pytest.mark.skipif(not binaries(), reason="It needs PostgreSQL's server programs.")
    return pytest.mark.slow(pytest.mark.db("postgresql")(unable(test)))


class Pair:
    def __init__(self, primary, standby):
        self.primary, self.standby = primary, standby

    def on(self, server, sql):
        with psycopg.connect(server.url, autocommit=True) as session:
            cursor = session.execute(sql)
            return cursor.fetchone()[0] if cursor.description else None

    def write(self, *items):
        self.on(self.primary, "INSERT INTO written DEFAULT VALUES")

    def is_level(self):
        level = "SELECT bool_and(replay_lsn = pg_current_wal_flush_lsn()) FROM pg_stat_replication"
        return self.on(self.primary, level)

    @contextmanager
    def replay_paused(self):
        self.on(self.standby, "SELECT pg_wal_replay_pause()")
        state = "SELECT pg_get_wal_replay_pause_state()"
        wait_until(lambda: self.on(self.standby, state) == "paused")
        try:
            yield
        finally:
            self.on(self.standby, "SELECT pg_wal_replay_resume()")

    @contextmanager
    def frozen(self):
        receiver = psutil.Process(self.on(self.standby, "SELECT pid FROM pg_stat_wal_receiver"))
        receiver.suspend()
        try:
            yield
        finally:
            receiver.resume()


@pytest.fixture(scope="module")
def servers():
    with Postgres() as primary, Postgres(standby_of=primary) as standby:
        pair = Pair(primary, standby)
        pair.on(primary, "CREATE TABLE written (id serial); CREATE ROLE clerk LOGIN")
        yield pair


@pytest.fixture
def pair(servers, transactional_db, django_db_blocker, settings):
    """The servers, with the primary as a business database."""
    own = {"HOST": "127.0.0.1", "PORT": servers.primary.port, "NAME": "postgres", "OPTIONS": {}}
    connections.settings["primary"] = connection.settings_dict | own | {"USER": "batchmeta"}
    settings.BATCHMETA = {"BUSINESS_DATABASES": ["primary"]}
    wait_until(servers.is_level)
    with django_db_blocker.unblock():
        yield servers
    connections["primary"].close()
    del connections["primary"], connections.settings["primary"]


def is_pausing(throttle):
    return next(throttle.pauses(), None) is not None


@with_standby
@pytest.mark.parametrize("fault", ["replay_paused", "frozen"])
def test_it_pauses_until_the_standby_has_caught_up_with_an_idle_primary(pair, fault):
    throttle = replicas_within(seconds=LIMIT)
    # The server writes some log of its own now and then, which the standby needs a moment for.
    wait_until(lambda: not is_pausing(throttle))
    with getattr(pair, fault)():
        pair.write()
        wait_until(lambda: is_pausing(throttle))
        # One that has not watched the lag grow sees it too, between two of the standby's reports.
        wait_until(lambda: is_pausing(replicas_within(seconds=LIMIT)))
        assert not is_pausing(replicas_within(seconds=600))
    throttle()
    assert pair.on(pair.standby, "SELECT max(id) FROM written") == pair.on(
        pair.primary, "SELECT max(id) FROM written"
    )


@with_standby
def test_a_step_waits_and_can_be_stopped_meanwhile(pair, caplog):
    caplog.set_level(logging.INFO, "batchmeta")
    throttle, written = replicas_within(seconds=LIMIT), []

    @batch_job
    def fill(run):
        run.chunks("fill", reader=range(3), writer=written.extend, chunk_size=1, throttle=throttle)

    def stop():
        try:
            wait_until(lambda: "Pausing, since the replica" in caplog.text)
            operations.stop(JobExecution.objects.get().pk)
        finally:
            connections.close_all()

    with pair.replay_paused():
        pair.write()
        wait_until(lambda: is_pausing(throttle))
        caplog.clear()
        (stopper := threading.Thread(target=stop)).start()
        assert (fill.run().status, written) == ("STOPPED", [0])
        stopper.join()
    assert (fill.run().status, written) == ("COMPLETED", [0, 1, 2])


@with_standby
def test_a_role_that_may_not_see_the_lag_is_told_what_to_grant(pair):
    connections["primary"].settings_dict["USER"] = "clerk"
    with pytest.raises(Unsupported, match="may not see") as raised:
        replicas_within(seconds=5)()
    pair.on(pair.primary, str(raised.value).partition("run: ")[2])
    replicas_within(seconds=5)()


@pytest.mark.db
def test_with_no_standby_a_step_never_pauses(db, caplog):
    @batch_job
    def fill(run):
        run.chunks("fill", reader=range(3), writer=len, chunk_size=1, throttle=replicas_within(1))

    assert testing.run(fill).status == "COMPLETED"
    assert caplog.text.count("does not watch 'default'") == (connection.vendor == "mysql")


@pytest.mark.once
@pytest.mark.parametrize("seconds", [0, -1, float("nan"), "5"])
def test_a_limit_that_is_no_time(seconds):
    with pytest.raises(ValueError, match="seconds above 0"):
        replicas_within(seconds)
