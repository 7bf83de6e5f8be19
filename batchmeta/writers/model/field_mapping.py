"""How the keys of a dict map to fields. It is worked out once for each set of keys."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import repeat
from operator import is_

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models.constants import LOOKUP_SEP
from django.utils.translation import gettext as _

from batchmeta.exceptions import OutputError
from batchmeta.tables.cells.currencies import other_currencies
from batchmeta.tables.cells.notation import Notation, RuledOut
from batchmeta.tables.item_columns import ItemColumns, pick
from batchmeta.tables.spreadsheet import column_key
from batchmeta.tables.table import Audience
from batchmeta.writers.model.cleaning import UNSET
from batchmeta.writers.model.column_cleaning import Cleaned, ColumnCleaner
from batchmeta.writers.model.relations import id_field, name_field, related_field, takes_names
from batchmeta.writers.model.required import missing_columns, required
from batchmeta.writers.model.rows import Column, Rows, with_gaps
from batchmeta.writers.model.saver import Saver
from batchmeta.writers.model.target import Field, Target, has_own_pre_save
from batchmeta.writers.step import StepWrites

AMOUNTS = (models.DecimalField, models.FloatField, models.IntegerField)


class ColumnNames:
    """Says which field, or which other attribute, each key of a dict sets."""

    def __init__(
        self, saver: Saver, natural_keys: Mapping[Field, Field], *, ignore_unknown: bool
    ) -> None:
        self._saver, self._target = saver, saver.target
        self._natural_keys, self._ignore_unknown = natural_keys, ignore_unknown

    def settable(self) -> list[str]:
        """Return the names that a dict may set."""
        fields = [field for field in self._fields() if field not in self._target.scope.values]
        names = [field.name for field in fields if field.attname in self._target.by_attname]
        return [*filter(self._target.may_set, dict.fromkeys([*names, *self._others()]))]

    def sources(
        self, keys: Sequence[str], audience: Audience
    ) -> tuple[dict[Field, dict[str, Field]], dict[str, str]]:
        """Return each field's keys, each with the field by which it is read, and each other key."""
        target, sources, others = self._target, defaultdict[Field, dict[str, Field]](dict), {}
        fields = {name: field for field in self._fields() for name in (field.name, field.attname)}
        fields = {column_key(name): field for name, field in fields.items()} | fields
        if len(target.meta.pk_fields) == 1:
            fields["pk"] = target.meta.pk_fields[0]
        for key in keys:
            name, _separator, lookup = str(key).partition(LOOKUP_SEP)
            if str(key).startswith("_") and name not in fields:
                continue
            field = fields.get(name) or fields.get(column_key(name))
            if field in target.scope.values or getattr(field, "generated", False):
                continue
            if field and self._saver.converts(field):
                read_by = self._read_by(field, name, lookup)
                if read_by and target.may_set(
                    field.name, read_by.name if field.is_relation else ""
                ):
                    source = sources[field]
                    is_part = lookup and all(LOOKUP_SEP in k for k in source)
                    if source and (field.many_to_many or not is_part):
                        raise OutputError(f"{key!r} and {next(iter(source))!r} both set {field}.")
                    source[key] = read_by
                    continue
            elif other := self._other(name, lookup):
                others[other] = key
                continue
            if not self._ignore_unknown:
                raise self._unknown(key, audience)
        return sources, others

    def key_columns(self, keys: Sequence[str]) -> list[str]:
        """Return those of a dict's keys that give a part of the key by which its row is found."""
        found = []
        for key in keys:
            with suppress(OutputError):
                fields, _others = self.sources([key], Audience.of(None))
                found += [key for field in fields if field in self._target.key]
        return found

    def _fields(self) -> list[Field]:
        meta, related = self._target.meta, self._target.scope.limited
        links = [f for f in meta.many_to_many if f in related or self._is_wanted(f.name)]
        return [field for field in (*meta.concrete_fields, *links) if self._saver.accepts(field)]

    def _others(self) -> list[str]:
        return [name for name in self._saver.other_names() if self._is_wanted(name)]

    def _is_wanted(self, name: str) -> bool:
        """`ignore_unknown` passes over what is not a column, unless an option names it."""
        named = {*(self._target.settable or ()), *(field.name for field in self._natural_keys)}
        return name in named or not self._ignore_unknown

    def _other(self, name: str, lookup: str) -> str | None:
        spelled = column_key(f"{name}{LOOKUP_SEP}{lookup}" if lookup else name)
        for each in self._saver.other_names():
            base = each.partition(LOOKUP_SEP)[0]
            if column_key(each) == spelled and self._is_wanted(base):
                return each if self._target.may_set(base, lookup) else None
        return None

    def _read_by(self, field: Field, name: str, lookup: str) -> "Field | None":
        if not field.is_relation:
            return None if lookup else field
        if lookup:
            by = related_field(field.related_model, lookup)
            return None if takes_names(field) and by != name_field(field) else by
        is_by_name = column_key(name) == column_key(field.name)
        return (self._natural_keys.get(field) if is_by_name else None) or id_field(field)

    def _unknown(self, key: str, audience: Audience) -> OutputError:
        target, known = self._target, self.settable()
        close = get_close_matches(str(key), known, n=1)
        guess = f"Did you mean {close[0]!r}? " if close else ""
        has = "no column for" if target.settable is None else "nothing in fields= for"
        return OutputError(
            audience.advice(
                f"{self._saver.name} has {has} {key!r}. {guess}Rename it with the reader's "
                "columns= or a processor, or set ignore_unknown=True.",
                f"The column {key!r} is not one that can be imported. {guess}Match it to one of "
                f"{', '.join(known)[:500]}, or ignore it.",
            )
        )


class FieldMapping:
    """Turns dicts that have the same keys into rows.

    `is_table` says that every item of the step has these keys, and `from_table` that the values are
    a table's cells, in which JSON is text. Without `checks`, values are only converted.
    A cell that is `UNSET` counts as not given.
    """

    def __init__(
        self,
        keys: tuple[str, ...],
        saver: Saver,
        names: ColumnNames,
        notation: Notation,
        ruled_out: Mapping[str, RuledOut],
        *,
        is_table: bool,
        from_table: bool,
        checks: bool,
        null_values: frozenset[str],
    ) -> None:
        self._target = target = saver.target
        self._checks = checks
        sources, self._others = names.sources(keys, notation.audience)
        if not target.inserts:
            wanted = {*target.key, *target.update_fields}
            sources = {field: source for field, source in sources.items() if field in wanted}
        self._keys = {field: tuple(source) for field, source in sources.items()}
        self._choices = {field: saver.choices(field.name) for field in sources}
        self._amounts = [f for f in sources if isinstance(f, AMOUNTS) and not self._choices[f]]
        self._cleaners = {
            field: ColumnCleaner(
                field,
                tuple(source.values()),
                notation.without(ruled_out.get(self._keys[field][0])),
                from_table=from_table,
                null_texts=_null_texts(saver, field, null_values),
                checks=checks,
                is_key=field in target.key,
                has_default=_defaults_if_empty(saver, field),
                choices=self._choices[field],
            )
            for field, source in sources.items()
        }
        self.json_keys = [self._keys[f][0] for f in sources if isinstance(f, models.JSONField)]
        self.numbers = [self._keys[f][0] for f in self._amounts if not notation.point]
        """The keys of the number fields, unless an option gives the decimal separator."""
        dates = [f for f in sources if isinstance(f, models.DateField)]
        self.dates = [self._keys[f][0] for f in dates if not notation.date_formats]
        """The keys of the date fields, unless an option gives their format."""

        given = {*sources, *target.scope.values}
        self._missing = [field for field in target.key if target.updates and field not in given]
        if not (target.updates or saver.fills_while_validating()):
            self._missing += [field for field in saver.required if field not in given]
        named = target.update_fields
        sets_itself = any(has_own_pre_save(f) or getattr(f, "auto_now", False) for f in named)
        if not (target.inserts or sets_itself or self._others or given.intersection(named)):
            self._missing += named
        if self._missing and is_table:
            raise missing_columns(saver, self._missing, notation.audience)

    def rows(
        self, places: Sequence[int], items: ItemColumns, step: StepWrites
    ) -> tuple[Rows, dict[int, Exception]]:
        """Return the rows of the valid items, and the errors of the others by place."""
        count, gaps = len(places), set()
        columns: dict[str, Column] = {k: [v] * count for k, v in self._target.scope.by_name.items()}
        invalid: dict[int, dict[str, ValidationError]] = defaultdict(dict)
        for field in self._cleaners:
            cleaned = self._clean(field, items)
            columns[field.attname] = cleaned.values
            gaps |= {field.attname} if cleaned.has_gaps else set()
            for index, error in cleaned.errors.items():
                invalid[index][field.name] = error
        for field in self._amounts:
            cells = items.by_key()[self._keys[field][0]]
            for index, error in other_currencies(str(field), cells, step.notes):
                invalid[index][field.name] = error
        for index, found in invalid.items() if not self._checks else ():
            # No model will validate this row, and its author should see all of its mistakes.
            for field, cleaner in self._cleaners.items():
                if other := cleaner.simple_error(columns[field.attname][index]):
                    found.setdefault(field.name, other)
        columns |= {name: items.by_key()[key] for name, key in self._others.items()}
        gaps |= with_gaps(columns, self._others)
        errors: dict[int, Exception] = {
            places[index]: ValidationError(required(self._missing) | invalid[index])
            for index in (range(count) if self._missing else list(invalid))
        }
        return Rows(places, columns, [None] * count, frozenset(gaps)).without(errors), errors

    def key_rows(self, places: Sequence[int], items: ItemColumns) -> tuple[Rows, set[int]]:
        """Convert items that have only cells of the key. Also return the places of invalid ones."""
        cleaned = {field.attname: self._clean(field, items) for field in self._cleaners}
        invalid = {places[index] for each in cleaned.values() for index in each.errors}
        columns = {name: each.values for name, each in cleaned.items()}
        gaps = frozenset(name for name, each in cleaned.items() if each.has_gaps)
        return Rows(places, columns, [None] * len(places), gaps).without(invalid), invalid

    def note_clashes(self, items: ItemColumns, step: StepWrites) -> None:
        """Give the step a notice of each cell that is one choice's value and another's label."""
        for field, choices in self._choices.items():
            if not (choices and choices.clashes):
                continue
            key = self._keys[field][0]
            for cell in sorted(choices.clashes.keys() & map(str, items.by_key()[key])):
                message = _(
                    "In the column “%(key)s”, “%(cell)s” is read as the code of the choice "
                    "“%(label)s”, although another choice is called “%(cell)s”."
                )
                params = {"key": key, "cell": cell, "label": choices.clashes[cell]}
                step.add_notice("choices", message % params)

    def _clean(self, field: Field, items: ItemColumns) -> Cleaned:
        cells = [items.by_key()[key] for key in self._keys[field]]
        clean = self._cleaners[field]
        column = list(zip(*cells, strict=True)) if len(cells) > 1 else cells[0]
        if items.is_text or not any(map(is_, cells[0], repeat(UNSET))):
            return clean(column, is_text=items.is_text and len(cells) == 1)
        given = [index for index, cell in enumerate(cells[0]) if cell is not UNSET]
        cleaned, values = clean(pick(column, given)), [UNSET] * len(column)
        for index, value in zip(given, cleaned.values, strict=True):
            values[index] = value
        return Cleaned(values, {given[at]: e for at, e in cleaned.errors.items()}, has_gaps=True)


def _defaults_if_empty(saver: Saver, field: Field) -> bool:
    """Whether a field has a default, and would refuse to be empty."""
    has_default = field.has_default() and field.default not in (None, "")
    if not (has_default or field.db_default is not models.NOT_PROVIDED) or field.many_to_many:
        return False
    # With its default, an empty key would find a stored row that the item does not name.
    if field in saver.target.key and not callable(field.default):
        return False
    return field in saver.required if field.null else not field.blank and field.editable


def _null_texts(saver: Saver, field: Field, null_values: frozenset[str]) -> frozenset[str]:
    """Return the texts that mean NULL in a field."""
    target: Target = saver.target
    if not field.null or field.many_to_many:
        return frozenset()
    # Empty text is a value like any other to a unique index, so only one row could have it.
    is_unique = field in target.constraints.unique_fields or field in target.key
    if is_unique and field.empty_strings_allowed and (field.blank or not field.editable):
        return null_values | {""}
    return null_values | {""} if saver.takes_empty_as_null(field) else null_values
