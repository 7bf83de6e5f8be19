"""`batch schema`, and the tables that the other verbs need."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from django.core.management.base import CommandError
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations import Migration
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from batchmeta import conf
from batchmeta.databases import dialect, offline
from batchmeta.databases.schema import ALTER_LOCK_TIMEOUT, schema_of
from batchmeta.management.output import Output
from batchmeta.management.verbs import argument, flag, verb
from batchmeta.models.schema import APP, create, missing_table, sequences

LAST_MIGRATION = {"0.1": "0001_initial", "0.2": "0003_tables"}
"""Of each earlier release."""


@verb(
    flag("--drop", "Print what drops them instead."),
    argument(
        "--upgrade-from",
        choices=LAST_MIGRATION,
        help="Print what upgrades the tables of that release instead.",
    ),
    argument("--platform", choices=offline.PLATFORMS, help="By default, the site's own."),
)
def schema(
    output: Output, drop: bool, upgrade_from: str | None, platform: str | None, **_: Any
) -> None:
    """Print the SQL that creates batchmeta's tables. It changes nothing."""
    platform = platform or dialect().platform
    if platform not in offline.PLATFORMS:
        raise CommandError(f"Give --platform: one of {', '.join(offline.PLATFORMS)}.")
    if drop and upgrade_from:
        raise CommandError("Give either --drop or --upgrade-from.")
    connection = offline.connect(platform)
    if upgrade_from:
        statements = list(_upgrade(connection, LAST_MIGRATION[upgrade_from]))
    else:
        statements = _drop(connection) if drop else _create(connection)
    output.stream.writelines(f"{statement}\n" for statement in statements)


def _create(connection: BaseDatabaseWrapper) -> list[str]:
    with connection.schema_editor(collect_sql=True, atomic=False) as editor:
        create(editor, _models())
    return list(editor.collected_sql)


def _drop(connection: BaseDatabaseWrapper) -> list[str]:
    with connection.schema_editor(collect_sql=True, atomic=False) as editor:
        for model in reversed(_models()):
            editor.delete_model(model)
        for name in sequences():
            for statement in schema_of(connection).drop_sequence(name):
                editor.execute(statement)
    return list(editor.collected_sql)


def _upgrade(connection: BaseDatabaseWrapper, applied: str) -> Iterator[str]:
    loader = MigrationLoader(None)
    state = loader.project_state((APP, applied))
    plan = loader.graph.forwards_plan(*loader.graph.leaf_nodes(APP))
    for key in plan[plan.index((APP, applied)) + 1 :]:
        with connection.schema_editor(collect_sql=True, atomic=False) as editor:
            state = loader.graph.nodes[key].apply(state, editor, collect_sql=True)
        statements = (each for each in editor.collected_sql if not each.startswith("--"))
        for locks_table, some in groupby(statements, lambda each: each.startswith("ALTER TABLE")):
            if locks_table and connection.vendor == "postgresql":
                yield f"SET lock_timeout = '{ALTER_LOCK_TIMEOUT}';"
                yield from some
                yield "RESET lock_timeout;"
            else:
                yield from some


def _models() -> list[type[Model]]:
    """Return the models with a table as the migrations leave them, in the order of creation."""
    loader = MigrationLoader(None)
    state = loader.project_state(loader.graph.leaf_nodes(APP))
    models = (state.apps.get_model(app, name) for app, name in state.models)
    return [model for model in models if not model._meta.proxy]


def initialize() -> None:
    """Apply batchmeta's own migrations where INITIALIZE_SCHEMA says so, and require its tables."""
    mode = conf.get().INITIALIZE_SCHEMA
    wanted = mode == "always" or (mode == "embedded" and dialect().connection.vendor == "sqlite")
    if wanted and conf.has_queue() and _pending(MigrationExecutor(dialect().connection)):
        with schema_of(dialect().connection).lock():
            # Another process may have migrated while this one waited.
            executor = MigrationExecutor(dialect().connection)
            if plan := _pending(executor):
                executor.migrate(None, plan)
    require_tables()


def require_tables() -> None:
    """Raise a `CommandError` that says to migrate, if one of batchmeta's tables is missing."""
    if conf.has_queue() and (missing := missing_table()):
        alias = conf.get().DATABASE
        option = "" if alias == "default" else f" --database {alias}"
        raise CommandError(f"The table {missing} is missing. Run `manage.py migrate{option}`.")


def _pending(executor: MigrationExecutor) -> list[tuple[Migration, bool]]:
    return executor.migration_plan(executor.loader.graph.leaf_nodes(APP))
