"""Stores one row for `bulk=True`, where the bulk way cannot take it."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from django.db import models

from batchmeta.databases import dialect_of
from batchmeta.writers.model import ways
from batchmeta.writers.model.links import Links
from batchmeta.writers.model.relations import id_field
from batchmeta.writers.model.saver import Saver
from batchmeta.writers.model.target import Field, Target


class BulkSaver(Saver):
    """Passes over `save()` and the signals on purpose, as `bulk_create` and `update` do."""

    sends_signals = False

    def __init__(self, target: Target, clean: bool | None = None) -> None:
        super().__init__(target, bool(clean))
        if target.inserts and target.spans_tables:
            raise target.misconfigured("bulk=True cannot insert a model that has several tables")

    def why_plain(self, *, for_instances: bool = False) -> str | None:
        validation = self._own_validation(for_instances) if self._clean else None
        return validation or ways.by_table(self.target)

    def runs_site_code(self) -> bool:
        return False

    def fills_while_saving(self) -> bool:
        return False

    def deletes_singly(self) -> bool:
        return False

    def other_names(self) -> Collection[str]:
        return ()

    def accepts(self, field: Field) -> bool:
        return not field.many_to_many or not ways.stores_own_links(field)

    def _save(
        self,
        instance: models.Model,
        links: Mapping[Field, Sequence[Any]],
        update_fields: Sequence[Field] | None,
    ) -> None:
        target = self.target
        if instance._state.adding:
            target.table.bulk_create([instance])
            if links and instance.pk is None:
                instance.pk = dialect_of(target.connection).last_insert_id()
        else:
            loaded = [field for field in target.fields if field.attname in vars(instance)]
            fields = loaded if update_fields is None else update_fields
            values = {f.attname: f.pre_save(instance, False) for f in fields}
            for each in target.meta.pk_fields:
                values.pop(each.attname, None)
            if values:
                target.table.filter(pk=instance.pk).update(**values)
        for link, members in links.items():
            ids = dict.fromkeys(getattr(member, id_field(link).attname) for member in members)
            table = Links(target, link, keeps_unnamed=False)
            table.set({instance.pk: [*ids]}, table.stored([instance.pk]))
