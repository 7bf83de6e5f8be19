"""Cleans one field's cells for a whole chunk, by the quickest way that gives what `clean` would."""

from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NamedTuple

from django.core import validators
from django.core.exceptions import ValidationError

from batchmeta.tables.cells import FormattedFloat, FormattedInt
from batchmeta.tables.parsing import Formats
from batchmeta.writers.model.bulk_validation import screen
from batchmeta.writers.model.cleaning import NATIVE_TYPES, UNSET, Cleaner, cleaner, native_type
from batchmeta.writers.model.plain_text import PlainText, odd_cell_finder
from batchmeta.writers.model.relations import id_field, members_cleaner, reference_cleaner
from batchmeta.writers.model.rows import Column
from batchmeta.writers.model.target import Field

FLOAT_DIGITS = 15
NUMBERS = (int, float, FormattedInt, FormattedFloat)
MAX_ODD_SHARE = 0.1
"""With more cells that are not plain, it is quicker to convert the whole column."""


class Cleaned(NamedTuple):
    """A cleaned column. A cell that failed has None as its value."""

    values: Column
    errors: dict[int, ValidationError]
    has_gaps: bool = False
    """Whether some cells are `UNSET`, which leaves the field to its default."""


class ColumnCleaner:
    """Cleans the cells of `field`. A relation's cells hold the values of its `lookups`.

    Without `checks` it only converts them.
    """

    def __init__(
        self,
        field: Field,
        lookups: tuple[Field, ...],
        formats: Formats,
        *,
        from_table: bool,
        null_texts: frozenset[str],
        checks: bool = True,
        is_key: bool = False,
    ) -> None:
        self._field = field
        self._checks = checks
        self._formats = formats
        self._null_texts = null_texts
        self._kind = native_type(field)
        self._clean: Cleaner
        options, is_relation = {"from_table": from_table, "checks": checks}, field.is_relation
        if field.many_to_many:
            self._clean = members_cleaner(field, lookups[0], formats)
        elif is_relation:
            self._clean = reference_cleaner(field, lookups, formats, **options)
            if self._kind is not int or lookups != (id_field(field),):
                self._kind = None
        else:
            self._clean = cleaner(field, formats, is_key=is_key, **options)
        # A value of any other field may be mutable, as a list is, so rows cannot share one.
        self._shares_values = is_relation or type(field) in NATIVE_TYPES
        self._odd_cells = checks and odd_cell_finder(field, self._kind, formats, self._clean)
        # A workbook has only floats for decimals, and each spells one of up to 15 digits exactly.
        is_short = self._kind is Decimal and (getattr(field, "max_digits", 0) or 99) <= FLOAT_DIGITS
        self._spelled_kinds: set[type] = {str, *(NUMBERS if is_short else ())}
        self.is_pure = all(map(_is_djangos_own, lookups if is_relation else [field]))
        """Whether cleaning runs no code of the site's, which might use the database."""

    def __call__(self, cells: Sequence[Any], *, is_text: bool = False) -> Cleaned:
        """`is_text` says that the cells are known to be `str`."""
        kinds: set[type] = {str} if is_text else set(map(type, cells))
        if kinds <= self._spelled_kinds and (cleaned := self._as_text(cells, kinds)):
            return cleaned
        if nulls := self._null_texts:
            cells = [None if isinstance(cell, str) and cell in nulls else cell for cell in cells]
            kinds = set(map(type, cells))
        values = screen(self._field, self._formats, cells, kinds) if self._checks else None
        if values is not None:
            return Cleaned(values, {})
        if self._shares_values and self._are_told_apart(cells, kinds):
            results = {cell: self._try(cell) for cell in set(cells)}
            values, distinct = [*map(results.__getitem__, cells)], [*results.values()]
        else:
            values = distinct = [*map(self._try, cells)]
        if not any(value is UNSET or isinstance(value, ValidationError) for value in distinct):
            return Cleaned(values, {})
        errors = {at: each for at, each in enumerate(values) if isinstance(each, ValidationError)}
        values = [None if at in errors else value for at, value in enumerate(values)]
        return Cleaned(values, errors, any(value is UNSET for value in distinct))

    def simple_error(self, value: Any) -> ValidationError | None:
        """Return the error of a converted value, if Django's own code is all that checks it."""
        if not self.is_pure or self._field.is_relation or value is None or value is UNSET:
            return None
        try:
            self._field.clean(value, None)
        except ValidationError as error:
            return _without_frames(error)
        return None

    def _are_told_apart(self, cells: Sequence[Any], kinds: set[type]) -> bool:
        """Whether cells that are equal are also cleaned alike, as 1 and True are not."""
        if self._kind is date and not any(getattr(cell, "tzinfo", None) for cell in cells):
            kinds = kinds - {datetime}
        return kinds <= {str, int, type(None)}

    def _as_text(self, cells: Sequence[Any], kinds: set[type]) -> Cleaned | None:
        if not (self._odd_cells and self._kind):
            return None
        if nulls := self._null_texts:
            cells = ["" if cell in nulls else cell for cell in cells]
        texts = [*cells] if kinds == {str} else [c if type(c) is str else repr(c) for c in cells]
        if len(odd := self._odd_cells(texts)) > len(cells) * MAX_ODD_SHARE:
            return None
        errors = {}
        for index in odd:
            if (value := self._try(cells[index])) is UNSET:
                return None
            if isinstance(value, ValidationError):
                errors[index], value = value, None
            texts[index] = "" if value is None else str(value)
        return Cleaned(PlainText(texts, self._kind), errors)

    def _try(self, cell: Any) -> Any:
        try:
            return self._clean(cell)
        except ValidationError as error:
            return _without_frames(error)


def _without_frames(error: ValidationError) -> ValidationError:
    # A chunk is cleaned while the one before it is written. A traceback would hold on to that
    # chunk, whose own errors hold the one before it, and so on back to the start of the file.
    parts = ValidationError([error]).error_list
    return ValidationError([ValidationError(e.message, e.code, e.params) for e in parts])


def _is_djangos_own(field: Field) -> bool:
    has_own_rules = any(
        type(each).__module__ != validators.__name__ or callable(getattr(each, "limit_value", None))
        for each in field.validators
    )
    has_fixed_choices = isinstance(field.choices, list | None)
    return type(field) in NATIVE_TYPES and has_fixed_choices and not has_own_rules
