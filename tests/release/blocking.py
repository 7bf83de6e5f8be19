"""Measure how long the upgrade from the first release holds up an enqueue, on PostgreSQL.

A process of that release enqueues without a pause, and another keeps a transaction open on the jobs
table, as a long chunk does. That transaction goes on for a while once `migrate` waits for it.
"""

import argparse
import json
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg

from tests.release.site import FIRST, Site
from tests.support.postgres import Postgres
from tests.support.processes import wait_until

QUIET_SECONDS = 10
BLOCKED = "SELECT 1 FROM pg_locks WHERE NOT granted"


def measure(directory, url, jobs, chunk_seconds):
    old, new = Site(directory, url, FIRST), Site(directory, url)
    old.manage("migrate", "--run-syncdb")
    old.call("enqueueing.fill", JOBS=str(jobs))
    with ThreadPoolExecutor() as pool, psycopg.connect(url) as chunk:
        chunk.execute("CHECKPOINT")
        enqueued = pool.submit(old.call, "enqueueing.until_stopped")
        try:
            wait_until((directory / "started").exists, timeout=300)
            time.sleep(QUIET_SECONDS)
            chunk.execute("UPDATE batch_jobs SET progress = '{}' WHERE id = 2")
            began = time.time()
            migrated = pool.submit(new.manage, "migrate")
            wait_until(lambda: chunk.execute(BLOCKED).fetchone(), timeout=300)
            time.sleep(chunk_seconds)
            chunk.commit()
            migrated.result()
            ended = time.time()
        finally:
            (directory / "stop").touch()
        times = json.loads(enqueued.result())
    before = [took for start, took in times if start + took < began]
    during = [took for start, took in times if start + took >= began]
    print(
        f"With {jobs:,} jobs and a chunk of {chunk_seconds} s, migrate took {ended - began:.0f} s."
    )
    print(f"The longest of {len(before):,} enqueues before it took {max(before):.2f} s.")
    print(f"The longest of {len(during):,} enqueues during it took {max(during):.2f} s.")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.release.blocking", description=__doc__)
    parser.add_argument("--jobs", type=int, default=1_000_000, help="A multiple of 200.")
    parser.add_argument("--chunk-seconds", type=int, default=20)
    options = parser.parse_args()
    with Postgres(durable=True) as server, tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), server.url, options.jobs, options.chunk_seconds)


if __name__ == "__main__":
    main()
