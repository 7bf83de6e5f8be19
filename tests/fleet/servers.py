"""PostgreSQL, its standby, PgBouncer and an S3 server, each started on a host."""

import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg

from tests.fleet.network import ADDRESSES, SWITCH
from tests.support import pgbouncer, postgres

USER = "nobody"
# PgBouncer cannot choose among servers, so it has an address that moves. Its own timeouts are the
# site's to set: these are what docs/reference/databases.md asks for, at a lease of 5 s.
POOLER = f"""
tcp_keepalive = 1
tcp_keepidle = 1
tcp_keepintvl = 1
tcp_keepcnt = 4
tcp_user_timeout = 5000
server_connect_timeout = 3
listen_addr = {ADDRESSES["pooler"]}
"""


class Postgres:
    def __init__(self, host):
        self.host = host
        self.url = f"postgres://batchmeta@{host.address}/postgres"
        self.directory = _directory()

    def create(self, *settings):
        self._run("initdb", "-U", "batchmeta", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        with (self.directory / "pg_hba.conf").open("a") as rules:
            for database in ("all", "replication"):
                print(f"host {database} all {SWITCH}/24 trust", file=rules)
        with (self.directory / "postgresql.conf").open("a") as configuration:
            common = ("listen_addresses = '*'", "unix_socket_directories = ''")
            print(*common, *settings, sep="\n", file=configuration)
        self._start()

    def follow(self, primary):
        """Become a standby without which the primary confirms no commit."""
        source = f"host={primary.host.address} user=batchmeta application_name=standby"
        self._run("pg_basebackup", "-d", source, "--checkpoint=fast", "--no-sync", "-R")
        self._start()
        primary.value("ALTER SYSTEM SET synchronous_standby_names = 'standby'")
        primary.value("SELECT pg_reload_conf()")
        state = "SELECT bool_or(sync_state = 'sync') FROM pg_stat_replication"
        self.host.wait_until(lambda: primary.value(state))

    def value(self, sql):
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchone()[0] if cursor.description else None

    def _start(self):
        def answers():
            with suppress(psycopg.OperationalError):
                return self.value("SELECT true")

        program = postgres.binaries() / "postgres"
        self.host.start(program, "-D", self.directory, user=USER, cwd=self.directory)
        self.host.wait_until(answers)

    def _run(self, program, *arguments):
        command = [postgres.binaries() / program, "-D", self.directory, *arguments]
        subprocess.run(command, user=USER, cwd="/", check=True, stdout=subprocess.DEVNULL)


def start_pooler(host):
    directory = _directory()
    text = pgbouncer.CONFIGURATION.format(port=5432, server_port=5432)
    text = text.replace("host=127.0.0.1", f"host={ADDRESSES['floating']}") + POOLER
    (directory / "pgbouncer.ini").write_text(text)
    host.start(pgbouncer.program(), "pgbouncer.ini", user=USER, cwd=directory)


def start_storage(host):
    host.start(sys.executable, "-m", "moto.server", "-H", host.address, "-p", "80")


def _directory():
    directory = Path(tempfile.mkdtemp())
    shutil.chown(directory, USER)
    return directory
