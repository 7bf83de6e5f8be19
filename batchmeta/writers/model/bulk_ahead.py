"""Reads and converts a step's next piece while PostgreSQL works on this one."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import Any, Generic, NamedTuple, TypeVar

from batchmeta.tables.item_columns import ItemColumns
from batchmeta.tables.table import Table
from batchmeta.writers.model.target import Field, Target
from batchmeta.writers.step import StepWrites

T = TypeVar("T")


class _ConnectionBusy(BaseException):
    """Leaves code that needs the connection. It is no `Exception`, which that code might skip."""


class _Converted(NamedTuple):
    items: Sequence[Any]
    table: Table | None
    result: Any


class NextPiece(Generic[T]):
    """Work that is done early only if it needs no query. Otherwise it is done again in its turn."""

    def __init__(
        self, target: Target, step: StepWrites, convert: Callable[[Sequence[Any], StepWrites], T]
    ) -> None:
        self._connection, self._step, self._convert = target.connection, step, convert
        self.is_postponed = False
        """Whether the work is left for the time in which the server checks foreign keys."""

    @property
    def is_offered(self) -> bool:
        """Whether the step can give its next piece early."""
        return self._step.read_ahead is not None

    def converted(self, items: Sequence[Any]) -> T:
        """Return what `convert` gives for the items that are to be written now."""
        step, early = self._step, self._step.converted
        if early and early.items is items:
            step.converted = None
            if early.table == step.table:
                return early.result  # type: ignore[no-any-return]
        return self._convert(items, step)

    def read(self) -> Sequence[Any] | None:
        """Have the step read its next piece, and return the items."""
        with self._without_queries():
            return self._step.read_ahead() if self._step.read_ahead else None
        return None

    def read_and_convert(self) -> None:
        """Do `read`, and keep the conversion for `converted`."""
        step, items = self._step, self.read()
        if not isinstance(items, ItemColumns) or (step.converted and step.converted.items is items):
            return
        # What the conversion notes must not be stored with a checkpoint that comes before it.
        trial = replace(step, notes=copy.deepcopy(step.notes))
        with suppress(Exception), self._without_queries():
            result = self._convert(items, trial)
            if step.read_ahead and trial.notes == step.notes:
                step.converted = _Converted(items, step.table, result)

    def during_insert(self, columns: Mapping[Field, Sequence[Any]]) -> None:
        """Do `read_and_convert`, unless a longer wait for the foreign keys' checks follows."""
        checked = (
            each for field, each in columns.items() if getattr(field, "db_constraint", False)
        )
        has_many = any(each.count(None) * 2 < len(each) for each in checked)
        self.is_postponed = has_many and self._step.checks_constraints
        if not self.is_postponed:
            self.read_and_convert()

    @contextmanager
    def _without_queries(self) -> Iterator[None]:
        def refuse(*arguments: Any, **options: Any) -> None:
            self._step.read_ahead = None
            raise _ConnectionBusy

        with ExitStack() as stack:
            stack.enter_context(suppress(_ConnectionBusy))
            stack.enter_context(self._connection.execute_wrapper(refuse))
            # django-tenants sends a statement as it makes a cursor, which no wrapper sees.
            vars(self._connection)["create_cursor"] = refuse
            stack.callback(vars(self._connection).pop, "create_cursor")
            yield
