"""Times every admin page on 1,000,000 queue rows and 100,000 executions."""

import logging
import statistics
import sys
import time
from datetime import timedelta
from unittest.mock import patch

from batchmeta import Cron, batch_job, job, partition
from benchmarks import report

LIMIT_MS = 300


def define_jobs():
    """Register the seeded names, so that the catalogue has their outcomes to fetch."""
    from benchmarks.seed import BATCH_JOBS, PLAIN_JOBS

    for name in BATCH_JOBS[1:]:

        @batch_job(name=name, schedule=Cron("0 3 * * *", params={"directory": "/data"}))
        def batch(run, directory: str, chunk_size: int = 1000):
            """Load the day's files."""

    for name in PLAIN_JOBS:

        @job(name=name)
        def plain(order_id: int):
            """Do one thing for an order."""


@partition
def shard(run, number: int):
    if number % 100 == 7:
        raise OSError("The share is gone")
    run.chunks("copy", reader=range(10), writer=len)


@batch_job(queue="wide", repeatable=True)
def partitioned(run, partitions: int):
    run.partitions("load", shard, [{"number": number} for number in range(partitions)])


def work(jobs):
    from batchmeta.definitions import registry
    from batchmeta.queue import claims
    from batchmeta.worker.runners import runner_for

    for _ in range(jobs):
        [claimed] = claims.Claimer("worker-0", registry.runnable()).claim(["wide"], 1, ["wide"])
        runner_for(claimed).run()


def partitioned_pages(narrow, partitions):
    """Take a job with many partitions to its last one, and then to its end."""
    parent = partitioned.enqueue(partitions=partitions)
    work(partitions)
    parent.refresh_from_db()
    page, wide = f"jobexecution/{parent.execution_id}/change/", f"{partitions:,} partitions"
    yield f"overview, {wide} running", "overview/", None
    yield f"execution, {wide}, running", page, None
    work(2)
    yield f"execution, {wide}, failed", page, narrow
    yield f"execution list, {wide}", "jobexecution/", None
    yield f"step, {wide}", f"stepexecution/{parent.execution.steps.earliest('pk').pk}/change/", None
    yield f"job, {wide}", f"job/{parent.pk}/change/", None
    yield f"job list, {wide}", f"job/?parent={parent.pk}", None
    yield "job, a partition", f"job/{parent.partitions.last().pk}/change/", None


def pages(partitions):
    """Yield each page's label and path, and a path of its kind that shows fewer rows."""
    from django.utils import timezone

    from batchmeta.models import Job, JobExecution

    def newest(**conditions):
        return Job.objects.filter(**conditions).latest("pk")

    def execution(status):
        seeded = JobExecution.objects.exclude(job_instance__job_name=partitioned.name)
        return seeded.filter(status=status).latest("pk")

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
            *(f"q={newest(status='FAILED').job_id}", "q=order-4242", "q=customer-3"),
            *("q=order_id=899000", "q=nowhere"),
        ],
    }
    yield "overview", "overview/", None
    yield "catalogue", "catalogue/", "catalogue/?q=reindex"
    yield "launch form", "catalogue/import_atlas/launch/", None
    for model, queries in lists.items():
        for query in queries:
            path = f"{model}/?{query}"
            yield f"{model} list {query and f'`{query[:30]}`'}", path, path

    failed, running = execution("FAILED"), execution("STARTED")
    page = "jobexecution/{}/change/".format
    narrow = JobExecution.objects.get(pk=507)
    yield "instance", f"jobinstance/{failed.job_instance_id}/change/", None
    yield "execution, running", page(running.pk), None
    yield "execution, failed and restarted", page(failed.pk), None
    yield "execution, failed", page(narrow.pk), None
    yield "skipped items as CSV", f"jobexecution/{failed.pk}/skips.csv", None
    yield "step", f"stepexecution/{failed.steps.latest('pk').pk}/change/", None
    yield "job, retried", f"job/{newest(attempt_number=2, execution=None).pk}/change/", None
    yield "job, last in line", f"job/{newest(status='QUEUED', gate='OPEN').pk}/change/", None
    yield "job, behind a key", f"job/{newest(status='QUEUED', gate='BLOCKED').pk}/change/", None
    yield from partitioned_pages(page(narrow.pk), partitions)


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


def measure(runs, partitions):
    from django.contrib.auth.models import User
    from django.test import Client

    from batchmeta.admin.pages.lists import ListPages

    logging.disable(logging.ERROR)  # Some partitions fail on purpose.
    define_jobs()
    client = Client(SERVER_NAME="localhost")
    client.force_login(
        User.objects.get_or_create(username="x", is_staff=True, is_superuser=True)[0]
    )
    rows, misses = [], 0
    for label, path, smaller in pages(partitions):
        fetch(client, path)  # The first compiles templates.
        times, counts = zip(*(fetch(client, path) for _ in range(runs)), strict=True)
        queries = max(counts)
        with patch.object(ListPages, "list_per_page", 2):
            fewer = fetch(client, smaller)[1] if smaller else None
        missed = statistics.median(times) >= LIMIT_MS or fewer not in (None, queries)
        misses += missed
        figures = (f"{statistics.median(times):.0f}", f"{max(times):.0f}", queries, fewer or "")
        rows.append([label, *figures, report.verdict(not missed)])
    header = ["Page", "Median ms", "Worst ms", "Queries", "With fewer rows", f"Under {LIMIT_MS} ms"]
    report.table(header, rows)
    return misses
