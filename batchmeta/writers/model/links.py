"""Many-to-many columns: read from the items, then stored once their rows have ids."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from batchmeta.utils.spreadsheet import LIST_SEPARATOR
from batchmeta.writers.model.cleaning import converter
from batchmeta.writers.model.formats import Formats
from batchmeta.writers.model.lookups import find
from batchmeta.writers.model.relations import find_ids, unmatched_error
from batchmeta.writers.model.rows import Reference, comparable
from batchmeta.writers.model.target import Field, ManyToMany, Target

DELETED_AT_ONCE = 900


@dataclass
class Links:
    """The related rows that each item names in its many-to-many columns."""

    target: Target
    ids: dict[ManyToMany, dict[int, list[Any]]] = field(default_factory=dict)
    """For each field, the related ids by the item's place."""
    errors: dict[int, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))

    def __bool__(self) -> bool:
        return bool(self.ids)

    def read(self, link: ManyToMany, by: Field, cells: Mapping[int, Any], formats: Formats) -> None:
        """Take one column's cells by place. They hold values of the related model's field `by`."""
        convert, named = converter(by, formats, from_table=True), {}
        for place, cell in cells.items():
            try:
                if not (members := _members(cell)) and not link.blank:
                    raise ValidationError(link.error_messages["blank"], "blank")
                named[place] = [
                    Reference((link.target_field,), (member.pk,))
                    if isinstance(member, link.remote_field.model)
                    else Reference((by,), (comparable(by, convert(member)),))
                    for member in members
                ]
            except ValidationError as error:
                self.errors[place][link.name] = error
        wanted = list({reference for each in named.values() for reference in each})
        found = dict(zip(wanted, find_ids(self.target, link, wanted), strict=True))
        ids = self.ids.setdefault(link, {})
        for place, references in named.items():
            if bad := [each for each in references if len(found[each]) != 1]:
                self.errors[place][link.name] = [
                    unmatched_error(link, r, len(found[r])) for r in bad
                ]
            else:
                ids[place] = list(dict.fromkeys(found[each][0] for each in references))

    def add(self, pks: Mapping[int, Any]) -> None:
        """Link new rows, given their primary keys by place."""
        for link, ids in self.ids.items():
            self._insert(link, ((pk, id) for at, pk in pks.items() for id in ids.get(at, ())))

    def replace(self, pks: Mapping[int, Any]) -> set[int]:
        """Give stored rows their items' links, and return the places of those that changed."""
        changed = set[int]()
        for link in self.ids:
            gone, new = list[Any](), list[tuple[Any, Any]]()
            for place, stored, wanted in self.differences(link, pks):
                changed.add(place)
                gone += (row for id, row in stored.items() if id not in wanted)
                new += ((pks[place], id) for id in wanted if id not in stored)
            for start in range(0, len(gone), DELETED_AT_ONCE):
                self._through(link).filter(pk__in=gone[start : start + DELETED_AT_ONCE]).delete()
            self._insert(link, new)
        return changed

    def differences(
        self, link: ManyToMany, pks: Mapping[int, Any]
    ) -> Iterator[tuple[int, dict[Any, Any], list[Any]]]:
        """Yield each place whose links differ, its stored links by related id, and the new ids."""
        ids = self.ids[link] if link in self.target.updated_links else {}
        (source, other), links = _ends(link), self._through(link)
        if self.target.scope.limits(link):
            # A link to a row that the file cannot name is not the file's to remove.
            allowed = self.target.scope.related(link, self.target.using)
            links = links.filter(**{f"{other.name}__in": allowed})
        keys = {place: (comparable(source, pk),) for place, pk in pks.items() if place in ids}
        found = find(links, [source], keys.values(), [other, links.model._meta.pk])
        for place, key in keys.items():
            stored = {id: row for _, id, row in found.get(key, ())}
            if stored.keys() != set(ids[place]):
                yield place, stored, ids[place]

    def _through(self, link: ManyToMany) -> models.QuerySet[Any]:
        through: Any = link.remote_field.through
        return through._base_manager.using(self.target.using)  # type: ignore[no-any-return]

    def _insert(self, link: ManyToMany, pairs: Iterable[tuple[Any, Any]]) -> None:
        (source, other), links = _ends(link), self._through(link)
        links.bulk_create(links.model(**{source.attname: a, other.attname: b}) for a, b in pairs)


def _ends(link: Any) -> tuple[Field, Field]:
    """Return the two foreign keys of a link: to the row that has it, and to the related row."""
    meta = link.remote_field.through._meta
    return meta.get_field(link.m2m_field_name()), meta.get_field(link.m2m_reverse_field_name())


def _members(cell: Any) -> Sequence[Any]:
    if isinstance(cell, str):
        # JSON is for names that have the separator in them.
        with suppress(ValueError, RecursionError):
            if cell.startswith('["'):
                return list(json.loads(cell))
        return [name for part in cell.split(LIST_SEPARATOR) if (name := part.strip())]
    if isinstance(cell, list | tuple | set | frozenset | models.QuerySet):
        return list(cell)
    return [] if cell is None else [cell]
