"""`batch schema`, and the tables that the other verbs need."""

from typing import Any

from django.apps import apps
from django.core.management.base import CommandError
from django.db.migrations import Migration
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.state import ProjectState

from batchmeta import conf
from batchmeta.databases import dialect, offline
from batchmeta.management.output import Output
from batchmeta.management.verbs import argument, flag, verb

APP = "batchmeta"


@verb(
    flag("--drop", "Print what drops them instead."),
    argument("--platform", choices=offline.PLATFORMS, help="By default, the site's own."),
)
def schema(output: Output, drop: bool, platform: str | None, **_: Any) -> None:
    """Print the SQL that creates batchmeta's tables. It changes nothing."""
    platform = platform or dialect().platform
    if platform not in offline.PLATFORMS:
        raise CommandError(f"Give --platform: one of {', '.join(offline.PLATFORMS)}.")
    graph = MigrationLoader(None).graph
    plan = [graph.nodes[key] for leaf in graph.leaf_nodes(APP) for key in graph.forwards_plan(leaf)]
    steps, state = [], ProjectState()
    for migration in plan:
        steps.append((migration, state))
        state = migration.mutate_state(state)

    connection = offline.connect(platform)
    for migration, before in reversed(steps) if drop else steps:
        with connection.schema_editor(collect_sql=True, atomic=False) as editor:
            change = migration.unapply if drop else migration.apply
            change(before, editor, collect_sql=True)
        output.stream.writelines(f"{s}\n" for s in editor.collected_sql if not s.startswith("--"))


def initialize() -> None:
    """Apply batchmeta's own migrations where INITIALIZE_SCHEMA says so, and require its tables."""
    mode = conf.get().INITIALIZE_SCHEMA
    wanted = mode == "always" or (mode == "embedded" and dialect().connection.vendor == "sqlite")
    if wanted and conf.has_queue() and _pending(MigrationExecutor(dialect().connection)):
        with dialect().schema_lock():
            # Another process may have done it while this one waited.
            executor = MigrationExecutor(dialect().connection)
            if plan := _pending(executor):
                executor.migrate(None, plan)
    require_tables()


def require_tables() -> None:
    """Raise a `CommandError` that says to migrate, if one of batchmeta's tables is missing."""
    if not conf.has_queue():
        return
    present = {name.lower() for name in dialect().relations()}
    tables = (model._meta.db_table for model in apps.get_app_config(APP).get_models())
    if missing := next((table for table in tables if table.lower() not in present), None):
        alias = conf.get().DATABASE
        option = "" if alias == "default" else f" --database {alias}"
        raise CommandError(f"The table {missing} is missing. Run `manage.py migrate{option}`.")


def _pending(executor: MigrationExecutor) -> list[tuple[Migration, bool]]:
    return executor.migration_plan(executor.loader.graph.leaf_nodes(APP))
