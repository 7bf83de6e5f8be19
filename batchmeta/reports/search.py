"""Turns search terms into queries. Each meaning of a term has its own query and index."""

import json
import re
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet, TextField
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast

from batchmeta.models import Job, JobParameter
from batchmeta.models.base import Slice

MOST_LISTED = 1000
MOST_SEARCHED = 20_000
ASSIGNMENT = re.compile(r"([^\W\d][\w.]*)=(.*)")


def as_id(term: str) -> int | None:
    """Return the term as a primary key, or None if it cannot be one."""
    return int(term) if re.fullmatch(r"[0-9]{1,18}", term) else None


def as_uuid(term: str) -> UUID | None:
    """Return the term as a UUID, or None if it is not one."""
    try:
        return UUID(term)
    except ValueError:
        return None


def keys(found: Iterable[QuerySet[Any]]) -> set[int]:
    """Return the primary keys of the first matches of each query."""
    return {pk for rows in found for pk in rows.values_list("pk", flat=True)[:MOST_LISTED]}


def executions_with_parameter(term: str, most: int = MOST_SEARCHED) -> QuerySet[Any] | Slice:
    """Select the ids of executions with `name=value`, or the newest with the term in a value."""
    ids = JobParameter.objects.values("job_execution")
    if match := ASSIGNMENT.fullmatch(term):
        return ids.filter(parameter_name=match[1], parameter_value=match[2])
    # On MySQL the column is case-sensitive. The cast drops that collation.
    found = ids.alias(text=Cast("parameter_value", TextField())).filter(text__icontains=term)
    return Slice(found.order_by("-job_execution")[:most])


def jobs_with_parameter(jobs: QuerySet[Job], term: str) -> QuerySet[Job]:
    """Search the first jobs' payloads likewise. Payloads have no index, to keep enqueues cheap."""
    if match := ASSIGNMENT.fullmatch(term):
        text, matches = Cast(KeyTextTransform(match[1], "payload"), TextField()), Q(text=match[2])
    else:
        # PostgreSQL prints JSON with its letters as they are, and SQLite keeps them escaped.
        plain, escaped = (json.dumps(term, ensure_ascii=flag)[1:-1] for flag in (False, True))
        text = Cast("payload", TextField())
        matches = Q(text__icontains=plain) | Q(text__icontains=escaped)
    # Selected as a column, because the planner would apply a filter to the whole table.
    hit = ExpressionWrapper(matches, BooleanField())
    searched = jobs.alias(text=text).values_list("pk", hit)[:MOST_SEARCHED]
    return jobs.filter(pk__in=[pk for pk, is_hit in searched if is_hit][:MOST_LISTED])
