"""Times the API's lists. Each is charged the slower of its first two pages."""

import logging
import os
import statistics
import sys
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from benchmarks.pages import partitioned, work
from benchmarks.report import table, verdict

LIMIT_MS = 100


def routes(partitions):
    from batchmeta.models import Job, SkippedItem

    def ago(days):
        return f"{datetime.now(UTC) - timedelta(days):%Y-%m-%dT%H:%M:%SZ}"

    job_id = Job.objects.filter(status="FAILED").order_by("completion_time")[0].job_id
    step = SkippedItem.objects.order_by("pk")[0].step_execution_id
    times = [f"_after={ago(1)}", f"_before={ago(29)}", f"_before={ago(40)}"]
    filters = {
        "jobs": [
            *("type=send_receipt", "type=unknown", "type=reindex&status=CANCELLED"),
            *("type=send_receipt&status=CANCELLED", "type=reindex&queue=mail"),
            *(f"status={s}" for s in ("QUEUED", "RUNNING", "COMPLETED", "FAILED", "WAITING")),
            *("queue=mail", "queue=unknown"),
            *("idempotency_key=order-2", "concurrency_key=customer-3"),
            *("parameter=order_id:7", "type=send_receipt&parameter=order_id:7"),
            *(f"{name}{bound}" for name in ("queued", "completed") for bound in times),
            f"status=FAILED&queued_after={ago(20)}&queued_before={ago(10)}",
        ],
        "instances": [
            *("name=reindex", "name=unknown", "key=unknown", "parameter=directory:/data/7"),
            *(f"status={s}" for s in ("COMPLETED", "FAILED", "STARTED")),
        ],
        "executions": [
            *("name=reindex", "name=unknown", "instance_id=20", "name=end_of_day&status=STOPPED"),
            *("status=FAILED", "status=STARTED"),
            *("parameter=directory:/data/7", "parameter=chunk_size:1000"),
            *(f"{name}{bound}" for name in ("created", "ended") for bound in times),
        ],
        "steps": [
            *("name=load", "name=unknown", "execution_id=20", "instance_id=20"),
            *("status=FAILED", "status=STARTED"),
            *(f"created{bound}" for bound in times),
        ],
    }
    for name, queries in filters.items():
        yield f"{name}/"
        yield from (f"{name}/?{query}" for query in queries)
    yield from (f"jobs/{job_id}/", f"jobs/{job_id}/attempts/", f"steps/{step}/skips/")
    yield from ("executions/21/outcomes/", "definitions/", "queues/", "workers/", "schedules/")
    yield "metrics/"
    yield from partitioned_routes(partitions)


def partitioned_routes(partitions):
    """Run a job with many partitions. It is then on each list's first page."""
    parent = partitioned.enqueue(partitions=partitions)
    work(partitions + 2)
    parent.refresh_from_db()
    execution = parent.execution
    yield from ("jobs/", f"jobs/{parent.job_id}/", f"jobs/{parent.job_id}/partitions/")
    yield from ("executions/", f"executions/{execution.pk}/outcomes/")
    yield from (
        f"steps/?execution_id={execution.pk}",
        f"steps/{execution.steps.earliest('pk').pk}/skips/",
    )


def measure(client, url, repeats):
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    with CaptureQueriesContext(connection) as captured:
        response = client.get(url)
    queries = len(captured)
    if response.status_code != 200:
        sys.exit(f"{url} answered {response.status_code}: {response.content[:500]}")
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        client.get(url)
        times.append((time.perf_counter() - start) * 1000)
    page = response.json() if "json" in response["Content-Type"] else {}
    return statistics.median(times), queries, page


def report(repeats, partitions):
    from django.contrib.auth.models import User
    from django.test import Client
    from rest_framework.authtoken.models import Token

    token = Token.objects.create(user=User.objects.create_superuser(f"benchmark-{os.getpid()}"))
    client = Client(headers={"Authorization": f"Token {token.key}", "Host": "localhost"})
    logging.disable(logging.ERROR)  # Some partitions fail on purpose.
    found = defaultdict(list)
    for route in routes(partitions):
        ms, queries, page = measure(client, f"/api/v1/{route}", repeats)
        if page.get("next"):
            ms = max(ms, measure(client, page["next"], repeats)[0])
        print(f"{ms:4.0f} ms, {queries} queries: {route}", file=sys.stderr)
        found[route.partition("/")[0]].append((ms, queries, route))
    rows = []
    for name, requests in found.items():
        times, queries, _ = zip(*requests, strict=True)
        ms, _, slowest = max(requests)
        figures = f"{statistics.median(times):.0f} ms", f"{ms:.0f} ms", f"`{slowest}`", max(queries)
        rows.append([f"`{name}/`", len(requests), *figures, verdict(ms < LIMIT_MS)])
    header = ["Route", "Requests", "Median", "Slowest", "Which", "Most queries"]
    table([*header, f"Under {LIMIT_MS} ms"], rows)
    return int(any(max(requests)[0] >= LIMIT_MS for requests in found.values()))
