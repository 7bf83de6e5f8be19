"""What batchmeta's migrations need beyond Django's own operations."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, cast

from django.db import migrations, models, router
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.operations.base import Operation
from django.db.migrations.state import ProjectState

from batchmeta.databases import offline
from batchmeta.databases.schema import schema_of
from batchmeta.migrations._adoption import Adoption, Model
from batchmeta.models.schema import belongs_in


class PinnedMigration(migrations.Migration):
    """Changes the database that the DATABASE setting names, and no other.

    What it would create and finds there already, it adopts. Going back leaves that in place.
    """

    def apply(
        self, project_state: ProjectState, schema_editor: Any, collect_sql: bool = False
    ) -> ProjectState:
        if not self._belongs(schema_editor):
            return self.mutate_state(project_state, preserve=False)
        with _without_routers():
            return self._apply(project_state, schema_editor, collect_sql)

    def unapply(
        self, project_state: ProjectState, schema_editor: Any, collect_sql: bool = False
    ) -> ProjectState:
        if not self._belongs(schema_editor):
            return project_state
        with _without_routers():
            return self._unapply(project_state, schema_editor, collect_sql)

    def _apply(
        self, project_state: ProjectState, schema_editor: Any, collect_sql: bool
    ) -> ProjectState:
        schema_editor.sql_create_table += schema_of(schema_editor.connection).table_options
        if collect_sql:
            return super().apply(project_state, schema_editor, collect_sql)
        adoption = Adoption(schema_editor)
        created = self._creates(project_state)
        adoption.require_fit(model for _, model in created.values() if model)
        found = {op: what for op, what in created.items() if adoption.exists(what[0])}
        adoption.forget(name for name, _ in created.values())
        for name, model in found.values():
            adoption.adopt(name, model)
        present = [op for op, column in self._adds(project_state) if adoption.has_column(*column)]
        return self._leaving([*found, *present]).apply(project_state, schema_editor)

    def _unapply(
        self, project_state: ProjectState, schema_editor: Any, collect_sql: bool
    ) -> ProjectState:
        if collect_sql:
            return super().unapply(project_state, schema_editor, collect_sql)
        adoption = Adoption(schema_editor)
        names = {op: name for op, (name, _) in self._creates(project_state).items()}
        adopted = adoption.adopted()
        # What is missing was dropped by hand, as with the SQL of `batch schema --drop`.
        left = [op for op, name in names.items() if name in adopted or not adoption.exists(name)]
        left += [
            op
            for op, (table, column) in self._adds(project_state)
            if table in adopted or not adoption.has_column(table, column)
        ]
        for op in self.operations:
            if isinstance(op, _OnlineIndexChange):
                table = project_state.models[self.app_label, op.model_name].options["db_table"]
                left += [op] if table in adopted or not adoption.exists(table) else []
        project_state = self._leaving(left).unapply(project_state, schema_editor)
        adoption.forget(names.values())
        return project_state

    def _belongs(self, schema_editor: Any) -> bool:
        connection = schema_editor.connection
        return offline.is_offline(connection) or belongs_in(connection.alias)

    def _creates(self, before: ProjectState) -> dict[Operation, tuple[str, Model | None]]:
        """The operations that create a table or a sequence, with its name and its model."""
        apps = self.mutate_state(before).apps
        created: dict[Operation, tuple[str, Model | None]] = {}
        for operation in self.operations:
            if isinstance(operation, CreateSequence):
                created[operation] = operation.name, None
            elif isinstance(operation, migrations.CreateModel):
                model = apps.get_model(self.app_label, operation.name)
                if not model._meta.proxy:
                    created[operation] = model._meta.db_table, model
        return created

    def _adds(self, before: ProjectState) -> Iterator[tuple[Operation, tuple[str, str]]]:
        """The operations that add a column, with the names of its table and of itself."""
        for operation in self.operations:
            if isinstance(operation, AddColumn):
                model = before.models[self.app_label, operation.model_name_lower]
                yield operation, (model.options["db_table"], operation.name)

    def _leaving(self, untouched: Container[Operation]) -> migrations.Migration:
        """This migration, with some operations kept from the database."""
        plain: Any = migrations.Migration(self.name, self.app_label)
        plain.atomic = self.atomic
        plain.operations = [
            migrations.SeparateDatabaseAndState(state_operations=[op]) if op in untouched else op
            for op in self.operations
        ]
        return cast(migrations.Migration, plain)


class AddColumn(migrations.AddField):
    """Adds a field with a constant `db_default` to a table that is in use, rewriting no row."""

    def database_forwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        model = states[1].apps.get_model(app_label, self.model_name)
        field = model._meta.get_field(self.name)
        # SQLite's own editor would copy the table, which a constant default does not need.
        add = partial(BaseDatabaseSchemaEditor.add_field, schema_editor, model, field)
        if schema_editor.collect_sql:
            add()
        else:
            schema_of(schema_editor.connection).alter_table(model._meta.db_table, add)


class _OnlineIndexChange(Operation):
    """Adds or removes an index or a partial unique constraint, on a table that is in use.

    Its migration must not be atomic. A change that is already made is left alone, so the migration
    can be run again after it was interrupted.
    """

    def __init__(self, model_name: str, name: str) -> None:
        self.model_name, self.name = model_name, name

    def database_forwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        before, after = (state.apps.get_model(app_label, self.model_name) for state in states)
        database, table = schema_of(schema_editor.connection), after._meta.db_table
        if wanted := self._find(after):
            statement, change = wanted.create_sql(after, schema_editor), database.create_index
        else:
            statement = self._find(before).remove_sql(before, schema_editor)
            change = database.drop_index
        sql = database.without_blocking(str(statement))
        if schema_editor.collect_sql:
            schema_editor.execute(sql, None)
        else:
            change(table, self.name, sql)

    def database_backwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        self.database_forwards(app_label, schema_editor, *states)

    def _find(self, model: Any) -> Any:
        both = (*model._meta.indexes, *model._meta.constraints)
        return next((index for index in both if index.name == self.name), None)


class AddIndexOnline(_OnlineIndexChange):
    """See `_OnlineIndexChange`."""

    def __init__(self, model_name: str, index: models.Index | models.UniqueConstraint) -> None:
        super().__init__(model_name, index.name)
        self.index = index

    def describe(self) -> str:
        return f"Create index {self.name}"

    def state_forwards(self, app_label: str, state: ProjectState) -> None:
        if isinstance(self.index, models.Index):
            state.add_index(app_label, self.model_name, self.index)
        else:
            state.add_constraint(app_label, self.model_name, self.index)


class RemoveIndexOnline(_OnlineIndexChange):
    """See `_OnlineIndexChange`."""

    def describe(self) -> str:
        return f"Remove index {self.name}"

    def state_forwards(self, app_label: str, state: ProjectState) -> None:
        state.remove_index(app_label, self.model_name, self.name)
        state.remove_constraint(app_label, self.model_name, self.name)


@contextmanager
def _without_routers() -> Iterator[None]:
    """Keep each of Django's operations from asking the routers again."""
    routers, router.routers = router.routers, []
    try:
        yield
    finally:
        router.routers = routers


class CreateSequence(Operation):
    def __init__(self, name: str) -> None:
        self.name = name

    def describe(self) -> str:
        return f"Create sequence {self.name}"

    def state_forwards(self, app_label: str, state: ProjectState) -> None:
        """No model stands for a sequence."""

    def database_forwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        for statement in schema_of(schema_editor.connection).create_sequence(self.name):
            schema_editor.execute(statement)

    def database_backwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        for statement in schema_of(schema_editor.connection).drop_sequence(self.name):
            schema_editor.execute(statement)
