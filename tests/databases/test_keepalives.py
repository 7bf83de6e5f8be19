"""The timeouts that a worker gives its connections. `make fleet` shows what they do."""

import os
import socket

import pytest
from django.core.management import call_command
from django.db import connection

from batchmeta import job
from batchmeta.databases import network_timeouts
from tests.databases.test_options import connect_with, sql  # noqa: F401
from tests.support import pgbouncer, postgres

pytestmark = [
    pytest.mark.db("postgresql"),
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(not hasattr(socket, "TCP_USER_TIMEOUT"), reason="Needs Linux."),
]


def timeouts():
    """The connect timeout, and what the sockets at both ends really have."""
    names = ("keepalives_idle", "keepalives_interval", "keepalives_count", "user_timeout")
    server = [sql(f"SELECT setting::int FROM pg_settings WHERE name = 'tcp_{n}'") for n in names]
    driver = connection.connection
    with socket.socket(fileno=os.dup(driver.fileno())) as link:
        options = ("KEEPIDLE", "KEEPINTVL", "KEEPCNT", "USER_TIMEOUT")
        client = [link.getsockopt(socket.SOL_TCP, getattr(socket, f"TCP_{o}")) for o in options]
    return [connection.get_connection_params().get("connect_timeout"), client, server]


def test_a_workers_connections_have_them_and_the_sites_do_not(connect_with):
    connect_with()
    before = timeouts()
    queued = job(timeouts).enqueue()
    call_command("batch", "worker", "--burst")
    queued.refresh_from_db()
    assert queued.result == [5, [2, 2, 4, 10_000], [6, 6, 4, 30_000]]
    connection.close()
    assert timeouts() == before


def test_what_the_site_has_set_stays(connect_with):
    server = "-c tcp_keepalives_count=9"
    connect_with(connect_timeout=20, keepalives_idle="60", options=server)
    with network_timeouts():
        assert timeouts() == [20, [60, 2, 4, 68_000], [6, 6, 9, 60_000]]


def test_the_environments_connect_timeout_stays(connect_with, monkeypatch):
    monkeypatch.setenv("PGCONNECT_TIMEOUT", "20")
    connect_with()
    with network_timeouts():
        assert timeouts()[0] is None


def test_a_service_file_is_not_overridden(connect_with, monkeypatch, tmp_path):
    (services := tmp_path / "services").write_text("[shop]\nkeepalives_idle=77\n")
    monkeypatch.setenv("PGSERVICEFILE", str(services))
    connect_with(service="shop")
    with network_timeouts():
        assert timeouts()[1][0] == 77


@pytest.mark.slow
@pytest.mark.skipif(not pgbouncer.program(), reason="Needs PgBouncer.")
def test_a_poolers_sessions_are_left_alone(connect_with, monkeypatch):
    with postgres.Postgres() as server, pgbouncer.PgBouncer(server) as pooler:
        connect_with("batchmeta")
        with monkeypatch.context() as patch, network_timeouts():
            patch.setitem(connection.settings_dict, "PORT", pooler.port)
            patch.setitem(connection.settings_dict, "NAME", "postgres")
            _, client, session = timeouts()
            connection.close()
    assert (client[-1], session[-1]) == (10_000, 0)
