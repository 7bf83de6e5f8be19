"""The private Django APIs that queries depend on, kept here so that an upgrade breaks one module.

Each saves a measured cost or has no public equivalent, and has a test in `test_internals.py`.
"""

import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from django.db import Error
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model, Q, QuerySet
from django.db.models.base import ModelState
from django.db.models.expressions import Col, DatabaseDefault
from django.db.models.query import FlatValuesListIterable, ValuesIterable, ValuesListIterable
from django.db.models.sql import InsertQuery, Query, UpdateQuery
from django.db.models.sql.compiler import SQLCompiler
from django.db.models.utils import create_namedtuple_class
from django.db.utils import DatabaseErrorWrapper

M = TypeVar("M", bound=Model)
M_co = TypeVar("M_co", bound=Model, covariant=True)
Sql = tuple[str, list[Any]]


def instantiate(model: type[M], values: dict[str, Any], alias: str | None = None) -> M:
    """Make an instance that owns `values`, as unpickling does. Other fields are deferred.

    This takes an eighth of the time of `Model.__init__`, the largest cost of a no-op job.
    """
    instance = model.__new__(model)
    state = values["_state"] = ModelState()
    state.db, state.adding = alias, alias is None
    instance.__dict__ = values
    return instance


def left_to_database(row: Model, names: Sequence[str]) -> list[str]:
    """Return those of an unsaved row's `db_default` fields that were given no value."""
    return [name for name in names if isinstance(vars(row)[name], DatabaseDefault)]


def insert_sql(
    model: type[Model], rows: Sequence[Mapping[str, Any]], connection: BaseDatabaseWrapper
) -> Sql:
    """Compile an INSERT of rows with the same fields, for a caller that runs it many times."""
    fields: Any = [model._meta.get_field(name) for name in rows[0]]
    query = InsertQuery(model)
    query.insert_values(fields, [instantiate(model, dict(row)) for row in rows], raw=True)
    statements: Any = query.get_compiler(connection=connection).as_sql()
    [(sql, params)] = statements
    return sql, list(params)


def update_sql(
    rows: QuerySet[Any], changes: Mapping[str, Any], connection: BaseDatabaseWrapper
) -> Sql:
    """Compile `rows.update(**changes)`, for a caller that runs the statement many times."""
    query: Any = rows.query.chain(UpdateQuery)
    query.add_update_values(dict(changes))
    sql, params = query.get_compiler(connection=connection).as_sql()
    return sql, list(params)


def select_sql(rows: QuerySet[Any], connection: BaseDatabaseWrapper) -> Sql:
    """Compile a queryset, for a caller that runs the statement many times."""
    sql, params = rows.query.get_compiler(connection=connection).as_sql()
    return sql, list(params)


def loader(
    rows: QuerySet[M], connection: BaseDatabaseWrapper
) -> Callable[[Sequence[Any], BaseDatabaseWrapper], M]:
    """Return a function that makes an instance of what a cursor fetches for `select_sql`."""
    compiler: Any = rows.query.get_compiler(connection=connection)
    compiler.setup_query()
    columns = [column for column, _, _ in compiler.select]
    names, converters = [each.target.attname for each in columns], compiler.get_converters(columns)

    def load(row: Sequence[Any], connection: BaseDatabaseWrapper) -> M:
        values = _converted(row, converters, connection)
        return instantiate(rows.model, dict(zip(names, values, strict=True)), connection.alias)

    return load


def unsliced(rows: QuerySet[M], *, locking: bool) -> QuerySet[M]:
    """Return a queryset without its slice and, unless `locking`, without its FOR UPDATE."""
    rows = rows.all()
    rows.query.clear_limits()
    if not locking:
        rows.query.select_for_update = rows.query.select_for_update_skip_locked = False
    return rows


def evaluator(
    expressions: Sequence[Any], connection: BaseDatabaseWrapper
) -> Callable[[BaseDatabaseWrapper], list[Any]]:
    """Return a function that evaluates expressions in a SELECT with no table.

    No queryset can make such a statement.
    """
    query = Query(None)
    for number, expression in enumerate(expressions):
        query.add_annotation(expression, f"value{number}")
    compiler: Any = query.get_compiler(connection=connection)
    statement = compiler.as_sql()
    converters = compiler.get_converters([column for column, _, _ in compiler.select])

    def evaluate(connection: BaseDatabaseWrapper) -> list[Any]:
        with connection.cursor() as cursor:
            cursor.execute(*statement)
            return _converted(cursor.fetchone(), converters, connection)

    return evaluate


def _converted(row: Sequence[Any], converters: Any, connection: BaseDatabaseWrapper) -> list[Any]:
    values = list(row)
    for index, (functions, column) in converters.items():
        for convert in functions:
            values[index] = convert(values[index], column, connection)
    return values


@contextmanager
def deferring(is_deferred: Callable[[BaseDatabaseWrapper, Any], bool]) -> Iterator[None]:
    """Have every queryset of this process defer the fields that `is_deferred` chooses.

    Django has no public hook that reaches the queries of a site's `save()` and its receivers.
    """
    compiler_class: Any = SQLCompiler
    original = compiler_class.get_default_columns

    def get_default_columns(compiler: Any, select_mask: Any, *args: Any, **kwargs: Any) -> Any:
        columns = original(compiler, select_mask, *args, **kwargs)
        _, defers = compiler.query.deferred_loading
        # Reading a deferred field loads it with `only()`, which must still ask for its column.
        if select_mask and not defers:
            return columns
        connection = compiler.connection
        return [
            c for c in columns if not (isinstance(c, Col) and is_deferred(connection, c.target))
        ]

    compiler_class.get_default_columns = get_default_columns
    try:
        yield
    finally:
        compiler_class.get_default_columns = original


def chosen_alias(rows: QuerySet[Any, Any]) -> str | None:
    """Return the alias that `using()` named, without asking a router as `rows.db` would."""
    return getattr(rows, "_db", None)


def unflatten(rows: QuerySet[Any, Any]) -> bool:
    """Make a `values_list(flat=True)` give tuples, in place. Say whether it was flat."""
    if is_flat := rows._iterable_class is FlatValuesListIterable:
        rows._iterable_class = ValuesListIterable
    return is_flat


def undict(rows: QuerySet[Any, Any]) -> list[str]:
    """Make a `values()` give tuples, in place. Return its keys, or none for another queryset."""
    if rows._iterable_class is not ValuesIterable:
        return []
    rows._iterable_class = ValuesListIterable
    query: Any = rows.query
    return [
        *(query.selected or [*query.extra_select, *query.values_select, *query.annotation_select])
    ]


def named_row(names: Sequence[str], values: Sequence[Any]) -> Any:
    """Return a row of the class that `values_list(*names, named=True)` gives."""
    return create_namedtuple_class(*names)(*values)


def take_related_ids(instance: Model) -> None:
    """Copy ids from the instance's related objects, as `save()` does. Raise if one is unsaved."""
    if instance._state.fields_cache:
        instance._prepare_related_fields_for_save("ModelWriter")  # type: ignore[attr-defined]


def write_raw(instance: Model, alias: str, *, is_new: bool) -> None:
    """Write an instance's own table as `loaddata` does, but send no signal."""
    model = instance._meta.concrete_model
    instance._save_table(raw=True, cls=model, force_insert=is_new, using=alias)  # type: ignore[attr-defined]


def holds_test_transaction(connection: BaseDatabaseWrapper) -> bool:
    """Whether a `TestCase` has its transaction open on the connection."""
    return any(getattr(block, "_from_testcase", False) for block in connection.atomic_blocks)


def force_close(connection: BaseDatabaseWrapper) -> None:
    """Close a connection so that the next query opens a new one, whatever state it was left in.

    Django never reopens a connection that was closed inside an `atomic()` that nobody leaves.
    """
    connection.in_atomic_block = connection.closed_in_transaction = False
    if connection.connection and getattr(connection, "pool", None):
        # Or else the pool would hand the same session out again.
        connection.connection.close()
    with suppress(Error):
        connection.close()


def raised_by(error: BaseException) -> BaseDatabaseWrapper | None:
    """Return the connection on which Django raised a database error. Only its traceback tells."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_code is DatabaseErrorWrapper.__exit__.__code__:
            return getattr(frame.f_locals.get("self"), "wrapper", None)
    return None


def commit_hooks(connection: BaseDatabaseWrapper) -> int:
    """Return how many `on_commit` callbacks are waiting."""
    return len(connection.run_on_commit)


def restore_commit_hooks(connection: BaseDatabaseWrapper, count: int) -> None:
    """Forget the `on_commit` callbacks after the first `count`."""
    del connection.run_on_commit[count:]


def wrap_commit_hooks(
    connection: BaseDatabaseWrapper, call: Callable[[Callable[[], object], bool], None]
) -> None:
    """Have `call(callback, robust)` run in place of each `on_commit` callback that is waiting."""
    hooks: Any = connection.run_on_commit
    hooks[:] = [(ids, partial(call, hook, robust), False) for ids, hook, robust in hooks]


class RestrictedQuery(Query):
    """Adds a condition when it is compiled, so wherever and whenever its queryset was made."""

    def restriction(self) -> Q | None:
        """Return what the rows must also meet now, if anything."""
        raise NotImplementedError

    def get_compiler(self, *args: Any, **kwargs: Any) -> Any:
        query: Query = self
        # Each part of a union is compiled by itself.
        if not self.combinator and (condition := self.restriction()):
            query = self.clone()
            query.add_q(condition)
        return Query.get_compiler(query, *args, **kwargs)


class HookedQuerySet(QuerySet[M_co]):
    """Lets a subclass choose its alias with no router, and fetch a SKIP LOCKED slice itself."""

    def _default_alias(self) -> str:
        """Return the alias to use where `using()` has named none."""
        raise NotImplementedError

    def _before_write(self) -> None:
        """Raise to refuse a write."""

    def _fetch_unlocked(self, start: int, stop: int) -> list[Any] | None:
        """Return the rows of a slice that skips locked rows, or None to run the usual query."""
        return None

    @property
    def db(self) -> str:
        if getattr(self, "_for_write", False):
            self._before_write()
        return chosen_alias(self) or self._default_alias()

    def _fetch_all(self) -> None:
        query: Any = self.query
        if query.select_for_update_skip_locked and query.high_mark and self._result_cache is None:
            self._result_cache = self._fetch_unlocked(query.low_mark, query.high_mark)
        super()._fetch_all()
