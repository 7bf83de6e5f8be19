"""Workers of several versions of the code, driven one pass at a time on a clock of the test's."""

from datetime import UTC, datetime, timedelta
from unittest.mock import patch

from batchmeta import Cron, job
from batchmeta.definitions import registry
from batchmeta.models import Job, clock
from batchmeta.reports.schedules import find
from batchmeta.reports.ticks import of_schedule, states
from batchmeta.worker.scheduler import Scheduler


def utc(text):
    """Read a time. One such as "2 03:00" is on that day of January 2030."""
    return datetime.fromisoformat(text if "-" in text else f"2030-01-0{text}").replace(tzinfo=UTC)


def ticks():
    stored = Job.objects.filter(attempt_number=1).order_by("pk")
    return [f"{clock.in_utc(job.scheduled_for):%-d %H:%M}" for job in stored]


def history(name):
    return states(of_schedule(find(name).key))


def daily(hour, **options):
    return Cron(f"0 {hour} * * *", zone="UTC", **options)


def version(*crons, function=lambda limit=1: None, **options):
    """Return a version of the code, in which the job `report` has these schedules."""
    with patch.object(registry, "definitions", {}):
        job(name="report", schedule=crons, **options)(function)
        return registry.definitions


class Clock:
    def __init__(self, monkeypatch):
        self.now = utc("1 12:00")
        monkeypatch.setattr(clock, "now", lambda: clock.storable(self.now))

    def start(self, code=None, at=None):
        """Start a worker, which makes its first pass."""
        self.now = utc(at) if at else self.now
        worker = Worker(registry.definitions if code is None else code)
        worker.run_once(self.now)
        return worker

    def run(self, until, *workers, every=timedelta(minutes=30)):
        while self.now < utc(until):
            self.now = min(self.now + every, utc(until))
            for worker in workers:
                worker.run_once(self.now)


class Worker:
    def __init__(self, code):
        self._code = code
        with patch.object(registry, "definitions", code):
            self._scheduler = Scheduler()

    def run_once(self, now):
        with patch.object(registry, "definitions", self._code):
            self._scheduler.declare(now)
            for due in (self._scheduler.due_ticks, self._scheduler.due_deadlines):
                while [task for task in due(now) if task()]:
                    pass
