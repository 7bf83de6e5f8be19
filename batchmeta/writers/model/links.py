"""Writes the rows of a many-to-many field's own table, for many rows at once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db import models

from batchmeta.utils.batches import batched
from batchmeta.writers.model.columns import build
from batchmeta.writers.model.rows import Column, Rows
from batchmeta.writers.model.statements import statements_for
from batchmeta.writers.model.target import Field, Target

IDS_AT_ONCE = 900


class Links:
    """The links of one many-to-many field. Rows are given by their primary keys."""

    def __init__(self, target: Target, link: Any, *, keeps_unnamed: bool = True) -> None:
        through, self._copy = link.remote_field.through, target.copy
        self._source: Field = through._meta.get_field(link.m2m_field_name())
        self._other: Field = through._meta.get_field(link.m2m_reverse_field_name())
        self._table = self._removable = models.QuerySet[Any](through, using=target.using)
        allowed = target.related(link, for_instances=False)
        if keeps_unnamed and allowed.query.has_filters():
            # Keep the links to rows that the file is not allowed to name.
            self._removable = self._table.filter(**{f"{self._other.name}__in": allowed})

    def stored(self, pks: Iterable[Any]) -> dict[Any, dict[Any, Any]]:
        """Return each row's links: their own primary keys, by the related row's id."""
        links: dict[Any, dict[Any, Any]] = defaultdict(dict)
        source, other = self._source.attname, self._other.attname
        for some in batched(pks, IDS_AT_ONCE):
            rows = self._removable.filter(**{f"{source}__in": some})
            for pk, related, own in rows.values_list(source, other, "pk"):
                links[pk][related] = own
        return links

    def set(self, wanted: Mapping[Any, Sequence[Any]], stored: Mapping[Any, Any]) -> None:
        """Give each row the links that are `wanted`, in place of those that are `stored`."""
        gone = (
            own
            for pk, ids in wanted.items()
            for related, own in stored.get(pk, {}).items()
            if related not in ids
        )
        for some in batched(gone, IDS_AT_ONCE):
            self._table.filter(pk__in=some).delete()
        pks, members = list[Any](), list[Any]()
        for pk, ids in wanted.items():
            new = [each for each in ids if each not in stored[pk]] if pk in stored else ids
            pks += [pk] * len(new)
            members += new
        if pks:
            self._insert({self._source.attname: pks, self._other.attname: members}, len(pks))

    def _insert(self, columns: Mapping[str, Column], count: int) -> None:
        through = Target(self._table.model, using=self._table.db, copy=self._copy)
        rows = Rows(range(count), columns, [None] * count)
        if through.meta.auto_created:
            statements_for(through).insert(rows)
        else:
            self._table.bulk_create(build(through, rows))
