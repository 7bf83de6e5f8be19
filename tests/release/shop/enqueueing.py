"""The load that `blocking.py` measures."""

import json
import os
import time
from pathlib import Path

from benchmarks.seed import seed
from tests.release.shop.jobs import note


def fill():
    seed(jobs := int(os.environ["JOBS"]), executions=jobs // 10)


def until_stopped():
    """Print when each enqueue began, and how long it took."""
    times = []
    note.enqueue(tag="first")
    Path("started").touch()
    while not Path("stop").exists():
        start = time.time()
        note.enqueue(tag="measured")
        times.append((start, time.time() - start))
    print(json.dumps(times))
