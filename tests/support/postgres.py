"""A throw-away PostgreSQL on loopback, from the installed binaries.

`python -m tests.support.postgres COMMAND…` runs a command with DATABASE_URL pointing at one.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path


def binaries():
    """The directory that holds initdb, or None. Debian keeps it off the PATH."""
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    versions = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(versions, key=lambda path: float(path.parts[-3]), default=None)
    return newest and newest.parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    def __init__(self, durable=False, inside=None, standby_of=None):
        self.inside, self.standby_of = inside, standby_of
        self.port = free_port()
        self.url = f"postgres://batchmeta@127.0.0.1:{self.port}/postgres"
        self.options = f"-h 127.0.0.1 -p {self.port} -k '' -N 300" + ("" if durable else " -F")
        # initdb refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None

    def __enter__(self):
        self.directory = Path(tempfile.mkdtemp(prefix="batchmeta-postgres-", dir=self.inside))
        if self.user:
            shutil.chown(self.directory, self.user)
        if self.standby_of:
            self._run("pg_basebackup", "-d", self.standby_of.url, "-R", "-N", "-c", "fast")
        else:
            self._run("initdb", "-U", "batchmeta", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.directory)

    def start(self):
        self._run("pg_ctl", "start", "-w", "-l", "server.log", "-o", self.options)

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    def _run(self, program, *arguments):
        subprocess.run(
            [binaries() / program, "-D", self.directory / "data", *arguments],
            user=self.user,
            cwd=self.directory,
            check=True,
            stdout=subprocess.DEVNULL,
        )


if __name__ == "__main__":
    with Postgres() as server:
        sys.exit(subprocess.call(sys.argv[1:], env={**os.environ, "DATABASE_URL": server.url}))
