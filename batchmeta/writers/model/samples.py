"""Old and new values of some of a chunk's rows, for a preview."""

from collections import Counter
from collections.abc import Callable, Container, Iterable
from typing import Any

from django.db import models

from batchmeta.utils.jsonable import CREDENTIAL
from batchmeta.utils.text import MASK
from batchmeta.writers.model.changes import as_stored, compared
from batchmeta.writers.model.links import Links
from batchmeta.writers.model.lookups import describe, find
from batchmeta.writers.model.rows import Reference, Rows
from batchmeta.writers.model.target import Field, Target
from batchmeta.writers.reporting import Change


def sample(
    target: Target, rows: Rows, links: Links, room: Counter[str]
) -> Callable[[Container[int]], dict[int, Change]]:
    """Read what is stored, before the rows are written.

    Return a function for afterwards. Given the places that were refused, it describes as many of
    the others as there is `room` for, by action.
    """
    given = [f for f in target.fields if f.attname in rows.columns and f not in target.scope.values]
    fields, key = compared(given), [field for field in target.key if field in given]
    if not (room["create"] or (room["update"] and target.updates)):
        return lambda refused: {}
    keys = rows.keys(target.key, target.nulls_match) if target.key else [None] * len(rows)
    wanted = [target.meta.pk_fields[0], *fields]
    found = find(target.in_scope, target.key, [*filter(None, keys)], wanted) if target.key else {}
    stored = {
        place: dict(zip(wanted, found[each][0][len(target.key) :], strict=True))
        for place, each in zip(rows.places, keys, strict=True)
        if each and each in found
    }
    pks = {place: values[wanted[0]] for place, values in stored.items()}
    relinked = {
        (link, place): (list(old), new)
        for link in links.ids
        for place, old, new in links.differences(link, pks)
    }

    def changes(refused: Container[int]) -> dict[int, Change]:
        described, left = {}, room.copy()
        for place, row in rows.by_place().items():
            old = stored.get(place)
            action = "update" if old else "create"
            if place in refused or not left[action] or (old and not target.updates):
                continue
            pairs: dict[Field, tuple[Any, Any]] = {
                field: (old and old[field], new)
                for field in fields
                if field.attname in row.values and (not old or field in row.updates)
                for new in [row.values[field.attname]]
                if not old or as_stored(field, new) != as_stored(field, old[field])
            }
            for link, ids in links.ids.items():
                if pair := relinked.get((link, place)) if old else ([], ids.get(place, [])):
                    pairs[link] = pair
            if pairs:
                left[action] -= 1
                described[place] = Change(
                    action,
                    describe(key, [row.values.get(field.attname) for field in key]),
                    {f.name: [_shown(target, f, each) for each in two] for f, two in pairs.items()},
                )
        return described

    return changes


def _shown(target: Target, field: Field, value: Any) -> Any:
    """Show related rows as the admin does, and not by their ids. Show no password or token."""
    if value and CREDENTIAL.search(field.name):
        return MASK
    if isinstance(value, Reference):
        return ", ".join(map(str, value.key))
    if value is None or not isinstance(field, models.ForeignKey | models.ManyToManyField):
        return value
    ids: Iterable[Any] = value if field.many_to_many else [value]
    related = field.remote_field.model._base_manager.using(target.using)
    return ", ".join(sorted(map(str, related.filter(**{f"{field.target_field.name}__in": ids}))))
