"""Turns a search into one condition, so that every term applies before any limit does."""

import json
import operator
import re
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any
from uuid import UUID

from django.db.models import BooleanField, Exists, ExpressionWrapper, Q, QuerySet, TextField
from django.db.models.fields.json import KeyTextTransform, KeyTransform
from django.db.models.functions import Cast, Coalesce
from django.db.models.lookups import IContains, IEndsWith, IExact
from django.utils.text import smart_split

from batchmeta.definitions import registry
from batchmeta.models import Job, JobParameter
from batchmeta.models.base import Slice
from batchmeta.reports import capped, jobs
from batchmeta.reports.capped import Capped

MOST_LISTED = 1000
MOST_SEARCHED = 20_000
MOST_WORDS = 10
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


def words(text: str) -> list[str]:
    """Split a search at its spaces. Quotes keep words together."""
    return [word.replace('"', "") for word in smart_split(text)]


def condition(text: str, matches: Callable[[str], Q]) -> Q:
    """Return the condition that a row matches every term of a search."""
    clauses: list[list[str]] = []
    for word in words(text):
        if clauses and ASSIGNMENT.fullmatch(clauses[-1][0]) and not ASSIGNMENT.fullmatch(word):
            clauses[-1].append(word)
        else:
            clauses.append([word])

    def any_reading(clause: list[str]) -> Q:
        # Words after `name=value` may be the rest of the value, or terms of their own.
        ends = range(1, len(clause) + 1)
        return _any(Q(matches(" ".join(clause[:end])), *map(matches, clause[end:])) for end in ends)

    every_term = Q(*map(any_reading, clauses))
    # The quotes may be part of what is looked for.
    return every_term | matches(text) if '"' in text else every_term


def has_id(term: str, *columns: str) -> Q:
    """Return the condition that the term is the id in one of these columns, if it can be an id."""
    pk = as_id(term)
    return _any(Q((column, pk)) for column in columns if pk is not None)


def has_name(term: str, column: str, known: Iterable[str]) -> Q:
    """Return the condition that the term is part of a job's name, if any name has it."""
    names = [name for name in known if term.casefold() in name.casefold()]
    return Q((f"{column}__in", names)) if names else Q()


def has_parameter(term: str, **of_row: Any) -> Q:
    """Return the condition that history has `name=value`, or the term in a value, for a row."""
    # On MySQL the columns are case-sensitive. The cast drops that collation.
    name, value = (Cast(column, TextField()) for column in ("parameter_name", "parameter_value"))
    if match := ASSIGNMENT.fullmatch(term):
        wanted = Q(IExact(name, match[1])) & _is_value(value, match[2])
    else:
        wanted = Q(IContains(value, term))
    return Q(Exists(JobParameter.objects.filter(wanted, **of_row)))


def first_ids(rows: QuerySet[Any]) -> list[int]:
    """Return the ids of as many rows as a list shows, and one more to tell that it is cut."""
    return list(rows.values_list("pk", flat=True)[: MOST_LISTED + 1])


def among_history(rows: QuerySet[Any], wanted: Q) -> list[int]:
    """Return the ids of the first instances, executions or steps that match.

    Parameters have no index, so a search reads them all, unless the first rows fill the list.
    """
    first = Slice(rows.values("pk")[: 2 * MOST_LISTED])
    found = first_ids(rows.filter(wanted, pk__in=first))
    return found if len(found) > MOST_LISTED else first_ids(rows.filter(wanted))


def among_jobs(rows: QuerySet[Job], text: str) -> Capped[int]:
    """Return the ids of the first jobs that match. It is cut if some payloads went unsearched.

    Payloads have no index, to keep enqueues cheap. So the search covers the first rows, and the
    first of those that an index finds for any one term.
    """
    names = jobs.names()

    def indexed(term: str) -> list[Q]:
        found = [has_id(term, "pk"), Q(idempotency_key=term), Q(concurrency_key=term)]
        if job_id := as_uuid(term):
            found.append(Q(root_job_id__in=Job.objects.filter(job_id=job_id).values("root_job_id")))
        return [each for each in (*found, has_name(term, "type", names)) if each]

    wanted = condition(text, lambda term: _any([*indexed(term), _in_payload(term)]))
    found = _among_first(rows, wanted)
    for each in indexed(text):
        found += first_ids(rows.filter(each))
    if found.is_cut and (terms := words(text)) != [text]:
        for each in (each for term in terms for each in indexed(term)):
            found += _among_first(rows.filter(each), wanted)
    return found


def _among_first(rows: QuerySet[Any], wanted: Q) -> Capped[int]:
    # Selected as a column, because the planner would apply a filter to the whole table.
    is_wanted = ExpressionWrapper(wanted, BooleanField())
    searched = capped.first(rows.values_list("pk", is_wanted), MOST_SEARCHED)
    hits = [pk for pk, is_hit in searched if is_hit]
    return Capped(hits[: MOST_LISTED + 1], is_cut=searched.is_cut)


def _in_payload(term: str) -> Q:
    if match := ASSIGNMENT.fullmatch(term):
        return _any(_is_value(_payload_value(name), match[2]) for name in _spellings(match[1]))
    # PostgreSQL prints JSON with its letters as they are, and SQLite keeps them escaped.
    spellings = {json.dumps(term, ensure_ascii=flag)[1:-1] for flag in (False, True)}
    text = Cast("payload", TextField())
    return _any(Q(IContains(text, each)) for each in spellings) | Q(partition__icontains=term)


def _spellings(name: str) -> set[str]:
    """Return the keys that a parameter's name may mean, since JSON compares them exactly."""
    defined = (each for job in registry.definitions.values() for each in job.signature.parameters)
    return {name, name.lower(), *(each for each in defined if each.casefold() == name.casefold())}


def _payload_value(name: str) -> Cast:
    # A table with options keeps its file one level down.
    file = KeyTextTransform("file", KeyTransform(name, "payload"))
    return Cast(Coalesce(file, KeyTextTransform(name, "payload")), TextField())


def _is_value(text: Cast, value: str) -> Q:
    """Match in any case. A file matches by its own name too."""
    return Q(IExact(text, value)) | Q(IEndsWith(text, f"/{value}"))


def _any(conditions: Iterable[Q]) -> Q:
    return reduce(operator.or_, conditions, Q())
