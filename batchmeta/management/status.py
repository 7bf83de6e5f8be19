"""`batch status`."""

from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.core.management.base import CommandError

from batchmeta.conf import require_queue
from batchmeta.management import schedules
from batchmeta.management.output import Output
from batchmeta.management.verbs import JSON, argument, duration, flag, verb
from batchmeta.reports import limits, overview
from batchmeta.reports.schedules import Schedules

SCHEDULES_SHOWN = 20
LIMIT_FIELDS = ("limited_by", "key", "waiting", "used", "limit", "per")
WORKER_FIELDS = ("id", "host", "pid", "version", "threads", "queues", "heartbeat_at", "stopping")
QUEUE_FIELDS = (
    "name",
    "depth",
    "oldest_wait",
    "running",
    "delayed",
    "blocked",
    "throttled",
    "workers",
    "paused",
)


@verb(
    flag("--check", "Exit with 1 if there is a problem, for use as a health check."),
    argument("--max-wait", type=duration, help="A longer wait in a queue is a problem too."),
    argument(
        "--max-snapshot-age",
        type=duration,
        help="A transaction that is open for longer on PostgreSQL is a problem (1h).",
    ),
    JSON,
)
def status(
    output: Output,
    check: bool,
    max_wait: timedelta | None,
    max_snapshot_age: timedelta | None,
    **_: Any,
) -> None:
    """Show the queues, the workers and the schedules."""
    require_queue()
    states = overview.queue_states()
    queues = [vars(state) for state in states]
    longest = limits.limit_states()
    lines = [vars(state) for state in longest]
    workers = [{f: getattr(w, f) for f in WORKER_FIELDS} for w in overview.live_workers()]
    found = Schedules()
    shown = found.summary(found.count_in_code() + SCHEDULES_SHOWN)
    problems = list(overview.problems(states, sum(not w["stopping"] for w in workers), max_wait))
    problems += found.problems(SCHEDULES_SHOWN)
    snapshot = overview.oldest_snapshot()
    problems += overview.snapshot_problems(snapshot, max_snapshot_age or overview.MAX_SNAPSHOT_AGE)

    if output.as_json:
        listed = [asdict(state) for state in shown]
        output.json(
            {
                "queues": queues,
                "limits": lines,
                "workers": workers,
                "schedules": listed,
                "oldest_snapshot": snapshot and snapshot._asdict(),
                "problems": problems,
            }
        )
    else:
        output.listing(queues, *QUEUE_FIELDS, empty="")
        output.line("")
        if lines:
            output.listing(lines, *LIMIT_FIELDS, empty="")
            if longest.is_cut:
                output.line(
                    f"Only the {limits.LONGEST} longest waiting lists of each kind are listed."
                )
            output.line("")
        output.listing(workers, *WORKER_FIELDS, empty="No workers.")
        output.line("")
        schedules.show(output, shown, len(found))
        if snapshot and (snapshot.seconds is None or snapshot.seconds >= 1):
            output.line(f"Oldest snapshot: {overview.describe_snapshot(snapshot)}.")
        for problem in problems:
            output.line(f"Problem: {problem}")
    if check and problems:
        raise CommandError(" ".join(problems))
