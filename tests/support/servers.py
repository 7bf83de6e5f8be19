"""Programs that serve on loopback for as long as a test needs them."""

import os
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress

from tests.support.processes import wait_until


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(port, *command, **options):
    """Run a program until the block ends, which begins once the port is open."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*map(str, command)], process_group=0, **quiet | options) as process:
        try:
            wait_until(lambda: listens(port) or process.poll() is not None)
            assert process.poll() is None, f"{command[0]} has ended."
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
