"""Times every admin page on 1,000,000 queue rows and 100,000 executions.

    python -m benchmarks.pages

It starts a PostgreSQL of its own, and exits with 1 if a page takes 300 ms or more, or if its
number of queries changes with the number of rows that it shows.
"""

import argparse
import logging
import os
import statistics
import sys
import tempfile
import time
from datetime import timedelta
from unittest.mock import patch

import django
from rich.console import Console
from rich.table import Table

from tests.support.postgres import Postgres

LIMIT_MS = 300
PARTITIONS = 300


def define_jobs():
    """Register the seeded names, so that the catalogue has their outcomes to fetch."""
    from batchmeta import Cron, batch_job, job
    from benchmarks.seed import BATCH_JOBS, PLAIN_JOBS

    for name in BATCH_JOBS[1:]:

        @batch_job(name=name, schedule=Cron("0 3 * * *", params={"directory": "/data"}))
        def batch(run, directory: str, chunk_size: int = 1000):
            """Load the day's files."""

    for name in PLAIN_JOBS:

        @job(name=name)
        def plain(order_id: int):
            """Do one thing for an order."""


def widest_execution():
    """Give one execution as many steps as a partitioned job has."""
    from batchmeta import batch_job
    from batchmeta.repository import get_repository

    @batch_job
    def partitioned(run):
        for number in range(PARTITIONS):
            run.step(f"load:{number}", lambda step: step.context.update(rows=1))
        raise OSError("The share is gone")

    done = get_repository().executions(name="partitioned", limit=1)
    return done[0] if done else partitioned.run()


def pages():
    """Yield each page's label and path, and a path of its kind that shows fewer rows."""
    from django.utils import timezone

    from batchmeta.models import Job, JobExecution

    def job(**conditions):
        return Job.objects.filter(**conditions).latest("pk")

    def execution(status):
        return JobExecution.objects.filter(status=status, pk__lte=100_000).latest("pk")

    older = f"until={timezone.now() - timedelta(days=20):%Y-%m-%dT%H:%M}"
    lists = {
        "jobinstance": ["", "status=FAILED", "name=reindex", older, "q=/data/4242"],
        "jobexecution": [
            *("", "p=20", "status=FAILED", "status=STARTED", "name=reindex", older),
            *("q=4242", "q=directory=/data/4242", "q=data"),
        ],
        "stepexecution": ["", "status=STOPPED", "name=reindex", older, "q=load", "q=data"],
        "job": [
            *("", "p=20", "status=FAILED", "status=CANCELLED", "status=QUEUED", "status=RUNNING"),
            *("name=send_receipt", "name=reindex&status=FAILED", "queue=mail", older),
            *(f"q={job(status='FAILED').job_id}", "q=order-4242", "q=customer-3"),
            *("q=order_id=899000", "q=nowhere"),
        ],
    }
    yield "overview", "overview/", None
    yield "catalogue", "catalogue/", "catalogue/?q=reindex"
    yield "launch form", "catalogue/import_atlas/launch/", None
    for model, queries in lists.items():
        for query in queries:
            path = f"{model}/?{query}"
            yield f"{model} list {query}"[:52], path, path

    failed, running = execution("FAILED"), execution("STARTED")
    page = "jobexecution/{}/change/".format
    narrow = JobExecution.objects.get(pk=507)
    yield "instance", f"jobinstance/{failed.job_instance_id}/change/", None
    yield "execution, running", page(running.pk), None
    yield "execution, failed and restarted", page(failed.pk), None
    yield "execution, failed", page(narrow.pk), None
    yield f"execution, {PARTITIONS} steps", page(widest_execution().id), page(narrow.pk)
    yield "skipped items as CSV", f"jobexecution/{failed.pk}/skips.csv", None
    yield "step", f"stepexecution/{failed.steps.latest('pk').pk}/change/", None
    yield "job, retried", f"job/{job(attempt_number=2, execution=None).pk}/change/", None
    yield "job, last in line", f"job/{job(status='QUEUED', gate='OPEN').pk}/change/", None
    yield "job, behind a key", f"job/{job(status='QUEUED', gate='BLOCKED').pk}/change/", None


def fetch(client, path):
    """Return the milliseconds and the number of queries that a whole response takes."""
    from django.db import connection

    queries = []

    def count(execute, sql, *arguments):
        queries.append(sql)
        return execute(sql, *arguments)

    with connection.execute_wrapper(count):
        start = time.perf_counter()
        response = client.get(f"/admin/batchmeta/{path}")
        response.getvalue()
        elapsed = time.perf_counter() - start
    if response.status_code != 200:
        sys.exit(f"{path} answered {response.status_code}.")
    return elapsed * 1000, len(queries)


def measure(runs):
    from django.contrib.auth.models import User
    from django.test import Client

    from batchmeta.admin.lists import ListPages

    logging.disable(logging.ERROR)  # One job fails on purpose.
    define_jobs()
    client = Client(SERVER_NAME="localhost")
    client.force_login(
        User.objects.get_or_create(username="x", is_staff=True, is_superuser=True)[0]
    )
    table = Table("Page", "Median ms", "Worst ms", "Queries", "With fewer rows", "", box=None)
    misses = 0
    for label, path, smaller in pages():
        fetch(client, path)  # The first compiles templates.
        times, counts = zip(*(fetch(client, path) for _ in range(runs)), strict=True)
        queries = max(counts)
        with patch.object(ListPages, "list_per_page", 2):
            fewer = fetch(client, smaller)[1] if smaller else None
        missed = statistics.median(times) >= LIMIT_MS or fewer not in (None, queries)
        misses += missed
        figures = (f"{statistics.median(times):.0f}", f"{max(times):.0f}", queries, fewer or "")
        table.add_row(label, *map(str, figures), "MISS" if missed else "")
    Console(width=110, markup=False).print(table)
    return misses


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--runs", type=int, default=5, help="Timed requests for each page.")
    runs = parser.parse_args().runs
    with Postgres() as server, tempfile.TemporaryDirectory() as scratch:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="project.settings", DATABASE_URL=server.url, VAR_DIR=scratch
        )
        django.setup()
        from django.core.management import call_command

        from benchmarks.seed import seed

        print("Seeding, which takes about a minute…", flush=True)
        call_command("migrate", verbosity=0)
        seed()
        return 1 if measure(runs) else 0


if __name__ == "__main__":
    sys.exit(main())
