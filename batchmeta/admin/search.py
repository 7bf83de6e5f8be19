"""Search terms as queries. Each meaning of a term is a query of its own, on its own index."""

import json
import re
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet, TextField
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast

from batchmeta.models import Job, JobParameter

MOST_LISTED = 1000
PAYLOADS_SEARCHED = 20_000
ASSIGNMENT = re.compile(r"([^\W\d][\w.]*)=(.*)")


def as_id(term: str) -> int | None:
    return int(term) if re.fullmatch(r"[0-9]{1,18}", term) else None


def as_uuid(term: str) -> UUID | None:
    try:
        return UUID(term)
    except ValueError:
        return None


def keys(found: Iterable[QuerySet[Any]]) -> set[int]:
    return {pk for rows in found for pk in rows.values_list("pk", flat=True)[:MOST_LISTED]}


def executions_with_parameter(term: str) -> QuerySet[Any]:
    """The ids of executions that have `name=value` exactly, or else the term inside a value."""
    if match := ASSIGNMENT.fullmatch(term):
        found = JobParameter.objects.filter(parameter_name=match[1], parameter_value=match[2])
    else:
        found = JobParameter.objects.filter(parameter_value__icontains=term)
    return found.values("job_execution")


def jobs_with_parameter(jobs: QuerySet[Job], term: str) -> QuerySet[Job]:
    """The same among the first of some jobs. Payloads have no index, to keep enqueues cheap."""
    searched = jobs.filter(pk__in=jobs.values("pk")[:PAYLOADS_SEARCHED])
    if match := ASSIGNMENT.fullmatch(term):
        value = Cast(KeyTextTransform(match[1], "payload"), TextField())
        return searched.alias(value=value).filter(value=match[2])
    # PostgreSQL prints JSON with its letters as they are, and SQLite keeps them escaped.
    plain, escaped = (json.dumps(term, ensure_ascii=flag)[1:-1] for flag in (False, True))
    printed = searched.alias(text=Cast("payload", TextField()))
    return printed.filter(
        Q(*{("text__icontains", plain), ("text__icontains", escaped)}, _connector=Q.OR)
    )
