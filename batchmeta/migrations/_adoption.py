"""Takes on tables and sequences that Spring Batch or a DBA made, changing no row and no column."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.apps import apps
from django.core.management.base import CommandError
from django.db import models
from django.db.migrations.recorder import MigrationRecorder

from batchmeta import conf
from batchmeta.databases.schema import schema_of

Model = type[models.Model]

# Adopted names are noted among the applied migrations, under a label that no app can have.
LABEL = "batchmeta:adopted"


class Adoption:
    def __init__(self, schema_editor: Any) -> None:
        self.editor = schema_editor
        self.connection = schema_editor.connection
        self.recorder = MigrationRecorder(self.connection)
        # Spring's script spells its names in capitals, and some databases keep them so.
        self.existing = {name.lower(): name for name in schema_of(self.connection).relations()}

    def exists(self, name: str) -> bool:
        return name.lower() in self.existing

    def has_column(self, table: str, column: str) -> bool:
        return self.exists(table) and column in self._columns(self.existing[table.lower()])

    def require_fit(self, tables: Iterable[Model]) -> None:
        """Refuse before anything is changed, as not every database can roll that back."""
        found = [model for model in tables if self.exists(model._meta.db_table)]
        if problems := [problem for model in found for problem in self._problems(model)]:
            raise CommandError(f"batchmeta cannot adopt the existing tables. {' '.join(problems)}")

    def adopt(self, name: str, model: Model | None = None) -> None:
        if model:
            for index in list(self._missing_indexes(model)):
                self.editor.execute(index.create_sql(model, self.editor), None)
        self.recorder.migration_qs.get_or_create(app=LABEL, name=name)

    def adopted(self) -> set[str]:
        return {name for app, name in self.recorder.applied_migrations() if app == LABEL}

    def forget(self, names: Iterable[str]) -> None:
        self.recorder.migration_qs.filter(app=LABEL, name__in=list(names)).delete()

    def _columns(self, table: str) -> set[str]:
        with self.connection.cursor() as cursor:
            described = self.connection.introspection.get_table_description(cursor, table)
        return {column.name.lower() for column in described}

    def _problems(self, model: Model) -> Iterator[str]:
        table = self.existing[model._meta.db_table.lower()]
        if table != model._meta.db_table and not self.connection.features.ignores_table_name_case:
            yield f"{table} is not {model._meta.db_table}: spell TABLE_PREFIX in its case."
            return
        columns = self._columns(table)
        wanted = (str(field.column) for field in model._meta.local_concrete_fields)
        if lacking := [column for column in wanted if column not in columns]:
            yield f"{table} lacks {', '.join(lacking)}."

        sequences = {
            "JobInstance": conf.instance_sequence(),
            "JobExecution": conf.execution_sequence(),
            "StepExecution": conf.step_sequence(),
        }
        sequence = sequences.get(model.__name__)
        if not sequence or self.exists(sequence):
            return
        # A new sequence would hand out ids that are taken, or that Spring Batch hands out too.
        if model.__name__ == "JobInstance":
            for version, name in ((5, "job_seq"), (6, "job_instance_seq")):
                if self.exists(conf.table(name)):
                    yield f"They are Spring Batch {version}'s: set SPRING_BATCH_VERSION to that."
                    return
        if model._base_manager.using(self.connection.alias).exists():
            yield f"{table} has rows but no sequence: create {sequence}, above its highest id."

    def _missing_indexes(self, model: Model) -> Iterator[Any]:
        meta = model._meta
        with self.connection.cursor() as cursor:
            table = self.existing[meta.db_table.lower()]
            present = self.connection.introspection.get_constraints(cursor, table)
        names = {name.lower() for name in present}
        indexed = [
            ([str(column).lower() for column in found["columns"]], unique)
            for found in present.values()
            if (unique := found["unique"] or found["primary_key"]) or found["index"]
        ]

        def covered(index: Any) -> bool:
            columns = [meta.get_field(name.lstrip("-")).column for name in index.fields]  # type: ignore[union-attr]
            if isinstance(index, models.UniqueConstraint):
                return (columns, True) in indexed
            return any(other[: len(columns)] == columns for other, _ in indexed)

        # Not those that a later migration removes: SQL that was printed since never had them.
        metas = (each._meta for each in apps.get_app_config(meta.app_label).get_models())
        today = next(each for each in metas if each.db_table == meta.db_table and not each.proxy)
        kept = {index.name for index in (*today.constraints, *today.indexes)}
        wanted = [index for index in (*meta.constraints, *meta.indexes) if index.name in kept]
        for index in (*wanted, *_implied_indexes(model)):
            if index.name.lower() not in names and (index.condition or not covered(index)):
                yield index


def _implied_indexes(model: Model) -> Iterator[Any]:
    """Spring Batch indexes no foreign key, and its parameters have no primary key."""
    meta: Any = model._meta
    keys = [[field.name] for field in meta.local_concrete_fields if field.db_index]
    if meta.is_composite_pk:
        keys.append([meta.pk_fields[0].name])
    for fields in keys:
        index = models.Index(fields=fields)
        index.set_name_with_model(model)
        yield index
