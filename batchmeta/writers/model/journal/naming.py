"""Works out which stored rows a step's items name, even the items that are never written."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, product
from typing import Any
from unicodedata import normalize

from django.db import models

from batchmeta.tables.item_columns import ItemColumns
from batchmeta.utils.batches import batched
from batchmeta.writers.journal_entry import RowId
from batchmeta.writers.model.field_mapping import ColumnNames
from batchmeta.writers.model.journal.stored_rows import id_of
from batchmeta.writers.model.key_filters import key_filters
from batchmeta.writers.model.lookups import MAX_PARAMETERS, is_compared_loosely
from batchmeta.writers.model.relations import resolve
from batchmeta.writers.model.rows import Key, Rows, comparable
from batchmeta.writers.model.target import Field, Target, has_own_pre_save
from batchmeta.writers.step import StepWrites

NOTE = "key_sources"
KeyRows = Callable[[Sequence[int], ItemColumns, StepWrites], tuple[Rows, Collection[int]]]
"""Converts the cells of a key. It also returns the places of the items whose cells are invalid."""


class Naming:
    """In doubt an item names more rows, or is reported as one that could name any."""

    def __init__(
        self,
        target: Target,
        names: ColumnNames,
        key_rows: KeyRows,
        with_true_keys: Callable[[Sequence[Any], StepWrites], Sequence[Any]],
    ) -> None:
        self._with_true_keys = with_true_keys
        self._target, self._key_rows = target, key_rows
        self._key_columns = lru_cache(maxsize=256)(names.key_columns)
        self._own_key = [field for field in target.key if field not in target.scope.values]

    def named(
        self,
        items: Sequence[Any],
        outputs: Sequence[Any],
        failed: Collection[int],
        step: StepWrites,
    ) -> tuple[list[RowId], set[int]]:
        """Return the ids of the named rows, and the places of the items that could name any.

        An output is None where a processor has filtered or refused the item.
        """
        is_processed = outputs is not items
        written = outputs if is_processed else self._with_true_keys(items, step)
        cells = [each if each is None else self._key_cells(each) for each in written]
        dropped = {place for place, each in enumerate(cells) if each is None}
        unclear = self._fill_in(cells, items, step) if is_processed else set()
        alike: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for place, each in enumerate(cells):
            alike[tuple(each or ())].append(place)
        unclear.update(place for place in alike.pop((), ()) if place in failed)
        named = list[RowId]()
        for names, places in alike.items():
            columns = [[cells[place][name] for place in places] for name in names]  # type: ignore[index]
            rows, invalid = self._key_rows(places, ItemColumns(names, columns, dict), step)
            lookups = [field for field in self._own_key if field.attname in rows.columns]
            for field in (field for field in lookups if field.is_relation):
                rows, unknown = resolve(self._target, field, rows)
                rows, invalid = rows.without(unknown), {*invalid, *unknown}
            keys, is_respelled = set[Key](), any(map(has_own_pre_save, lookups))
            for place, key in zip(rows.places, rows.tuples(lookups, True), strict=True):
                if key and any(part not in (None, "") for part in key):
                    is_exact = not (is_respelled or place in failed or place in dropped)
                    keys.update([key] if is_exact else product(*map(_spellings, key)))
                elif place in failed and not all(map(_may_be_empty, lookups)):
                    unclear.add(place)
                elif key and self._target.nulls_match:
                    keys.add(key)
            unclear.update(place for place in invalid if place in failed)
            named += self._having(lookups, keys)
        return named, unclear

    def _key_cells(self, item: Any) -> dict[str, Any]:
        if isinstance(item, models.Model):
            return {field.attname: getattr(item, field.attname) for field in self._own_key}
        is_mapping = isinstance(item, dict | Mapping)
        return {name: item[name] for name in self._key_columns(tuple(item))} if is_mapping else {}

    def _fill_in(self, cells: list[Any], items: Sequence[Any], step: StepWrites) -> set[int]:
        """Give an item without an output the key that the processor would have given it.

        The other items show from which of their columns it takes each part of the key. Return the
        places of the items for which that does not tell.
        """
        records = [item if isinstance(item, Mapping) else {} for item in items]
        pairs = [(record, each) for record, each in zip(records, cells, strict=True) if each]
        dropped = [place for place, each in enumerate(cells) if each is None]
        note = step.notes.setdefault(NOTE, {"sources": None, "used": {}})
        if pairs:
            before = note["sources"] or dict.fromkeys(pairs[0][1], (*map(str, pairs[0][0]),))
            note["sources"] = {
                name: [
                    c for c in columns if all(_is_alike(r.get(c), k.get(name)) for r, k in pairs)
                ]
                for name, columns in before.items()
            }
            if any(
                column not in note["sources"].get(name, ()) for name, column in note["used"].items()
            ):
                return {cells.index(pairs[0][1])}  # An earlier guess has turned out wrong.
        if not dropped:
            return set()
        sources = note["sources"] or {name: [name] for name in self._key_cells(records[dropped[0]])}
        note["used"] |= {
            name: name if name in columns else columns[0]
            for name, columns in sources.items()
            if columns and name not in note["used"]
        }
        for place in dropped:
            record = records[place]
            cells[place] = {name: record[c] for name, c in note["used"].items() if c in record}
        return {place for place in dropped if not cells[place]}

    def _having(self, lookups: Sequence[Field], keys: Collection[Key]) -> Iterator[RowId]:
        objects = self._target.stored(for_instances=False).order_by()
        is_loose = is_compared_loosely(lookups, objects.db)
        parts, folded = {*chain(*keys)}, {*map(_folded, keys if is_loose else ())}
        for some in batched(keys, MAX_PARAMETERS // max(len(lookups), 1)):
            rows = objects.filter(*key_filters(objects, lookups, some))
            for pk, *key in rows.values_list("pk", *(field.attname for field in lookups)):
                # The filters also find other combinations of the parts.
                own = tuple(map(comparable, lookups, key)) if len(lookups) > 1 else None
                if (
                    own is None
                    or own in keys
                    or (is_loose and (_folded(own) in folded or not parts.issuperset(own)))
                ):
                    yield id_of(pk)


def _folded(key: Key) -> Key:
    """Return one form for keys that a collation may take for equal."""
    texts = (normalize("NFKD", str(part).casefold().strip()) for part in key)
    return tuple(text.encode("ascii", "ignore") for text in texts)


def _may_be_empty(field: Field) -> bool:
    """Whether a new row needs no value in this part of the key."""
    return field.null or field.has_default() or isinstance(field, models.AutoField)


def _is_alike(cell: Any, value: Any) -> bool:
    first, second = (str(each).strip().casefold() for each in (cell, value))
    return first == second or (type(value) is int and first.lstrip("0") == second.lstrip("0"))


def _spellings(part: Any) -> set[Any]:
    """Return what a processor or the site's code might have made of a part of a key."""
    if not isinstance(part, str):
        return {part}
    text = part.strip()
    return {part, text, text.lower(), text.upper(), text.title()}
