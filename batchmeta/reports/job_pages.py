"""Finds a page of jobs, newest first, at a cost that does not grow with the table.

Left to itself, a database looks for a rare match by walking all of the table in page order. So a
page is taken from the few rows that an index selects or, failing that, from a window of the next
rows. A window may hold too few matches; the page is then short, and the next begins behind it.
"""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from batchmeta.models import Job, Label
from batchmeta.models.base import Slice

FEW = 5_000
WINDOW = 50_000

# The columns of each index that can narrow a search, the most selective first.
INDEXES = (
    ("idempotency_key", "attempt_number"),
    ("concurrency_key", "status"),
    ("type", "status", "completion_time"),
    ("status", "completion_time"),
)
# SQLite compares times as text, and its clock writes fewer digits than Django: none are equal.
INSTANT = timedelta(microseconds=1)
# Newest first, written so that no index matches: the planner must start from `few_ids`.
SORTED = (Coalesce("queued_at", "queued_at").desc(), "-pk")

Position = tuple[datetime, int]


def page(
    matching: QuerySet[Job], filters: Mapping[str, Any], after: Position | None, size: int
) -> tuple[list[Job], Position | None]:
    """Return jobs that have passed `filters`, and the position after which there may be more."""
    matching, edge = matching.filter(_queued_before(*after)) if after else matching, None
    if (selected := few_ids(filters)) is not None:
        ordered = matching.filter(pk__in=selected).order_by(*SORTED)
    else:
        if edge := _window_end(filters, after):
            matching = matching.filter(queued_at__gt=edge - INSTANT)
        ordered = matching.order_by("-queued_at", "-pk")
    jobs = list(ordered[: size + 1])
    if len(jobs) > size:
        return jobs[:size], (jobs[size - 1].queued_at, jobs[size - 1].pk)
    return jobs, (edge, 0) if edge else None


def _queued_before(queued_at: datetime, id: int) -> Q:
    earlier = Q(queued_at__lte=queued_at - INSTANT)
    return Q(earlier | Q(pk__lt=id), queued_at__lt=queued_at + INSTANT)


def few_ids(filters: Mapping[str, Any]) -> Subquery | None:
    """Return the ids that an index selects by these columns, if they are few enough to sort."""
    for columns in INDEXES:
        if columns[0] in filters:
            given = {column: filters[column] for column in columns if column in filters}
            selected = Job.objects.filter(**given).order_by(*columns)
            if not selected.values_list(columns[0])[FEW : FEW + 1]:
                # Twice the limit, to leave room for jobs that are enqueued meanwhile.
                return Slice(selected.values("pk")[: 2 * FEW])
    for name, value in filters.get("label", ()):
        if not Label.objects.filter(name=name, value=value).values_list("name")[FEW : FEW + 1]:
            return Subquery(Job.objects.labelled(**{name: value}).values("pk"))
    return None


def _window_end(filters: Mapping[str, Any], after: Position | None) -> datetime | None:
    """When the window's last job was queued, or None if the window takes in all that are left."""
    bounds = {"queued_after": "queued_at__gte", "queued_before": "queued_at__lt"}
    if filters.keys() <= bounds.keys():
        return None
    span = {lookup: filters[name] for name, lookup in bounds.items() if name in filters}
    if after:
        span["queued_at__lte"] = after[0] - INSTANT
    times = Job.objects.filter(**span).order_by("-queued_at")
    return next(iter(times.values_list("queued_at", flat=True)[WINDOW : WINDOW + 1]), None)
