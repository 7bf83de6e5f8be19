"""Reads the first rows of many lists in one statement, with one index lookup for each."""

from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL

from batchmeta.databases.internals import select_sql

Rows = QuerySet[Any, Any]
Position = tuple[datetime, int]
"""A job's time in its list, and its id. The time is in UTC, since local times repeat in autumn."""


class Span(NamedTuple):
    """A stretch of one list, with both of its ends."""

    key: str
    priority: int
    fair_key: str
    low: Position
    high: Position


EACH = """
    SELECT job.* FROM unnest(%s::text[]) AS wanted (value), LATERAL ({rows}) AS job
"""
DESCENDING = """
    WITH RECURSIVE found (value) AS (
        ({first}) UNION ALL SELECT job.* FROM found, LATERAL ({following}) AS job
    )
    SELECT * FROM found LIMIT {limit:d}
"""
IN_SPANS = """
    SELECT span.number, head.at AT TIME ZONE 'UTC', head.id, job.*
    FROM unnest(%s::text[], %s::int[], %s::text[],
                %s::timestamp[], %s::bigint[], %s::timestamp[], %s::bigint[])
         WITH ORDINALITY AS span (key, priority, fair_key, low_at, low_id, high_at, high_id, number)
    CROSS JOIN LATERAL ({head}) AS head (at, id)
    LEFT JOIN LATERAL ({rows}) AS job ON true
"""
BETWEEN = """
    ({time}, id) >= ({low}) AND ({time}, id) <= (span.high_at AT TIME ZONE 'UTC', span.high_id)
"""
SPANS = """
    SELECT list, key, priority, fair_key, min(at), min(id), max(at), max(id)
    FROM (
        SELECT list, id,
            CASE WHEN list IN ('OPEN', 'FAIR') THEN queue WHEN list = 'THROTTLED' THEN rate_key
                 WHEN list = 'BLOCKED' THEN concurrency_key ELSE '' END AS key,
            CASE WHEN list IN ('DELAYED', 'EXPIRED') THEN 0 ELSE priority END AS priority,
            CASE WHEN list IN ('DELAYED', 'EXPIRED', 'OPEN') THEN '' ELSE fair_key END AS fair_key,
            CASE list WHEN 'DELAYED' THEN not_before WHEN 'EXPIRED' THEN lease_expires_at
                 ELSE queued_at END AT TIME ZONE 'UTC' AS at
        FROM {source}, LATERAL (
            SELECT CASE WHEN status IN ('QUEUED', 'RETRY_PENDING') THEN gate
                        WHEN lease_expires_at < statement_timestamp() THEN 'EXPIRED' END
        ) AS named (list)
    ) AS listed
    WHERE list <> 'HELD' AND at IS NOT NULL AND key IS NOT NULL
    GROUP BY list, key, priority, fair_key{finer} LIMIT {limit:d}
"""
UNCLAIMED = "(SELECT * FROM {jobs} WHERE status IN ('QUEUED', 'RETRY_PENDING')) AS job"
# OFFSET 0 leaves the planner no other index, and no way to read all of this one.
PLACED = """
    unnest(%s::bigint[], %s::bigint[]) AS run (start, stop),
    LATERAL (SELECT * FROM {jobs} WHERE placed_by >= start AND placed_by < stop OFFSET 0) AS job
"""


def first_of_each(
    rows: Rows, column: str, values: Collection[str], size: int
) -> dict[str, list[Any]]:
    """See `databases.lists.first_of_each`."""
    if not values:
        return {}
    sql, params = _sql(_where(rows, f"{column} = wanted.value")[:size])
    found = _fetch(connections[rows.db], EACH.format(rows=sql), [list(values), *params])
    return {value: [row[1:] for row in group] for value, group in groupby(found, itemgetter(0))}


def descending_values(rows: Rows, column: str, limit: int) -> list[str]:
    """See `databases.lists.descending_values`."""
    values = rows.values_list(column)
    first, params = _sql(values[:1])
    following, more = _sql(_where(values, f"{column} < found.value")[:1])
    sql = DESCENDING.format(first=first, following=following, limit=limit)
    return [value for (value,) in _fetch(connections[rows.db], sql, params + more)]


def all_spans(connection: BaseDatabaseWrapper, jobs: str, limit: int) -> list[tuple[str, Span]]:
    """Return up to `limit` gates with spans, which cover every unclaimed job: one for each list."""
    source = UNCLAIMED.format(jobs=connection.ops.quote_name(jobs))
    return _spans(connection, [], source=source, finer="", limit=limit)


def placed_spans(
    connection: BaseDatabaseWrapper, jobs: str, limit: int, runs: Sequence[range]
) -> list[tuple[str, Span]]:
    """Do `all_spans` for the jobs that some runs of transactions have placed.

    Jobs of different seconds get different spans, so that what lies between them is never read.
    """
    params = [[run.start for run in runs], [run.stop for run in runs]]
    source, finer = (
        PLACED.format(jobs=connection.ops.quote_name(jobs)),
        ", date_trunc('second', at)",
    )
    return _spans(connection, params, source=source, finer=finer, limit=limit)


class SpanReader:
    """Reads spans of the `listed` rows. Workers poll with it, so it compiles what it can once.

    `index` has the columns of a span's key, priority and fair key, as far as they apply, and then
    that of its time.
    """

    def __init__(self, listed: Rows, index: Sequence[str]) -> None:
        *self._columns, self._time = index
        self._alias = listed.db
        from_low = self._within(listed, "span.low_at AT TIME ZONE 'UTC', span.low_id")
        self._head = _sql(from_low.values_list(self._time, "id")[:1])

    def read(
        self, spans: Sequence[Span], wanted: Rows | None, size: int
    ) -> dict[int, tuple[Position, list[Any]]]:
        """Return where each span's first listed row is, and its first `wanted` rows, by its number.

        With no `wanted`, the one row is that first row's time. An empty span is left out.
        """
        head, params = self._head
        rows, more = "SELECT head.at", list[Any]()
        if wanted is not None:
            rows, more = _sql(self._within(wanted, "head.at, head.id")[:size])
        arrays = zip(*((*span[:3], *span.low, *span.high) for span in spans), strict=True)
        sql, params = IN_SPANS.format(head=head, rows=rows), [*map(list, arrays), *params, *more]
        found: dict[int, tuple[Position, list[Any]]] = {}
        for number, at, id, *row in _fetch(connections[self._alias], sql, params):
            _, jobs = found.setdefault(number - 1, ((at, id), []))
            if row[0] is not None:
                jobs.append(tuple(row))
        return found

    def _within(self, rows: Rows, low: str) -> Rows:
        pairs = zip(self._columns, Span._fields, strict=False)
        same = [f"{column} = span.{name}" for column, name in pairs]
        condition = " AND ".join([*same, BETWEEN.format(time=self._time, low=low)])
        return _where(rows, condition).order_by(self._time, "id")


def _spans(
    connection: BaseDatabaseWrapper, params: list[Any], **parts: Any
) -> list[tuple[str, Span]]:
    sql = SPANS.format(**parts)
    return [
        (gate, Span(key, priority, fair_key, (ends[0], ends[1]), (ends[2], ends[3])))
        for gate, key, priority, fair_key, *ends in _fetch(connection, sql, params)
    ]


def _where(rows: Rows, condition: str) -> Rows:
    return rows.filter(RawSQL(condition, [], BooleanField()))


def _sql(rows: Rows) -> tuple[str, list[Any]]:
    return select_sql(rows, connections[rows.db])


def _fetch(connection: BaseDatabaseWrapper, sql: str, params: list[Any]) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return list(cursor.fetchall())
