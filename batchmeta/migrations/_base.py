"""What batchmeta's migrations need beyond Django's own operations."""

from typing import Any

from django.db import migrations, router
from django.db.migrations.operations.base import Operation
from django.db.migrations.state import ProjectState

from batchmeta import conf
from batchmeta.databases import dialect


class PinnedMigration(migrations.Migration):
    """Changes the database that the DATABASE setting names, and no other."""

    def apply(
        self, project_state: ProjectState, schema_editor: Any, collect_sql: bool = False
    ) -> ProjectState:
        if schema_editor.connection.alias != conf.get().DATABASE:
            return self.mutate_state(project_state, preserve=False)
        return super().apply(project_state, schema_editor, collect_sql)

    def unapply(
        self, project_state: ProjectState, schema_editor: Any, collect_sql: bool = False
    ) -> ProjectState:
        if schema_editor.connection.alias != conf.get().DATABASE:
            return project_state
        return super().unapply(project_state, schema_editor, collect_sql)


class CreateSequence(Operation):
    def __init__(self, name: str) -> None:
        self.name = name

    def describe(self) -> str:
        return f"Create sequence {self.name}"

    def state_forwards(self, app_label: str, state: ProjectState) -> None:
        """No model stands for a sequence."""

    def database_forwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        alias = schema_editor.connection.alias
        if router.allow_migrate(alias, app_label):
            for statement in dialect(alias).create_sequence(self.name):
                schema_editor.execute(statement)

    def database_backwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        alias = schema_editor.connection.alias
        if router.allow_migrate(alias, app_label):
            for statement in dialect(alias).drop_sequence(self.name):
                schema_editor.execute(statement)
