"""A host that runs `batch worker`, and shares no directory with another."""

import os
import sys
import tempfile
from pathlib import Path

from batchmeta import models
from tests.chaos import points
from tests.chaos.site import ask


class Worker:
    """It serves the default queue, and one with its name, through which a job is aimed at it."""

    def __init__(self, host, threads, *, supervised=False, path=""):
        self.host, self.name = host, host.name
        self.aim = {"queue": host.name, "priority": 1}
        environment = os.environ | {
            "FLEET_HOST": host.name,
            "PYTHONPATH": path,
            points.DIRECTORY: str(Path(tempfile.gettempdir(), "points")),
        }
        self.process, directory = host.start_apart(
            *(sys.executable, "-m", "django", "batch", "--skip-checks", "worker"),
            *(f"--processes={supervised:d}", f"--threads={threads}"),
            *("--queues", "default", host.name),
            env=environment,
        )
        self.points = points.Points(directory / "points")

    def wait_until_started(self):
        listed = models.Worker.objects.filter(host=self.name)
        self.id = self.host.wait_until(lambda: ask(listed.first)).id
