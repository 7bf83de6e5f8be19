"""One trial: a new database, workers and load; then faults, several at a time; then the checks."""

import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from random import Random
from urllib.parse import urlsplit

from django.core.management import call_command
from django.db import connections

from batchmeta.models import Job
from tests.chaos import checks, journal, schedules, site, waits
from tests.chaos.fleet import Fleet
from tests.chaos.load import MIX, Load
from tests.chaos.models import Letter, Row, Start
from tests.chaos.points import Points
from tests.chaos.strikes import Strikes

IN_FLIGHT = 5
TRIES = 30
TOP_UP_SECONDS = 0.7
"""To replace each job at once would overload two cores, and the run would time only that."""


@dataclass
class Result:
    hits: Counter
    misses: int
    resumptions: list
    violations: dict
    jobs: int
    attempts: int
    rows: int
    starts: int
    ticks: int
    children: int
    messages: int
    seconds: float


class Trial:
    def __init__(self, name, server, route, directory, seed, *, mix=MIX, fenced=True):
        """`route` is the server itself, or a pooler in front of it."""
        self.name, self.server, self.seed = name, server, f"{seed}:{name}"
        self.route = route
        self.complaints = []
        self.cancelling = {}
        self.strikes = Strikes(self.complaints)
        self._deadline = 0

        directory = directory / name
        directory.mkdir()
        site.connect(server.url)
        site.query(f"CREATE DATABASE chaos_{name}")
        site.connect(url := urlsplit(route.url)._replace(path=f"/chaos_{name}").geturl())
        call_command("migrate", run_syncdb=True, verbosity=0)
        journal.install()
        self.points = Points(directory / "points")
        self.load = Load(directory, Random(self.seed), mix)
        self.schedules = schedules.Editor(Random(f"{self.seed}:schedules"))
        self.fleet = Fleet(url, directory, fenced, self.complaints)

    def run(self, faults):
        began = time.monotonic()
        self._deadline = began + 2 * site.PATIENCE + 2 * len(faults)
        with self.fleet, waits.sender(Random(f"{self.seed}:messages")):
            tries = self._inject_all(faults)
            self.complaints += self.schedules.finish()
            site.eventually(lambda: not Job.objects.live().exists())
            self.fleet.dismiss()

        hits = Counter(fault for fault, count in zip(faults, tries, strict=True) if count)
        if missed := Counter(faults) - hits:
            first = next(iter(missed))
            self.complaints.append(
                f"{missed.total()} faults did not hit: {first.kind} {first.point}…"
            )
        violations = checks.violations(self.load)
        return Result(
            hits=hits,
            misses=sum(tries) - hits.total(),
            resumptions=list(self.strikes.resumptions()),
            violations=violations | ({"while_running": self.complaints} if self.complaints else {}),
            jobs=len(self.load.accepted),
            attempts=Job.objects.count(),
            rows=Row.objects.count(),
            starts=Start.objects.count(),
            ticks=Job.objects.filter(type="ticked", attempt_number=1).count(),
            children=Job.objects.filter(type="child", attempt_number=1).count(),
            messages=Letter.objects.count(),
            seconds=time.monotonic() - began,
        )

    def _inject_all(self, faults):
        with ThreadPoolExecutor(IN_FLIGHT) as lanes:
            futures = [lanes.submit(self._inject, *each) for each in enumerate(faults)]
            try:
                while wait(futures, timeout=TOP_UP_SECONDS).not_done:
                    self.load.top_up()
                    self.schedules.edit()
            finally:
                self._deadline = 0
        return [future.result() for future in futures]

    def _inject(self, number, fault):
        """Return how many tries it took to hit, or 0. Nothing more is dealt after a complaint."""
        random = Random(f"{self.seed}:{number}")
        if number and number % 100 == 0:
            print(f"{self.name}: {number} faults", file=sys.stderr)
        try:
            for tries in range(1, TRIES + 1):
                if self.complaints or time.monotonic() > self._deadline:
                    break
                if fault.action(self, fault.point, random):
                    return tries
            return 0
        finally:
            connections.close_all()
