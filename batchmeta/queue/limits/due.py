"""Chooses the due jobs to promote next, so that a backlog of them holds up no other job."""

from collections.abc import Iterator
from datetime import UTC
from typing import Any

from django.db.models import Count, Min, Value

from batchmeta.definitions.statuses import Gate
from batchmeta.models import Job, clock
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.queue import bookmarks

BATCH_SIZE = 500
MOST_BACKLOGS = 20
# More than a batch of due jobs that agree in one of these sets of columns make a backlog.
SHARED_BY_A_BACKLOG = [
    ("concurrency_key", "priority"),
    ("queue", "priority", "rate_key", "fair_key"),
]

DueJobs = list[tuple[int, str | None]]
"""The ids and concurrency keys of jobs. Those with one key are in the order of their turns."""


def oldest() -> DueJobs:
    """Return the jobs that have been due for longest. The cost does not grow with their number."""
    return sorted(_oldest(BATCH_SIZE))


def behind_backlogs() -> Iterator[DueJobs]:
    """Yield the jobs that are in no backlog, then the first of each backlog.

    With a backlog this reads every due job, so call it sparingly.
    """
    if len(_oldest(BATCH_SIZE + 1)) <= BATCH_SIZE:
        return
    others, backlogs = _due(), []
    for columns in SHARED_BY_A_BACKLOG:
        jobs = others.filter(concurrency_key__isnull=False) if columns[0] != "queue" else others
        groups = jobs.order_by().values(*columns).annotate(size=Count("*"), since=Min("not_before"))
        found: Any = groups.filter(size__gt=BATCH_SIZE).order_by("-priority", "size")
        for group in list(found[:MOST_BACKLOGS]):
            shared = {name: group[name] for name in columns}
            backlogs.append(others.filter(**shared, not_before__gte=group["since"]))
            others = others.exclude(**shared)
    yield _with_earlier(_batch(others.order_by("-priority", "not_before", "pk")))
    for backlog in backlogs if len(backlogs) > 1 else ():
        yield _with_earlier(_batch(backlog.order_by("not_before", "pk"), share=len(backlogs)))


def has_key(key: str) -> bool:
    """Whether a job with this concurrency key is due."""
    return _due().filter(concurrency_key=key).exists()


def _with_earlier(batch: DueJobs) -> DueJobs:
    """Add the jobs that share a key with these, so that none overtakes an earlier one."""
    if not (keys := {key for _, key in batch if key}):
        return batch
    related = _due().filter(concurrency_key__in=keys)
    in_order = _batch(related.order_by("-priority", "not_before", "pk"))
    return [*in_order, *((pk, key) for pk, key in batch if not key)]


def _oldest(size: int) -> DueJobs:
    rows = _all_due().order_by("not_before", "pk").values_list("pk", "concurrency_key")
    marks = bookmarks.current()
    return marks.first_due(rows, size) if marks else list(rows[:size])


def _due() -> JobQuerySet:
    if not (marks := bookmarks.current()):
        return _all_due()
    if not (spans := marks.spans(Gate.DELAYED)):
        return Job.objects.none()
    first, _ = spans[0].low
    return _all_due().filter(not_before__gte=Value(first.replace(tzinfo=UTC)))


def _all_due() -> JobQuerySet:
    return Job.objects.at_gate(Gate.DELAYED).filter(not_before__lte=clock.due_by())


def _batch(jobs: JobQuerySet, share: int = 1) -> DueJobs:
    return list(jobs.values_list("pk", "concurrency_key")[: BATCH_SIZE // share])
