"""Where batchmeta's tables belong, what creates them, and whether they are as the code expects."""

from collections.abc import Iterable
from typing import Any

from django.apps import AppConfig, apps
from django.db import connections, router
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.databases.missing_columns import columns_of
from batchmeta.databases.schema import schema_of

APP = "batchmeta"


def belongs_in(alias: str) -> bool:
    """Whether `migrate` is to create batchmeta's tables in this database."""
    ours = alias == conf.get().DATABASE and not conf.get().READ_ONLY
    # A router may keep the tables out altogether. Where they go is the setting's to say.
    return ours and any(router.allow_migrate(each, APP) for each in connections)


def sequences() -> list[str]:
    """Return the names of the sequences that number history."""
    return [conf.instance_sequence(), conf.execution_sequence(), conf.step_sequence()]


def create(editor: Any, models: Iterable[type[Model]]) -> None:
    """Create the sequences, and the tables of these models."""
    database = schema_of(editor.connection)
    editor.sql_create_table += database.table_options
    for name in sequences():
        for statement in database.create_sequence(name):
            editor.execute(statement)
    for model in models:
        editor.create_model(model)


def create_without_migrations(sender: AppConfig, using: str, **kwargs: Any) -> None:
    """Before `migrate`, do the migrations' work on a new database if they are switched off.

    Django would create only the tables: with no sequences, in MySQL with a collation that takes
    "a" and "A" for one key, and wherever the routers say.
    """
    if MigrationLoader.migrations_module(APP)[0] is not None or not belongs_in(using):
        return
    if not _relations(using) & {_table(model) for model in _models()}:
        with connections[using].schema_editor() as editor:
            create(editor, _models())


def missing_table() -> str | None:
    """Return the name of one of batchmeta's tables that its database lacks, if any."""
    present = _relations(conf.get().DATABASE)
    return next((m._meta.db_table for m in _models() if _table(m) not in present), None)


def is_current() -> bool:
    """Whether every table and column is there that this release of batchmeta uses."""
    return not (missing_table() or any(map(missing_fields, _models())))


def missing_fields(model: type[Model]) -> set[str]:
    """Return the fields of one of batchmeta's models for which its table has no column."""
    columns = columns_of(dialect().connection, model._meta.db_table)
    return {field.name for field in model._meta.concrete_fields if field.column not in columns}


def has_table(model: type[Model], alias: str) -> bool:
    """Whether a database has a model's table. One in a named schema is taken to be there."""
    return "." in _table(model) or _table(model) in _relations(alias)


def _models() -> list[type[Model]]:
    return [model for model in apps.get_app_config(APP).get_models() if not model._meta.proxy]


def _table(model: type[Model]) -> str:
    return model._meta.db_table.lower()


def _relations(alias: str) -> set[str]:
    return {name.lower() for name in schema_of(connections[alias]).relations()}
