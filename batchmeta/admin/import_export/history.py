"""Writes the admin's history for many imported rows at once."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

from django.contrib.admin.models import ADDITION, CHANGE, LogEntry
from django.contrib.admin.options import get_content_type_for_model
from django.db import models

from batchmeta.writers.model import ways
from batchmeta.writers.model.columns import with_defaults
from batchmeta.writers.model.lookups import find
from batchmeta.writers.model.rows import Rows, comparable
from batchmeta.writers.model.statements import statements_for
from batchmeta.writers.model.target import Target


class Entry(NamedTuple):
    """What `log_addition` or `log_change` would store."""

    model: type[models.Model]
    object_id: str
    object_repr: str
    action_flag: int
    change_message: str

    @classmethod
    def of(cls, row: models.Model, is_new: bool, message: Any) -> Self:
        text = json.dumps(message) if isinstance(message, list) else message
        return cls(type(row), str(row.pk), str(row)[:200], ADDITION if is_new else CHANGE, text)


def site_code() -> str | None:
    """Name code of the site's that has to see each entry as it is saved."""
    return ways.code_on_save(Target(LogEntry))


def write(user: Any, entries: Iterable[Entry]) -> None:
    """Store the entries as the user's."""
    columns: dict[str, Any] = dict(zip(Entry._fields, zip(*entries, strict=True), strict=False))
    if not (kinds := columns.pop("model", ())):
        return
    types = {model: get_content_type_for_model(model).pk for model in set(kinds)}
    columns |= {"content_type_id": [*map(types.get, kinds)], "user_id": [user.pk] * len(kinds)}
    log, rows = Target(LogEntry), Rows(range(len(kinds)), columns, [None] * len(kinds))
    statements_for(log).insert(with_defaults(log, rows))


def fetch(target: Target, pks: Sequence[Any]) -> list[models.Model]:
    """Return the rows with these primary keys, with the related rows that their `str` shows."""
    fields = target.meta.pk_fields
    keys = [tuple(map(comparable, fields, pk if len(fields) > 1 else [pk])) for pk in pks]
    found = find(target.table, fields, keys, None)
    rows = [found[key][0] for key in keys]
    str(rows[0])
    used = [field.name for field in target.foreign_keys if field.is_cached(rows[0])]
    models.prefetch_related_objects(rows[1:], *used)
    return rows
