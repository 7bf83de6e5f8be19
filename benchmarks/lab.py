"""Gives each measurement a new database, and runs processes on it."""

import json
import os
import statistics
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import count

import psutil
import psycopg

from benchmarks.contenders import BATCHMETA, RELEASE_COMMIT, ROOT

BATCH = [sys.executable, "manage.py", "batch"]
PATIENCE_SECONDS = 1800


class Invalid(Exception):
    """The work that was timed was not done, so the figure means nothing."""


def check(what, found, expected):
    if found != expected:
        raise Invalid(f"{what}: found {found}, expected {expected}.")


class Lab:
    def __init__(self, server, scratch, rounds, scale):
        self.server = server
        self.scratch = scratch
        self.rounds = rounds
        self.scale = scale
        self._templates = {}
        self._installing = threading.Lock()
        self._numbers = count()
        self._kept = ExitStack()

    def scaled(self, size):
        return max(1, round(size * self.scale))

    def medians(self, trials):
        """Run the trials in turn, round after round. Each returns a dict of figures."""
        figures = {name: defaultdict(list) for name in trials}
        for number in range(1, self.rounds + 1):
            for name, trial in trials.items():
                found = trial()
                shown = ", ".join(f"{key} {value:,.2f}" for key, value in found.items())
                print(f"Round {number}, {name}: {shown}", file=sys.stderr)
                for key, value in found.items():
                    figures[name][key].append(value)
        return {
            name: {key: statistics.median(values) for key, values in found.items()}
            for name, found in figures.items()
        }

    @contextmanager
    def database(self, contender=BATCHMETA, **environment):
        with self._installing:
            if contender not in self._templates:
                template = self._create(contender, "template0", environment)
                template.call("install")
                self._templates[contender] = template.name
        database = self._create(contender, self._templates[contender], environment)
        try:
            with database.connect() as database.connection:
                yield database
        finally:
            self._execute(f"DROP DATABASE {database.name} WITH (FORCE)")

    @cached_property
    def seeded(self):
        """A busy site's month: a million jobs. Sections share it, as it takes long to fill."""
        database = self._kept.enter_context(self.database())
        database.call("seed", self.scaled(1_000_000), 20 * self.scaled(5000), driver="queries")
        database.execute("CHECKPOINT")
        return database

    @cached_property
    def released(self):
        """The tree of the last release, from git."""
        (root := self.scratch / "released").mkdir()
        archive = subprocess.check_output(["git", "archive", RELEASE_COMMIT], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=root, check=True)
        return root

    def close(self):
        self._kept.close()

    def server_log(self):
        """Open the server's log at its present end."""
        log = (self.server.directory / "server.log").open()
        log.seek(0, os.SEEK_END)
        return log

    def _create(self, contender, template, environment):
        name = f"{contender.driver}_{next(self._numbers)}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return Database(self, contender, name, environment)

    def _execute(self, sql):
        with psycopg.connect(self.server.url, autocommit=True) as connection:
            connection.execute(sql)


class Database:
    def __init__(self, lab, contender, name, environment):
        self.contender = contender
        self.name = name
        self.url = f"{lab.server.url.rpartition('/')[0]}/{name}"
        self.worker_url = self.url
        """Set it to have workers take another route to the database."""
        self.connection = None
        self.output = lab.scratch / f"{name}.out"
        self._log = lab.scratch / f"{name}.log"
        self._root = lab.released if contender.is_release else ROOT
        self._processes = []
        self._environment = os.environ | {
            "DJANGO_SETTINGS_MODULE": "benchmarks.shop.settings",
            "DATABASE_URL": self.url,
            "QUEUE_APPS": contender.apps,
            "VAR_DIR": str(lab.scratch),
            **environment,
        }

    def connect(self):
        return psycopg.connect(self.url, autocommit=True, prepare_threshold=None)

    def execute(self, sql, *parameters):
        return self.connection.execute(sql, parameters or None)

    def value(self, sql, *parameters):
        return self.execute(sql, *parameters).fetchone()[0]

    def configure(self, settings):
        """Change settings for the connections that are opened from now on."""
        for name, value in settings.items():
            self.execute(f"ALTER DATABASE {self.name} SET {name} = '{value}'")

    def settle(self):
        """Leave the server no work from the preparation to do during the measurement."""
        self.execute("VACUUM ANALYZE")
        self.execute("CHECKPOINT")

    def command(self, verb, *arguments, driver=None, python=None):
        words = [driver or self.contender.driver, verb, *map(json.dumps, arguments)]
        return [python or self.contender.python, "-m", "benchmarks.drivers", *words]

    def call(self, verb, *arguments, driver=None, python=None):
        """Run one of a driver's verbs in a new process, and return its result."""
        command = self.command(verb, *arguments, driver=driver, python=python)
        # Another environment has no batchmeta.
        environment = self._environment | ({"QUEUE_APPS": ""} if python else {})
        return json.loads(subprocess.check_output(command, cwd=self._root, env=environment))

    def batch(self, *arguments):
        command = [*BATCH, *arguments]
        subprocess.check_output(command, cwd=self._root, env=self._environment)

    def worker(self, *arguments):
        if self.contender.is_ours:
            return self.running([*BATCH, "worker", *arguments])
        return self.running(self.command("work", *arguments))

    @contextmanager
    def running(self, command):
        """Yield a process, whose standard output goes to `output`, and then kill its family."""
        with self.output.open("ab") as output, self._log.open("ab") as log:
            environment = self._environment | {"DATABASE_URL": self.worker_url}
            process = psutil.Popen(
                command, cwd=self._root, env=environment, stdout=output, stderr=log
            )
        self._processes.append(process)
        try:
            yield process
        except Invalid as error:
            error.add_note(self._log.read_text()[-4000:])
            raise
        finally:
            self._processes.remove(process)
            for member in family(process):
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()

    def wait_for(self, condition, pause=lambda: 0.02):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if any(process.poll() is not None for process in self._processes):
                raise Invalid("A process has ended before its work was done.")
            if time.monotonic() > deadline:
                raise Invalid(f"The work was not done in {PATIENCE_SECONDS} s.")
            time.sleep(pause())

    def backends(self):
        """The server's processes for this database's other connections."""
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        rows = self.execute(
            f"SELECT pid FROM pg_stat_activity WHERE {others} AND backend_type = 'client backend'"
        )
        for (pid,) in rows:
            with suppress(psutil.NoSuchProcess):
                yield psutil.Process(pid)


def family(process):
    with suppress(psutil.NoSuchProcess):
        return [process, *process.children(recursive=True)]
    return []


def cpu_seconds(processes):
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total
