"""Turns search terms into queries. Each meaning of a term has its own query and index."""

import json
import re
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet, TextField
from django.db.models.fields.json import KeyTextTransform, KeyTransform
from django.db.models.functions import Cast, Coalesce
from django.utils.text import smart_split

from batchmeta.models import Job, JobParameter
from batchmeta.models.base import Slice

MOST_LISTED = 1000
MOST_SEARCHED = 20_000
MOST_TERMS = 5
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


def terms(text: str) -> list[str]:
    """Split a search into the terms that all have to match. Quotes keep words together."""
    return [term.replace('"', "") for term in smart_split(text)][:MOST_TERMS]


def keys(found: Iterable[QuerySet[Any]]) -> set[int]:
    """Return the primary keys of the first matches of each query."""
    return {pk for rows in found for pk in rows.values_list("pk", flat=True)[:MOST_LISTED]}


def executions_with_parameter(term: str, most: int = MOST_SEARCHED) -> Any:
    """Select the ids of executions with `name=value`, or the newest with the term in a value."""
    # On MySQL the column is case-sensitive. The cast drops that collation.
    text = Cast("parameter_value", TextField())
    ids: Any = JobParameter.objects.values("job_execution").alias(text=text)
    if match := ASSIGNMENT.fullmatch(term):
        return ids.filter(_is_value(match[2]), parameter_name=match[1])
    return Slice(ids.filter(text__icontains=term).order_by("-job_execution")[:most])


def jobs_with_parameter(jobs: QuerySet[Job], term: str) -> QuerySet[Job]:
    """Search the first jobs' payloads likewise. Payloads have no index, to keep enqueues cheap."""
    if match := ASSIGNMENT.fullmatch(term):
        value = KeyTextTransform(match[1], "payload")
        # A table with options keeps its file one level down.
        text: Any = Cast(
            Coalesce(KeyTextTransform("file", KeyTransform(match[1], "payload")), value),
            TextField(),
        )
        matches = _is_value(match[2])
    else:
        # PostgreSQL prints JSON with its letters as they are, and SQLite keeps them escaped.
        plain, escaped = (json.dumps(term, ensure_ascii=flag)[1:-1] for flag in (False, True))
        text = Cast("payload", TextField())
        matches = Q(text__icontains=plain) | Q(text__icontains=escaped)
        matches |= Q(partition__icontains=term)
    return among_first(jobs.alias(text=text), matches)


def among_first(rows: QuerySet[Any], matches: Q) -> QuerySet[Any]:
    """Return those of the first `MOST_SEARCHED` rows that meet a condition which has no index."""
    # Selected as a column, because the planner would apply a filter to the whole table.
    searched = rows.values_list("pk", ExpressionWrapper(matches, BooleanField()))[:MOST_SEARCHED]
    return rows.filter(pk__in=[pk for pk, is_hit in searched if is_hit][:MOST_LISTED])


def _is_value(value: str) -> Q:
    """Match `text` in any case. A file matches by its own name too."""
    return Q(text__iexact=value) | Q(text__iendswith=f"/{value}")
