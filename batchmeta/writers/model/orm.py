"""Writes rows through the ORM, on any database."""

from django.db import connections
from django.db.models import Model

from batchmeta.writers.model.relations import find
from batchmeta.writers.model.rows import Row
from batchmeta.writers.model.target import Field, Target


def insert(target: Target, rows: list[Row], updates: tuple[Field, ...]) -> None:
    if target.key and not updates:
        # `ignore_conflicts` would also hide a clash on any other unique constraint.
        keys = [row.key(target.key) for row in rows]
        present = find(target.objects, target.key, set(filter(None, keys)), target.key[0])
        rows = [row for row, key in zip(rows, keys, strict=True) if key not in present]
    instances = [row.build(target.model) for row in rows]
    if not updates:
        ignore = target.on_conflict == "ignore" and not target.key
        target.objects.bulk_create(instances, ignore_conflicts=ignore)
        return
    names_key = connections[target.using].features.supports_update_conflicts_with_target
    if not names_key and _may_clash_elsewhere(target, instances):
        instances = _insert_the_new(target, rows, instances)
    target.objects.bulk_create(
        instances,
        update_conflicts=True,
        unique_fields=[field.name for field in target.key] if names_key else None,
        update_fields=[field.name for field in updates],
    )


def _may_clash_elsewhere(target: Target, instances: list[Model]) -> bool:
    """Whether MySQL, which updates the row met on any unique index, could meet the wrong one."""
    harmless = [set(target.key)]
    if all(instance.pk is None for instance in instances):
        harmless.append(set(target.meta.pk_fields))
    return any(fields not in harmless for fields in target.unique_sets())


def _insert_the_new(target: Target, rows: list[Row], instances: list[Model]) -> list[Model]:
    """Return the others with their rows' primary keys, the index that MySQL tries first."""
    keys = [row.key(target.key) for row in rows]
    present = find(target.objects, target.key, set(filter(None, keys)), target.meta.pk)
    new, old = [], []
    for key, instance in zip(keys, instances, strict=True):
        if key in present:
            [instance.pk] = present[key]
            old.append(instance)
        else:
            new.append(instance)
    target.objects.bulk_create(new)
    return old


def update(target: Target, rows: list[Row], updates: tuple[Field, ...]) -> None:
    # `bulk_update` matches primary keys only, and its CASE for each value costs as much as this.
    for row in rows:
        instance = row.build(target.model)
        key = {field.attname: row.values[field.attname] for field in target.key}
        values = {field.attname: field.pre_save(instance, False) for field in updates}
        target.objects.filter(**key).update(**values)
