"""Real `manage.py` processes on the test database."""

import json
import os
import signal
import time
from contextlib import chdir, suppress
from pathlib import Path
from urllib.parse import urlsplit

from django.db import connection

from tests.support import forked

ROOT = Path(__file__).resolve().parents[2]


def wait_until(condition, timeout=45, pause=0.02):
    """Return the condition's first true value."""
    give_up = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < give_up, "The condition never came true."
        time.sleep(pause)
    return value


def database_url():
    name = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite":
        return f"sqlite:///{name}"
    return urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{name}").geturl()


class Process(forked.context.Process):
    def __init__(self, arguments, log, environment):
        self.arguments, self.log = list(map(str, arguments)), log
        log.touch()
        super().__init__(target=forked.main, args=(self.arguments, log, environment))
        with chdir(ROOT):
            self.start()

    @property
    def output(self):
        # The process may be in the middle of writing a character.
        return self.log.read_text(errors="replace")

    def finish(self, timeout=90):
        """Wait for the exit, and return its status."""
        self.join(timeout)
        assert self.exitcode is not None, "The process goes on."
        return self.exitcode

    def send_signal(self, number):
        os.kill(self.pid, number)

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
            process.kill()  # It may not have its group yet.
            process.join()
            print(f"--- {' '.join(process.arguments)}\n{process.output[-5000:]}")
