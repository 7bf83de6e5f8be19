"""Real `manage.py` processes on the test database."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from django.db import connection

ROOT = Path(__file__).resolve().parents[2]


def wait_until(condition, timeout=45):
    """Return the condition's first true value."""
    give_up = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < give_up, "The condition never came true."
        time.sleep(0.02)
    return value


def database_url():
    name = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite":
        return f"sqlite:///{name}"
    return urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{name}").geturl()


class Process(subprocess.Popen):
    def __init__(self, arguments, log, environment):
        self.log = log
        with log.open("w") as output:
            super().__init__(
                [sys.executable, *map(str, arguments)],
                cwd=ROOT,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    @property
    def output(self):
        return self.log.read_text()

    def finish(self, timeout=90):
        """Wait for the exit, and return its status."""
        return self.wait(timeout)

    def signal_group(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.pid, number)


class Processes:
    """Starts processes, and kills those that are left when the test ends."""

    def __init__(self, directory):
        self.directory = directory
        self.started = []

    def python(self, *arguments, env=(), **batchmeta):
        """Keywords are BATCHMETA settings."""
        environment = {
            **os.environ,
            "DATABASE_URL": database_url(),
            "BATCHMETA": json.dumps(batchmeta),
            **dict(env),
        }
        log = self.directory / f"process-{len(self.started)}.log"
        self.started.append(Process(arguments, log, environment))
        return self.started[-1]

    def manage(self, *arguments, **options):
        return self.python("manage.py", *arguments, **options)

    def batch(self, *arguments, **options):
        # The checks import every URL, which takes a third of a process's start.
        return self.manage("batch", "--skip-checks", *arguments, **options)

    def worker(self, *arguments, processes=0, **options):
        return self.batch("worker", f"--processes={processes}", *arguments, **options)

    def close(self):
        for process in self.started:
            process.signal_group(signal.SIGKILL)
            process.wait()
            print(f"--- {' '.join(process.args[1:])}\n{process.output[-5000:]}")
