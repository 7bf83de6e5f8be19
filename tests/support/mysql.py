"""A throw-away MariaDB or MySQL on loopback, from the installed binaries.

`python -m tests.support.mysql mariadb|mysql COMMAND…` runs a command with DATABASE_URL on one.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.postgres import free_port
from tests.support.processes import ROOT, wait_until

ZONES = ["UTC", "America/Chicago", "America/New_York", "Asia/Tokyo", "Europe/Paris"]
# Not root: batchmeta must get by with rights over its own databases.
SETUP = """
    CREATE DATABASE batchmeta;
    CREATE USER batchmeta@'127.0.0.1';
    GRANT ALL ON batchmeta.* TO batchmeta@'127.0.0.1';
    GRANT ALL ON `test%`.* TO batchmeta@'127.0.0.1';
    USE mysql;
"""
OPTIONS = [
    "--bind-address=127.0.0.1",
    "--skip-name-resolve",
    "--skip-log-bin",
    "--performance-schema=OFF",
    "--max-connections=300",
    "--character-set-server=utf8mb4",
    # A zone of its own shows any use of the session's clock.
    "--default-time-zone=+05:00",
]
NOT_DURABLE = [
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-flush-method=nosync",
    "--innodb-doublewrite=0",
    "--innodb-file-per-table=0",
]


class Server:
    def __init__(self, durable=False, inside=None):
        self.inside = inside
        self.port = free_port()
        self.url = f"mysql://batchmeta@127.0.0.1:{self.port}/batchmeta"
        self.tuning = [] if durable else NOT_DURABLE

    def __enter__(self):
        self.directory = Path(tempfile.mkdtemp(prefix="batchmeta-mysql-", dir=self.inside))
        # A server that starts deletes the temporary tables in its tmpdir, even another server's.
        (self.directory / "tmp").mkdir()
        paths = [f"--datadir={self.directory}/data", f"--tmpdir={self.directory}/tmp"]
        self.basics = ["--no-defaults", *paths, *self.tuning]
        if os.geteuid() == 0:
            self.basics.append("--user=root")
        installed = subprocess.run(self.install(), capture_output=True, text=True)
        if installed.returncode:
            shutil.rmtree(self.directory)
            raise RuntimeError(f"{installed.args[0]} failed:\n{installed.stdout}{installed.stderr}")
        setup = self.directory / "setup.sql"
        setup.write_text(SETUP + self.grants + "".join(map(_zone_sql, ZONES)))
        self.start(f"--init-file={setup}")
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.directory)

    def start(self, *options):
        log = self.directory / "server.log"
        address = [f"--port={self.port}", f"--socket={self.directory}/socket"]
        command = [self.program(), *self.basics, *address, *OPTIONS, *self.options, *options]
        with log.open("w") as output:
            self.process = subprocess.Popen(command, stdout=output, stderr=output)
        wait_until(lambda: self.process.poll() is not None or self._greets(), timeout=120)
        assert self.process.poll() is None, log.read_text()

    def stop(self):
        self.process.kill()
        self.process.wait()

    def _greets(self):
        try:
            with socket.create_connection(("127.0.0.1", self.port), timeout=5) as client:
                return client.recv(1)
        except OSError:
            return False


class MariaDB(Server):
    options = ()
    grants = ""

    @staticmethod
    def program():
        return shutil.which("mariadbd", path=f"{os.environ['PATH']}:/usr/sbin")

    def install(self):
        return ["mariadb-install-db", *self.basics, "--skip-test-db"]


class MySQL(Server):
    options = ("--mysqlx=OFF", "--tls-version=")
    # For the test that turns sql_require_primary_key on.
    grants = "GRANT SESSION_VARIABLES_ADMIN ON *.* TO batchmeta@'127.0.0.1';\n"

    @staticmethod
    def program():
        """Debian's `mysqld` is MariaDB, so MySQL has a prefix of its own."""
        return shutil.which(Path(os.environ.get("MYSQL_PREFIX", ROOT / ".mysql"), "bin/mysqld"))

    def install(self):
        return [self.program(), *self.basics, "--initialize-insecure"]


def _zone_sql(zone):
    """The inserts alone, which both servers understand."""
    tool = ["mariadb-tzinfo-to-sql", f"/usr/share/zoneinfo/{zone}", zone]
    script = subprocess.check_output(tool, text=True)
    return script[script.index("INSERT INTO time_zone ") : script.index("UNLOCK TABLES")]


if __name__ == "__main__":
    with {"mariadb": MariaDB, "mysql": MySQL}[sys.argv[1]]() as server:
        sys.exit(subprocess.call(sys.argv[2:], env={**os.environ, "DATABASE_URL": server.url}))
