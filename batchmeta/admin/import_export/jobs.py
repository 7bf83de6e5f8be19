"""The batch jobs behind a model admin's Import and Export, and behind Undo."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Literal

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import DataError, IntegrityError, models
from django.db.models.constants import LOOKUP_SEP
from django.http import HttpRequest
from django.utils.text import slugify
from django.utils.translation import gettext as _

from batchmeta import logs
from batchmeta.admin.import_export.edits import Edits
from batchmeta.admin.import_export.edits_writer import EditsWriter
from batchmeta.admin.import_export.exports import RowsById, field_of
from batchmeta.admin.import_export.given_ids import GivenIds
from batchmeta.admin.import_export.import_limits import Limits
from batchmeta.admin.import_export.marks import Marks, can_mark
from batchmeta.admin.import_export.saver import AdminSaver
from batchmeta.admin.import_export.site_middleware import SiteMiddleware
from batchmeta.admin.import_export.worker_request import Launcher, NeedsRealRequest, RebuiltRequest
from batchmeta.decorators.jobs import define_batch_job
from batchmeta.definitions import registry
from batchmeta.definitions.labels import USER
from batchmeta.definitions.policies import Skip
from batchmeta.engine.run import Run
from batchmeta.exceptions import ReadError
from batchmeta.files import File
from batchmeta.models import Job
from batchmeta.operations import undoing
from batchmeta.reports.undoing import PREFIX
from batchmeta.tables.spreadsheet import EXPORTED
from batchmeta.tables.table import Table
from batchmeta.utils.fast_paths import fast_path_for
from batchmeta.writers import CsvWriter, XlsxWriter
from batchmeta.writers.model.constraints import Constraints
from batchmeta.writers.model.journal.stored_rows import highest_id
from batchmeta.writers.model.relations import id_field
from batchmeta.writers.model.rows import Rows
from batchmeta.writers.model.saver import Saver
from batchmeta.writers.model.target import Target
from batchmeta.writers.step import StepWrites

ROW_ERRORS = (ReadError, ValidationError, IntegrityError, DataError, PermissionDenied)


class ModelJobs:
    """Defines the jobs of an admin that has `ImportExportMixin`.

    Their parameters carry permissions, so users must not set them. Hence they have no name that
    the catalogue or the API could launch.
    """

    def __init__(self, admin: Any) -> None:
        self.admin, self.model = admin, admin.model
        site = "" if admin.admin_site.name == "admin" else f"@{admin.admin_site.name}"
        name = f"{admin.opts.label_lower}{site}"
        changing = {"may_add", "may_change", "launcher", "whole_list", "atomic", "last_id"}
        self.imports = define_batch_job(self.load, changing, name=f"import:{name}")
        self.exports = define_batch_job(self.dump, repeatable=True, name=f"export:{name}")
        for definition in (self.imports, self.exports):
            registry.register(definition, registry.unlisted)
        self.undoes = undoing.register(self.undo, PREFIX + self.imports.name)

    def load(
        self,
        run: Run,
        table: Table,
        scope: str,
        may_add: bool,
        may_change: bool,
        repeat: str | None = None,
        rows: str | None = None,
        launcher: str | None = None,
        whole_list: bool = False,
        atomic: bool = False,
        last_id: int | None = None,
    ) -> None:
        """Import a table as the user who launched the job.

        `rows` makes an instance for each set of rows that users see. Release 0.2 gave `repeat` to
        a file that was imported again, and it is part of those instances' keys. `last_id` is
        the highest that there was when the file was uploaded.
        """
        who = Launcher.parse(launcher) if launcher else _launcher_of_running_job()
        with who.locale():
            request = RebuiltRequest(who, self.admin.admin_site.name)
            if not self._has_rights(request, may_add=may_add, may_change=may_change):
                raise PermissionDenied(_("The user who started this import may no longer do that."))
            limits = Limits(self.admin, request, who, scope)
            middleware = SiteMiddleware(who, request.user, self.admin.import_exclude_middleware)
            writer = _AdminWriter(
                middleware,
                Edits(self.admin, request, scope),
                lambda target: AdminSaver(target, limits, request, may_add, may_change),
                self.model,
                **self._writer_options(json.loads(scope), limits.rows),
                undoable=True,
                missing=self.admin.import_missing if whole_list else None,
            )
            if writer.removal:
                writer.removal.highest_id = last_id
            skip = Skip(*ROW_ERRORS, limit=0 if atomic else self.admin.import_skip_limit)
            with middleware:
                run.chunks("import", reader=table, writer=writer, skip=skip, atomic=atomic)

    def undo(
        self, run: Run, instance_id: int, scope: str, launcher: str | None = None, number: int = 1
    ) -> dict[str, int]:
        """Take an import back as the user who asks for it, or else as the one who imported."""
        who = Launcher.parse(launcher) if launcher else _launcher_of_running_job()
        who = who.as_user(_user_of_running_job() or who.user)
        with who.locale():
            request = RebuiltRequest(who, self.admin.admin_site.name)
            if not self._has_rights(request, may_add=False, may_change=False):
                raise PermissionDenied(_("The user of this undo may not use the admin."))
            limits = Limits(self.admin, request, who, scope)
            target = Target(self.model, scope=json.loads(scope), queryset=limits.rows)
            may_change = self.admin.has_change_permission(request)
            saver = AdminSaver(target, limits, request, True, may_change)
            with SiteMiddleware(who, request.user, self.admin.import_exclude_middleware) as site:
                return undoing.take_back(run, instance_id, number, lambda entry: saver, site.around)

    def dump(
        self,
        run: Run,
        ids: File,
        scope: str,
        format: Literal["csv", "xlsx"],
        language: str | None = None,
        hidden: str | None = None,
        time_zone: str | None = None,
    ) -> None:
        """Export the rows whose primary keys a file lists or describes, in that order.

        `hidden` has the columns to leave out, with spaces between them.
        """
        every = self.admin.export_fields or self.admin.import_fields
        columns = [column for column in every if column not in (hidden or "").split()]
        meta = self.model._meta
        file = run.output(f"{slugify(meta.verbose_name_plural) or 'export'}.{format}")
        rows = self.model._base_manager.filter(**json.loads(scope))
        marks = Marks(self.admin, scope, highest_id(rows))
        # Release 0.2 stored no zone, and an export that it began has no column for the marks.
        is_marked = time_zone is not None and can_mark(self.admin, columns)
        options: dict[str, Any] = {
            "columns": [*columns, EXPORTED] if is_marked else columns,
            "json_columns": [
                f.name for f in meta.fields if isinstance(f, models.JSONField) and f.name in columns
            ],
        }
        with Launcher("", language, time_zone).locale():
            run.chunks(
                "export",
                reader=RowsById(ids, rows, columns, marks if is_marked else None),
                writer=XlsxWriter(file, **options)
                if format == "xlsx"
                else CsvWriter(file, encoding="utf-8-sig", **options),
            )

    def _has_rights(self, request: HttpRequest, *, may_add: bool, may_change: bool) -> bool:
        admin, is_allowed = self.admin, bool(request.user and request.user.is_active)
        # A site may also ask for what only the real request has, such as a second factor.
        with suppress(NeedsRealRequest, AttributeError):
            is_allowed = is_allowed and admin.admin_site.has_permission(request)
        return bool(
            is_allowed
            and (not may_add or admin.has_add_permission(request))
            and (not may_change or admin.has_change_permission(request))
        )

    def _writer_options(self, scope: dict[str, Any], rows: models.QuerySet[Any]) -> dict[str, Any]:
        meta, fields, natural_keys = self.model._meta, [], {}
        for column in self.admin.import_fields:
            field, lookup = field_of(self.model, column), column.partition(LOOKUP_SEP)[2]
            if field and field.is_relation:
                natural_keys[field.name] = lookup or id_field(field).name
                column = f"{field.name}{LOOKUP_SEP}{natural_keys[field.name]}"
            fields.append(column)
        options = {"scope": scope, "fields": fields, "natural_keys": natural_keys}
        options["related"] = self.admin.get_batch_related(scope)
        key = [name.partition(LOOKUP_SEP)[0] for name in self.admin.import_key]
        if not key:
            return options
        if not Constraints(self.model).key(tuple(map(meta.get_field, key))):
            key = [*scope, *key]
        matching = {"on_conflict": "update", "unique_fields": key, "skip_unchanged": True}
        return options | matching | {"queryset": rows}


class _AdminWriter(EditsWriter):
    def __init__(
        self,
        middleware: SiteMiddleware,
        edits: Edits,
        saver: Callable[[Target], Saver],
        *args: Any,
        **kwargs: Any,
    ) -> None:
        self._middleware, self._saver_of = middleware, saver
        self._given_ids: GivenIds | None = None
        super().__init__(edits, *args, **kwargs)

    @fast_path_for("__call__")
    def write_each(self, *args: Any, **kwargs: Any) -> Any:
        self._given_ids = None
        report = self._around(partial(super().write_each, *args, **kwargs))
        if self._given_ids:
            self._given_ids.note_jump(report.refused)
        return report

    def _admit_ids(self, rows: Rows, step: StepWrites) -> tuple[Rows, dict[int, Exception]]:
        self._given_ids = given = GivenIds(self._target, rows, step)
        rows, taken = super()._admit_ids(rows.without(given.errors), step)
        return rows, taken | given.errors

    def _around(self, work: Callable[[], Any]) -> Any:
        return self._middleware.around(work)

    def _make_saver(self, form: Any, clean: bool | None, *, bulk: bool) -> Saver:
        return self._saver_of(self._target)


def _launcher_of_running_job() -> Launcher:
    """An import that release 0.2 stored has its user only as a label."""
    if not (user := _user_of_running_job()):
        raise PermissionDenied(_("It is not known who started this import. Start it again."))
    return Launcher(user)


def _user_of_running_job() -> str | None:
    job = Job.objects.filter(job_id=str(logs.fields()["job_id"])).first()
    user: str | None = job.labels.get(USER) if job else None
    # See `launcher_label`: within the tenant, an outsider's id may be somebody else's.
    if job and job.tenant and user and ":" in user:
        raise PermissionDenied(_("Only a user of the import's own tenant can do this."))
    return user
