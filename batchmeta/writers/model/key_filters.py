"""Filters that find the rows with any of a thousand keys, at little cost for each key."""

from collections.abc import Sequence
from functools import partial
from math import prod
from operator import itemgetter
from types import NoneType
from typing import Any

from django.db import models

from batchmeta.writers.model.cleaning import native_type
from batchmeta.writers.model.rows import Column, Key, kinds_of, texts_of
from batchmeta.writers.model.target import Field, is_djangos

INT_LIMIT = 2**63
MAX_COMBINATIONS_PER_KEY = 10


def key_filters(
    objects: models.QuerySet[Any], fields: Sequence[Field], keys: Sequence[Key]
) -> list[Any]:
    """Return filters for the rows with these keys, and maybe some more. None finds NULL."""
    columns = [set(map(itemgetter(at), keys)) for at in range(len(fields))]
    # A queryset that rewrites its filters, as for a translated field, knows only Django's lookups.
    if not all(is_djangos(getattr(objects, name)) for name in ("filter", "_filter_or_exclude")):
        return list(map(partial(_one_of, is_quick=False), fields, columns))
    # Matching each column by itself is quickest, unless that allows far too many combinations.
    is_wasteful = prod(map(len, columns)) > MAX_COMBINATIONS_PER_KEY * len(keys)
    if is_wasteful and all(map(_is_simple, fields, columns)):
        return [_WholeKeyIn(fields, keys)]
    return list(map(_one_of, fields, columns))


def array_literal(values: Column) -> str:
    """Spell plain values of one type as a PostgreSQL array, many times sooner than the driver."""
    kinds = kinds_of(values)
    if str in kinds:
        for char in filter("".join(filter(None, values)).__contains__, '\\"'):
            values = [text and text.replace(char, f"\\{char}") for text in values]
    if NoneType in kinds:
        return "{" + ",".join(["NULL" if each is None else f'"{each}"' for each in values]) + "}"
    return '{"' + '","'.join(texts_of(values, kinds)) + '"}'


def _is_simple(field: Field, values: set[Any]) -> bool:
    is_uuid = type(getattr(field, "target_field", field)) is models.UUIDField
    is_known = field.model._meta.managed and (native_type(field) or is_uuid)
    return bool(is_known) and None not in values and _all_fit(values)


def _all_fit(values: set[Any]) -> bool:
    kinds = set(map(type, values))
    if kinds == {int}:
        return bool(min(values) > -INT_LIMIT and max(values) < INT_LIMIT)
    return int not in kinds


def _one_of(field: Field, values: set[Any], *, is_quick: bool = True) -> models.Q:
    given = values - {None} if None in values else values
    if not _all_fit(given):
        # SQLite raises on a larger integer, which would fail the lookup for every row.
        given = {each for each in given if not isinstance(each, int) or abs(each) < INT_LIMIT}
    native = native_type(field)
    if is_quick and native in (int, str) and set(map(type, given)) == {native}:
        among = models.Q(_In(models.F(field.attname), list(given)))
    else:
        among = models.Q((f"{field.attname}__in", given))
    return among | models.Q((f"{field.attname}__isnull", True)) if None in values else among


class _In(models.Lookup):  # type: ignore[type-arg]
    """`__in` for whole numbers or texts, without the microseconds that it spends on each."""

    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        column, params = self.process_lhs(compiler, connection)
        return f"{column} IN ({', '.join(['%s'] * len(self.rhs))})", (*params, *self.rhs)

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        column, params = self.process_lhs(compiler, connection)
        # With no cast, the array takes the column's type, which may be citext.
        cast, array = "::bigint[]" if isinstance(self.rhs[0], int) else "", array_literal(self.rhs)
        field = self.lhs.target
        if not (field.unique and field.model._meta.managed):
            return f"{column} = ANY(%s{cast})", (*params, array)
        # The subquery hides the values, for which the planner would prefer a table scan.
        cast = cast or f"::{field.db_type(connection).partition('(')[0]}[]"
        return f"{column} = ANY((SELECT %s{cast}){cast})", (*params, array)


class _WholeKeyIn(models.Lookup):  # type: ignore[type-arg]
    """`(a, b) IN ((1, 2), (3, 4))`."""

    prepare_rhs = False

    def __init__(self, fields: Sequence[Field], keys: Sequence[Key]) -> None:
        names = (field.attname for field in fields)
        columns = models.Func(*names, template="(%(expressions)s)", output_field=fields[0])
        super().__init__(columns, keys)
        self._fields = fields

    def as_sql(self, compiler: Any, connection: Any, form: str = "{}", first: str = "") -> Any:
        columns, params = self.process_lhs(compiler, connection)
        slots = f"({', '.join(['%s'] * len(self._fields))})"
        values = (
            field.get_db_prep_value(value, connection, prepared=True)
            for key in self.rhs
            for field, value in zip(self._fields, key, strict=True)
        )
        listed = form.format(", ".join([first or slots, *[slots] * (len(self.rhs) - 1)]))
        return f"{columns} IN ({listed})", (*params, *values)

    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        # SQLite uses the index only for a subquery.
        return self.as_sql(compiler, connection, "SELECT * FROM (VALUES {})")

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        # The first row gives the others their types.
        types = (
            "bigint" if native_type(field) is int else str(field.db_type(connection))
            for field in self._fields
        )
        first = ", ".join(f"%s::{name.partition('(')[0]}" for name in types)
        return self.as_sql(compiler, connection, "VALUES {}", f"({first})")
