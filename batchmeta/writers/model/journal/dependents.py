"""Finds the rows that refer to some others, and says what deleting those would do to them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple

from django.db import models
from django.db.models.deletion import get_candidate_relations_to_delete

from batchmeta.utils.batches import batched
from batchmeta.writers.journal_entry import RowId
from batchmeta.writers.model.journal.stored_rows import StoredRows, id_of, pk_of
from batchmeta.writers.model.relations import takes_names

IDS_PER_QUERY = 900

Effect = Literal["deletes", "unlinks", "changes", "forbids"]
EFFECTS: dict[str, Effect] = {
    **dict.fromkeys(["CASCADE", "DB_CASCADE"], "deletes"),
    **dict.fromkeys(["PROTECT", "RESTRICT", "DO_NOTHING"], "forbids"),
}


class Dependent(NamedTuple):
    """A row that refers to `root`, or to a row that would be deleted with it."""

    root: RowId
    model: Any
    id: RowId
    effect: Effect
    field: Any
    """By which it refers. For a link, the many-to-many field."""
    is_direct: bool

    @property
    def name(self) -> str:
        """Tells it from every other dependent of any root."""
        return f"{self.root} {self.model._meta.label} {self.id} {self.field.name}"

    def is_of(self, model: Any) -> bool:
        """Whether it is a row of the same table as the model's, and not only linked to one."""
        same_table = issubclass(model._meta.concrete_model, self.model._meta.concrete_model)
        return same_table and self.effect != "unlinks"


def dependents(
    rows: StoredRows, ids: Collection[RowId], follows: Callable[[Dependent], bool]
) -> Iterator[Dependent]:
    """Yield what refers to these rows, and to each deleted dependent that `follows` accepts.

    The rows' own many-to-many links are left out, as they count as a part of each row.
    """
    level: dict[Any, dict[RowId, set[RowId]]] = {rows.model: {id: {id} for id in ids}}
    seen, is_direct = {(id, rows.model, id) for id in ids}, True
    while level:
        below: dict[Any, dict[RowId, set[RowId]]] = defaultdict(lambda: defaultdict(set))
        for model, roots in level.items():
            for target, kind, id, effect, field in _referring(model, roots, rows.using, is_direct):
                for root in roots.get(target, ()):
                    if (root, kind, id) in seen:
                        continue
                    yield (each := Dependent(root, kind, id, effect, field, is_direct))
                    if effect == "deletes" and follows(each):
                        seen.add((root, kind, id))
                        below[kind][id].add(root)
        level, is_direct = below, False


def _referring(
    model: Any, ids: Collection[RowId], using: str, without_own_links: bool
) -> Iterator[tuple[RowId, Any, RowId, Effect, Any]]:
    links = model._meta.many_to_many if without_own_links else ()
    of_names = [link.remote_field.through for link in links if takes_names(link)]
    for some in batched(ids, IDS_PER_QUERY):
        pks, by_text = [pk_of(model, id) for id in some], {str(id): id for id in some}
        for rows, column, end, effect, field in _relations(model, pks, using):
            kind = rows.model if end == "pk" else rows.model._meta.get_field(end[:-4]).related_model
            is_own = field in links and (
                field.remote_field.symmetrical or column == f"{field.m2m_field_name()}__pk"
            )
            if not (is_own or rows.model in of_names):
                for target, pk in rows.order_by().values_list(column, end).iterator():
                    yield by_text.get(str(target), id_of(target)), kind, id_of(pk), effect, field


def _relations(
    model: Any, pks: list[Any], using: str
) -> Iterator[tuple[Any, str, str, Effect, Any]]:
    """Yield the referring rows of each relation, with the columns of their two ends."""
    relations: Any = get_candidate_relations_to_delete(model._meta)
    for relation in relations:
        field, kind = relation.field, relation.related_model
        on_delete = getattr(field.remote_field.on_delete, "__name__", "")
        if on_delete == "DO_NOTHING" and not field.db_constraint:
            continue  # As a table of history does, it may name rows that are gone.
        column = f"{field.name}__pk"
        rows = models.QuerySet[Any](kind, using=using).filter(**{f"{column}__in": pks})
        if declaring := kind._meta.auto_created:
            link = next(f for f in declaring._meta.many_to_many if f.remote_field.through is kind)
            [other] = {link.m2m_field_name(), link.m2m_reverse_field_name()} - {field.name}
            yield rows, column, f"{other}__pk", "unlinks", link
        else:
            yield rows, column, "pk", EFFECTS.get(on_delete, "changes"), field
    for field in model._meta.private_fields:
        if hasattr(field, "object_id_field_name"):
            rows = field.bulk_related_objects([SimpleNamespace(pk=pk) for pk in pks], using)
            if isinstance(rows, models.QuerySet):
                yield rows, field.object_id_field_name, "pk", "deletes", field
