"""A throw-away PgBouncer in transaction mode, on loopback, in front of a throw-away PostgreSQL."""

import shutil
import socket
import subprocess

from tests.support.postgres import free_port
from tests.support.processes import wait_until

CONFIGURATION = """
[databases]
* = host=127.0.0.1 port={server_port} user=batchmeta

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
max_client_conn = 300
default_pool_size = 30
; The default keeps clients out for 15 s after the server has come back.
server_login_retry = 0.25
logfile = pgbouncer.log
"""


def program():
    """Its path, or None. Debian keeps it off an ordinary user's PATH."""
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


class PgBouncer:
    def __init__(self, server):
        self.server = server
        self.port = free_port()
        self.url = f"postgres://batchmeta@127.0.0.1:{self.port}/postgres"

    def __enter__(self):
        directory = self.server.directory
        text = CONFIGURATION.format(port=self.port, server_port=self.server.port)
        (directory / "pgbouncer.ini").write_text(text)
        self.process = subprocess.Popen(
            [program(), "--quiet", "pgbouncer.ini"], user=self.server.user, cwd=directory
        )
        wait_until(self._listens)
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()

    def _listens(self):
        assert self.process.poll() is None, "PgBouncer did not start."
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
