"""Cleans one field's cells: a slice of the column at once, or cell by cell if that check fails."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from django.core import validators
from django.core.exceptions import ValidationError

from batchmeta.tables.cells import JsonString
from batchmeta.tables.cells.choices import Choices
from batchmeta.tables.cells.notation import Notation
from batchmeta.tables.item_columns import pick
from batchmeta.writers.isolation import Group, isolate
from batchmeta.writers.model.cleaning import NATIVE_TYPES, UNSET, Cleaner, cleaner, native_type
from batchmeta.writers.model.column_check import DECIDING, check_column
from batchmeta.writers.model.relations import id_field, members_cleaner, reference_cleaner
from batchmeta.writers.model.rows import CleanedValues, Column
from batchmeta.writers.model.target import Field

SLICE = 1000
"""How many cells are checked together, so that a bad one slows only its neighbours."""
FEW = 8
"""So few cells are cleaned sooner one by one than in halves."""
PLAIN_NUMBERS = re.compile(r"[0-9.-]*")


class Cleaned(NamedTuple):
    """A cleaned column. A cell that failed has None as its value."""

    values: Column
    errors: dict[int, ValidationError]
    has_gaps: bool = False
    """Whether some cells are `UNSET`, which leaves the field to its default."""


class ColumnCleaner:
    """Cleans the cells of `field`. A relation's cells hold the values of its `lookups`.

    Without `checks` it only converts them. With `has_default`, an empty cell counts as not given.
    """

    def __init__(
        self,
        field: Field,
        lookups: tuple[Field, ...],
        notation: Notation,
        *,
        from_table: bool,
        null_texts: frozenset[str],
        checks: bool = True,
        is_key: bool = False,
        has_default: bool = False,
        choices: Choices | None = None,
    ) -> None:
        self._field = field
        self._notation = notation
        self._null_texts = null_texts
        self._kind = native_type(field)
        self._clean: Cleaner
        options, is_relation = {"from_table": from_table, "checks": checks}, field.is_relation
        if field.many_to_many:
            self._clean = members_cleaner(field, lookups[0], notation)
        elif is_relation:
            self._clean = reference_cleaner(field, lookups, notation, **options)
            if self._kind is not int or lookups != (id_field(field),):
                self._kind = None
        else:
            self._clean = cleaner(field, notation, is_key=is_key, choices=choices, **options)
        if has_default:
            empty = ("", None) if from_table else ("",)
            self._clean = partial(_unless_empty, self._clean, empty, len(lookups))
        # A value of any other field may be mutable, as a list is, so rows cannot share one.
        self._shares_values = is_relation or type(field) in NATIVE_TYPES
        # Cleaning a relation runs no validators, so the check must not run them either.
        self._checks_slices = checks and self._kind and not (is_relation and field.validators)
        self._checks_halves = self._checks_slices and {*map(type, field.validators)} <= {*DECIDING}
        self._runs_only_django = _is_djangos_own(field)

    def __call__(self, cells: Sequence[Any], *, is_text: bool = False) -> Cleaned:
        """`is_text` says that the cells are known to be `str`."""
        if nulls := self._null_texts:
            cells = [None if isinstance(cell, str) and cell in nulls else cell for cell in cells]
        values = CleanedValues()
        errors, has_gaps, all_passed = {}, False, True
        known: dict[Any, Any] = {}
        for start in range(0, len(cells), SLICE):
            part = cells[start : start + SLICE]
            kinds: set[type] = {str} if is_text and not nulls else set(map(type, part))
            if self._checks_slices and (passed := self._check(part, kinds)):
                values += passed
                continue
            all_passed = False
            values += (results := self._clean_each(part, kinds, known))
            if {type(UNSET), ValidationError}.isdisjoint(map(type, results)):
                continue
            for index, result in enumerate(results, start):
                has_gaps |= result is UNSET
                if isinstance(result, ValidationError):
                    errors[index], values[index] = result, None
        if all_passed and self._kind and is_text and values and all(cells):
            values.kinds = {self._kind}
            values.texts = cells if self._are_plain_numbers(cells) else None
        return Cleaned(values, errors, has_gaps)

    def simple_error(self, value: Any) -> ValidationError | None:
        """Return the error of a converted value, if Django's own code is all that checks it."""
        if not self._runs_only_django or self._field.is_relation or value is None or value is UNSET:
            return None
        try:
            self._field.clean(value, None)
        except ValidationError as error:
            return _without_frames(error)
        return None

    def _are_plain_numbers(self, cells: Sequence[str]) -> bool:
        """Whether valid cells can go to the database as they are, which saves printing them."""
        return bool(self._kind in (int, Decimal) and PLAIN_NUMBERS.fullmatch("".join(cells)))

    def _equal_cells_clean_alike(self, cells: Sequence[Any], kinds: set[type]) -> bool:
        """Whether one result can serve all equal cells. It cannot for 1 and True."""
        if self._kind is date and not any(getattr(cell, "tzinfo", None) for cell in cells):
            kinds = kinds - {datetime}
        return kinds <= {str, int, type(None)}

    def _clean_each(
        self, cells: Sequence[Any], kinds: set[type], known: dict[Any, Any]
    ) -> list[Any]:
        """Return each cell's value or error. `known` remembers those of earlier, equal cells."""
        if not (self._shares_values and self._equal_cells_clean_alike(cells, kinds)):
            return [*map(self._try, cells)]
        new = set(cells).difference(known)
        if self._checks_halves and kinds == {str} and len(new) > FEW:
            known |= self._passing(new)
        known |= {cell: self._try(cell) for cell in new.difference(known)}
        return [*map(known.__getitem__, cells)]

    def _passing(self, cells: set[str]) -> dict[str, Any]:
        """Return the values of most ordinary cells, which halving sets apart from the odd ones."""
        # In this order, cells that are odd in the same way are neighbours.
        texts, values = sorted(sorted(cells), key=len), dict[str, Any]()

        def attempt(group: Group) -> list[Group]:
            if passed := self._check(some := pick(texts, group), {str}):
                values.update(zip(some, passed, strict=True))
            middle = len(group) // 2
            return [] if passed or middle < FEW else [group[:middle], group[middle:]]

        # If a sample fails, the column is probably in a notation that no half would pass in.
        if self._check([texts[len(texts) // 2]], {str}):
            isolate([range(len(texts))], attempt)
        return values

    def _check(self, cells: Sequence[Any], kinds: set[type]) -> Sequence[Any] | None:
        return check_column(self._field, self._notation, self._clean, cells, kinds)

    def _try(self, cell: Any) -> Any:
        try:
            return self._clean(cell)
        except ValidationError as error:
            return _without_frames(error)


def _unless_empty(clean: Cleaner, empty: tuple[str | None, ...], width: int, cell: Any) -> Any:
    """The cell of a relation that `width` columns name together is a tuple."""
    parts = cell if width > 1 else (cell,)
    is_empty = all(part in empty and not isinstance(part, JsonString) for part in parts)
    return UNSET if is_empty else clean(cell)


def _without_frames(error: ValidationError) -> ValidationError:
    # A traceback would keep the cells of every frame in memory for as long as the error.
    parts = ValidationError([error]).error_list
    return ValidationError([ValidationError(e.message, e.code, e.params) for e in parts])


def _is_djangos_own(field: Field) -> bool:
    has_own_rules = any(
        type(each).__module__ != validators.__name__ or callable(getattr(each, "limit_value", None))
        for each in field.validators
    )
    has_fixed_choices = isinstance(field.choices, list | None)
    return type(field) in NATIVE_TYPES and has_fixed_choices and not has_own_rules
