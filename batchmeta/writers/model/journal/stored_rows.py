"""Reads rows as they are stored, by their ids, and turns their values into JSON and back."""

import copy
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from hashlib import blake2b
from types import NoneType, SimpleNamespace
from typing import Any, NamedTuple

from django.db import connections, models

from batchmeta.databases.row_digest import RowDigest
from batchmeta.utils.batches import batched
from batchmeta.writers.journal_entry import RowId
from batchmeta.writers.model.cleaning import native_type
from batchmeta.writers.model.key_filters import key_filters
from batchmeta.writers.model.relations import id_field, may_keep_order, takes_names
from batchmeta.writers.model.target import Field, is_djangos

IDS_PER_QUERY = 10_000
COMPOSITE_IDS_PER_QUERY = 200


class StoredRow(NamedTuple):
    """A row at one moment."""

    digest: str
    """Covers its columns and its links."""
    values: dict[str, Any]
    """By attribute name, before any field of the site's own has converted them."""
    links: dict[str, list[RowId]]


class StoredRows:
    """One model's table, through none of the site's managers.

    Digests cover `columns`. By default that is all but those that any `save()` changes.
    """

    def __init__(self, model: Any, using: str, columns: Sequence[str] | None = None) -> None:
        self.model, self.using = model, using
        self.table = models.QuerySet[Any](model, using=using).order_by()
        self.fields: dict[str, Field] = {
            field.attname: field
            for field in model._meta.concrete_fields
            if not getattr(field, "generated", False)
        }
        lasting = [name for name, f in self.fields.items() if not getattr(f, "auto_now", False)]
        self.columns = [*(lasting if columns is None else columns)]
        self._as_stored = {name: _without_own_code(field) for name, field in self.fields.items()}

    def among(self, ids: Iterable[RowId], rows: Any = None) -> Iterator[models.QuerySet[Any]]:
        """Yield the rows that have these ids, some at a time. `rows` stands for the table."""
        rows, field = self.table if rows is None else rows.order_by(), self.model._meta.pk
        is_composite = len(self.model._meta.pk_fields) > 1
        for some in batched(ids, COMPOSITE_IDS_PER_QUERY if is_composite else IDS_PER_QUERY):
            if native_type(field) is not int:
                yield rows.filter(pk__in=[pk_of(self.model, id) for id in some])
            elif max(some) - min(some) + 1 == len(set(some)):  # type: ignore[operator]
                yield rows.filter(pk__gte=min(some), pk__lte=max(some))
            else:
                yield rows.filter(*key_filters(rows, [field], [*zip(some)]))

    def ids(self, ids: Iterable[RowId], rows: Any = None) -> set[RowId]:
        """Return those of the ids that the table has, or that `rows` have."""
        found = (some.values_list("pk", flat=True) for some in self.among(ids, rows))
        return {id_of(pk) for some in found for pk in some}

    def instances(self, ids: Iterable[RowId]) -> dict[RowId, models.Model]:
        """Return the rows that have these ids."""
        return {id_of(each.pk): each for some in self.among(ids) for each in some}

    def digests(self, ids: Collection[RowId], *, lock: bool = False) -> dict[RowId, str]:
        """Return what `read` does as each row's `digest`, at less cost."""
        digests = dict[RowId, str]()
        for rows in self.among(ids, self.table.select_for_update() if lock else None):
            digests.update(rows.values_list("pk", RowDigest(*self.columns)))
        if not set(map(type, digests)) <= {int, str}:
            digests = {id_of(pk): digest for pk, digest in digests.items()}
        for id, links in self._links(ids).items():
            digests[id] = _with_links(digests[id], links)
        return digests

    def read(self, ids: Collection[RowId], *, lock: bool = False) -> dict[RowId, StoredRow]:
        """Return the rows that have these ids."""
        values = [models.ExpressionWrapper(models.F(k), f) for k, f in self._as_stored.items()]
        found = [
            row
            for rows in self.among(ids, self.table.select_for_update() if lock else None)
            for row in rows.values_list("pk", RowDigest(*self.columns), *values)
        ]
        rows, links = {}, self._links(ids)
        for pk, digest, *row in found:
            own = links.get(id := id_of(pk), {})
            by_name = dict(zip(self.fields, row, strict=True))
            rows[id] = StoredRow(_with_links(digest, own), by_name, own)
        return rows

    def to_json(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return some of a `StoredRow`'s values as JSON, with nothing lost."""
        row: Any = SimpleNamespace(**values)
        return {
            name: value
            if type(value) in (NoneType, bool, int, str)
            else self._as_stored[name].value_to_string(row)
            for name, value in values.items()
        }

    def from_json(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return what the attributes of a row with these values would be, once it is loaded."""
        return {name: self._loaded(name, value) for name, value in values.items()}

    def _loaded(self, name: str, value: Any) -> Any:
        field, as_stored = _own_type(self.fields[name]), self._as_stored[name]
        if isinstance(field, models.JSONField) and value == "null":
            return getattr(models, "JSONNull", lambda: models.Value(None, models.JSONField()))()
        value = value if value in (None, "") else as_stored.to_python(value)
        if hasattr(field, "from_db_value") and not hasattr(as_stored, "from_db_value"):
            column = field.get_col(field.model._meta.db_table)
            return field.from_db_value(value, column, connections[self.using])
        return b"" if value == "" and isinstance(as_stored, models.BinaryField) else value

    def _links(self, ids: Collection[RowId]) -> dict[RowId, dict[str, list[RowId]]]:
        found: dict[RowId, dict[str, list[RowId]]] = defaultdict(dict)
        for link in self.model._meta.many_to_many:
            for rows in self.among(ids):
                for pk, other in self._pairs(link, rows):
                    if other is not None:
                        found[id_of(pk)].setdefault(link.name, []).append(id_of(other))
        return found

    def _pairs(self, link: Any, rows: models.QuerySet[Any]) -> Iterable[tuple[Any, Any]]:
        """Return the primary keys at both ends of each of these rows' links, in their order."""
        if takes_names(link):
            return rows.order_by(f"{link.name}__pk").values_list("pk", f"{link.name}__pk")
        source, other = f"{link.m2m_field_name()}__pk", f"{link.m2m_reverse_field_name()}__pk"
        through = models.QuerySet[Any](link.remote_field.through, using=self.using)
        through = through.filter(**{f"{source}__in": rows.values("pk")})
        ordered = through if may_keep_order(link) and through.ordered else through.order_by(other)
        return ordered.values_list(source, other)


def highest_id(rows: models.QuerySet[Any]) -> int | None:
    """Return the highest id of these rows, if the database numbers them as they are added."""
    field = rows.model._meta.pk
    if not isinstance(_own_type(field), models.AutoField):
        return None
    return int(rows.aggregate(id=models.Max("pk"))["id"] or 0)


def id_of(pk: Any) -> RowId:
    """Return a primary key as the journal holds it."""
    if isinstance(pk, tuple):
        return json.dumps([*map(id_of, pk)])
    return pk if type(pk) in (int, str) else str(pk)


def pk_of(model: Any, id: RowId) -> Any:
    """Undo `id_of`."""
    if len(fields := model._meta.pk_fields) == 1:
        return fields[0].to_python(id)
    return tuple(f.to_python(part) for f, part in zip(fields, json.loads(str(id)), strict=True))


def _own_type(field: Field) -> Any:
    return _own_type(id_field(field)) if field.is_relation else field


def _without_own_code(field: Field) -> Any:
    """Return the field as Django's own class, so that an encrypted value is kept encrypted."""
    own = _own_type(field)
    classes: Iterator[Any] = filter(is_djangos, type(own).__mro__)
    base = next(kind for kind in classes if issubclass(kind, models.Field))
    if base is models.Field or base.get_internal_type(own) != own.get_internal_type():
        plain: Any = getattr(models, own.get_internal_type(), models.TextField)()
    else:
        plain = copy.copy(own)
        plain.__class__ = base
    # As text, JSON's null differs from NULL, and a file is only its name.
    plain = models.TextField() if isinstance(plain, models.JSONField | models.FileField) else plain
    plain.attname = field.attname
    return plain


def _with_links(digest: str, links: Mapping[str, list[RowId]]) -> str:
    if not links:
        return digest
    return blake2b(json.dumps([digest, links], sort_keys=True).encode(), digest_size=8).hexdigest()
