"""Migration operations that start a data change in the background, and later rely on it."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from django.apps import apps as global_apps
from django.core.management.base import CommandError
from django.db import DEFAULT_DB_ALIAS, connections, router
from django.db.migrations import Migration
from django.db.migrations.operations.base import Operation, OperationCategory
from django.db.migrations.state import ProjectState
from django.db.models import Model, QuerySet

from batchmeta import conf
from batchmeta.databases.postgresql.replicas import ReplicaThrottle
from batchmeta.definitions import middleware, registry
from batchmeta.exceptions import BatchError, InvalidParameters, UnknownJob
from batchmeta.models import schema
from batchmeta.operations import backfills
from batchmeta.reports.backfills import Backfill

__all__ = ["EnqueueJob", "RequireJob", "replicas_within"]

SQUASHED = (
    "If the migration is a squashed one, move its file aside for this deploy, so that Django "
    "applies the migrations that it replaces."
)


def replicas_within(seconds: float) -> ReplicaThrottle:
    """Return a `throttle` that pauses while a PostgreSQL standby is more than `seconds` behind."""
    return ReplicaThrottle(seconds)


class _JobOperation(Operation):
    """An operation on a job that changes the rows of `model`, as in "shop.Customer"."""

    category = OperationCategory.PYTHON
    reduces_to_sql = False

    def __init__(self, name: str, model: str) -> None:
        if not isinstance(name, str):
            raise TypeError("Give the job's name as text, since a migration outlives its code.")
        if not (isinstance(model, str) and model.count(".") == 1):
            raise ValueError(f'model= takes a label such as "shop.Customer", not {model!r}.')
        self.name, self.model = name, model

    def state_forwards(self, app_label: str, state: ProjectState) -> None:
        """It changes no model."""

    def _model_in(self, state: ProjectState, alias: str) -> type[Model] | None:
        """Return the model as the migration has it, unless routers keep it out of the database."""
        try:
            model: type[Model] = state.apps.get_model(self.model)
        except LookupError:
            raise CommandError(
                f"{type(self).__name__}({self.name!r}) finds no model {self.model}. Check its "
                "spelling, and that this migration depends on the one that creates it."
            ) from None
        return model if router.allow_migrate_model(alias, model) else None


class EnqueueJob(_JobOperation):
    """Queues a job with its default parameters, unless the model's table is empty.

    Reversing it cancels the job.
    """

    def describe(self) -> str:
        return f"Enqueue job {self.name} for {self.model}"

    def database_forwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        backfill = Backfill(self.name, alias := schema_editor.connection.alias)
        if not (model := self._model_in(states[0], alias)):
            return
        if _has_rows(model, alias):
            self._require_job()
            backfills.begin(backfill)
            _queued_by(schema_editor).add(self.name)
        else:
            backfills.begin_empty(backfill)

    def database_backwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        if self._model_in(states[0], alias := schema_editor.connection.alias):
            backfills.reverse(Backfill(self.name, alias))

    def _require_job(self) -> None:
        try:
            backfills.request(self.name)
        except BatchError as error:
            problem = f"{self.model} has rows, but {self.name} cannot be queued for them."
            raise CommandError(f"{problem} {_remedy(error)}") from None


class RequireJob(_JobOperation):
    """Stops `migrate` unless the job has completed, or the model's table is empty."""

    def describe(self) -> str:
        return f"Require that job {self.name} has completed for {self.model}"

    def database_forwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        backfill = Backfill(self.name, alias := schema_editor.connection.alias)
        if not ((model := self._model_in(states[0], alias)) and _has_rows(model, alias)):
            return
        if backfill.names & _queued_by(schema_editor):
            raise CommandError(
                f"{self.model} has rows, and {self.name} cannot run between two operations of one "
                f"migration. Put RequireJob in a later migration than EnqueueJob. {SQUASHED}"
            )
        if not backfill.is_done:
            raise CommandError("\n".join(self._explain(backfill, model)))
        backfills.withdraw(backfill, "Another run has done its work.")

    def database_backwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        """It has changed nothing."""

    def _explain(self, backfill: Backfill, model: type[Model]) -> Iterator[str]:
        yield f"This migration needs {self.name} to have finished with {self.model}."
        try:
            backfills.request(self.name)
        except BatchError as error:
            yield f"The job {backfill.describe()} {_remedy(error)}"
            return
        yield f"The job {backfill.describe()}"
        yield "To finish it now, run this, and then migrate again:\n"
        yield from (f"    python manage.py {shlex.join(words)}" for words in _commands(backfill))
        if missing := _fields_to_come(model):
            yield (
                f"\nIn today's code {self.model} also has {', '.join(missing)}, which a later "
                "migration adds. The command does not read those columns. If the job needs them, "
                "or inserts rows, run it from the release that has its EnqueueJob."
            )


def check_plan(
    using: str, apps: Any = None, plan: Sequence[tuple[Migration, bool]] = (), **kwargs: Any
) -> None:
    """Before `migrate` changes anything, refuse to stop halfway through what cannot roll back."""
    for migration, backwards in plan or ():
        if backwards or (migration.atomic and connections[using].features.can_rollback_ddl):
            continue
        has_changed = False
        for operation in migration.operations:
            if has_changed and isinstance(operation, _JobOperation):
                _check_operation(operation, migration, apps, using)
            has_changed |= not isinstance(operation, RequireJob)


def _check_operation(operation: _JobOperation, migration: Migration, apps: Any, alias: str) -> None:
    try:
        model = apps.get_model(operation.model)
    except LookupError:  # It has yet to be created.
        return
    if not (router.allow_migrate_model(alias, model) and _has_rows(model, alias)):
        return
    if isinstance(operation, EnqueueJob):
        operation._require_job()
    elif not Backfill(operation.name, alias).is_done:
        raise CommandError(
            f"{operation.name} has not finished, so {migration} would stop halfway, and it cannot "
            f"be rolled back. Make RequireJob the first operation of a migration. {SQUASHED}"
        )


def _has_rows(model: type[Model], alias: str) -> bool:
    concrete: Any = model._meta.concrete_model
    if not (concrete._meta.managed or schema.has_table(concrete, alias)):
        return False
    # Past every manager, since even the base manager may hide rows.
    return QuerySet(concrete, using=alias).exists()


def _fields_to_come(model: type[Model]) -> list[str]:
    """Return the fields that the model has in the code, and has no column for in this migration."""
    try:
        today = global_apps.get_model(model._meta.label)
    except LookupError:
        return []
    columns = {field.column for field in model._meta.concrete_fields}
    return [field.name for field in today._meta.concrete_fields if field.column not in columns]


def _queued_by(schema_editor: Any) -> set[str]:
    """Return the jobs that the running migration has queued. Each has an editor of its own."""
    names: set[str] = vars(schema_editor).setdefault("_batchmeta_queued", set())
    return names


def _remedy(error: BatchError) -> str:
    if isinstance(error, UnknownJob):
        return (
            "This code has no job of that name. Deploy a release that has it, and let it complete "
            "there. If it was renamed, give it was=. "
            f"Known: {', '.join(sorted(registry.definitions)[:20]) or 'none'}."
        )
    if isinstance(error, InvalidParameters):
        return f"A migration gives a job no parameters, so each needs a default ({error})."
    return str(error)


def _commands(backfill: Backfill) -> Iterator[list[str]]:
    """Yield the arguments of each `manage.py` command that it takes to finish a backfill."""
    schema_name = getattr(connections[backfill.alias], "schema_name", None)
    if not schema.is_current():
        shared = ["--shared"] if schema_name else []
        yield ["migrate", schema.APP, *shared, *_database_option(conf.get().DATABASE)]
    command = ["batch", "backfill", backfill.name, *_database_option(backfill.alias)]
    is_in_tenant = schema_name and middleware.current_tenant()
    yield ["tenant_command", *command, f"--schema={schema_name}"] if is_in_tenant else command


def _database_option(alias: str) -> list[str]:
    return [] if alias == DEFAULT_DB_ALIAS else [f"--database={alias}"]
