"""The batch jobs behind a model admin's Import and Export."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, Literal

from django.core.exceptions import ValidationError
from django.db import IntegrityError, models
from django.db.models.constants import LOOKUP_SEP
from django.utils.text import slugify

from batchmeta.databases.large_results import with_row_size
from batchmeta.decorators.jobs import define_batch_job
from batchmeta.definitions import registry
from batchmeta.definitions.files import File
from batchmeta.definitions.policies import Skip
from batchmeta.definitions.tables import Table
from batchmeta.engine.run import Run
from batchmeta.exceptions import ReadError
from batchmeta.readers import JsonLinesReader, Position, StreamReader
from batchmeta.readers.queryset_pages import fitting
from batchmeta.readers.queryset_rows import SIZE
from batchmeta.readers.stream import Records
from batchmeta.utils.export_values import to_cell
from batchmeta.utils.spreadsheet import LIST_SEPARATOR
from batchmeta.writers import CsvWriter, ModelWriter, XlsxWriter
from batchmeta.writers.model.constraints import Constraints
from batchmeta.writers.model.scope import Scope

IDS_PER_QUERY = 900


class ModelJobs:
    """Defines the two jobs of an admin that has `ImportExportMixin`.

    They have no name that the catalogue or the API could launch, since their parameters are the
    admin's word on what a user may do.
    """

    def __init__(self, admin: Any) -> None:
        self.admin, self.model = admin, admin.model
        site = "" if admin.admin_site.name == "admin" else f"@{admin.admin_site.name}"
        name = f"{admin.opts.label_lower}{site}"
        self.imports = define_batch_job(self.load, {"may_add", "may_change"}, name=f"import:{name}")
        self.exports = define_batch_job(self.dump, repeatable=True, name=f"export:{name}")
        for definition in (self.imports, self.exports):
            registry.register(definition, registry.unlisted)

    def load(
        self,
        run: Run,
        table: Table,
        scope: str,
        may_add: bool,
        may_change: bool,
        repeat: str | None = None,
    ) -> None:
        """Import a table. `repeat` makes another instance of a file that was imported before."""
        run.chunks(
            "import",
            reader=table,
            writer=self.writer(json.loads(scope), may_add=may_add, may_change=may_change),
            skip=Skip(
                ReadError, ValidationError, IntegrityError, limit=self.admin.import_skip_limit
            ),
        )

    def dump(self, run: Run, ids: File, scope: str, format: Literal["csv", "xlsx"]) -> None:
        """Export the rows whose primary keys are in a file, in that order."""
        columns = list(self.admin.export_fields or self.admin.import_fields)
        name = slugify(self.model._meta.verbose_name_plural) or "export"
        meta = self.model._meta
        options: dict[str, Any] = {
            "columns": columns,
            "json_columns": [
                f.name for f in meta.fields if isinstance(f, models.JSONField) and f.name in columns
            ],
        }
        file = run.output(f"{name}.{format}")
        run.chunks(
            "export",
            reader=_RowsById(ids, self.model._base_manager.filter(**json.loads(scope)), columns),
            writer=XlsxWriter(file, **options)
            if format == "xlsx"
            else CsvWriter(file, encoding="utf-8-sig", **options),
        )

    def writer(self, scope: dict[str, Any], *, may_add: bool, may_change: bool) -> ModelWriter:
        """Return the writer of an import by a user with these permissions."""
        meta, lookups = self.model._meta, {}
        for name, _, lookup in (each.partition(LOOKUP_SEP) for each in self.admin.import_fields):
            field = meta.get_field(name)
            lookups[field.name] = lookup or (field.target_field.name if field.is_relation else "")
        key = [name.partition(LOOKUP_SEP)[0] for name in self.admin.import_key]
        if key and not Constraints(self.model).key(tuple(map(meta.get_field, key))):
            key = [*scope, *key]
        matching: dict[str, Any] = {}
        if key and may_change:
            matching = {"unique_fields": key, "skip_unchanged": True}
            changed = [name for name in lookups if name not in key]
            changed += [field.name for field in meta.fields if getattr(field, "auto_now", False)]
            matching |= {"on_conflict": "update"} if may_add else {"update_fields": changed}
        return ModelWriter(
            self.model,
            scope=scope,
            fields=[f"{name}{LOOKUP_SEP}{by}" if by else name for name, by in lookups.items()],
            natural_keys={name: by for name, by in lookups.items() if by},
            related={**self._choices(scope, [*lookups]), **self.admin.get_batch_related(scope)},
            null_values=[""],  # As in the admin's own form.
            clean=True,
            **matching,
        )

    def _choices(self, scope: dict[str, Any], names: list[str]) -> dict[str, models.QuerySet[Any]]:
        """Return the rows that `limit_choices_to` leaves of those in the scope."""
        meta, using = self.model._meta, self.model._base_manager.db
        within = Scope({meta.get_field(name): value for name, value in scope.items()}, {})
        return {
            field.name: within.related(field, using).complex_filter(limit)
            for field in map(meta.get_field, names)
            if field.is_relation and (limit := field.get_limit_choices_to())
        }


class _RowsById(StreamReader[dict[str, Any]]):
    """Reads some columns of the rows that a file names, and passes over those that are gone."""

    def __init__(self, ids: File, rows: models.QuerySet[Any], columns: Sequence[str]) -> None:
        self._ids, self._rows = JsonLinesReader(ids), rows
        self._lists = [name for name in columns if _is_to_many(rows.model, name)]
        self._plain = [name for name in columns if name not in self._lists]
        self.progress = self._ids.progress

    def records(self, position: Position | None) -> Records[dict[str, Any]]:
        lines: Iterator[Any] = self._ids.records(position)
        for page in self._pages(lines):
            found = self._fetch([line["pk"] for line, _ in page])
            yield from ((found[line["pk"]], end) for line, end in page if line["pk"] in found)

    def _pages(self, lines: Iterator[Any]) -> Iterator[list[Any]]:
        """Yield as many lines at a time as name rows that fit in memory together."""
        sized = with_row_size(self._rows.order_by().values_list("pk", *self._plain), SIZE)
        while page := list(islice(lines, IDS_PER_QUERY)):
            ids = [line["pk"] for line, _ in page]
            found = () if sized is None else sized.filter(pk__in=ids).values_list("pk", SIZE)
            sizes = {str(pk): size for pk, size in found}
            entries = [(pk, sizes.get(pk, 0)) for pk in ids]
            while page:
                count = fitting(entries)
                yield page[:count]
                del page[:count], entries[:count]

    def _fetch(self, ids: list[str]) -> dict[str, dict[str, Any]]:
        rows = self._rows.filter(pk__in=ids).order_by()
        found = {
            str(pk): dict(zip(self._plain, values, strict=True))
            for pk, *values in rows.values_list("pk", *self._plain)
        }
        for name in self._lists:
            members: dict[str, list[Any]] = defaultdict(list)
            for pk, value in rows.values_list("pk", name).order_by(name):
                members[str(pk)] += [] if value is None else [to_cell(value)]
            for pk, row in found.items():
                row[name] = _joined(members[pk])
        return found


def _is_to_many(model: Any, path: str) -> bool:
    field = model._meta.get_field(path.partition(LOOKUP_SEP)[0])
    return bool(field.many_to_many or field.one_to_many)


def _joined(members: list[Any]) -> str:
    if any(LIST_SEPARATOR in member for member in members):
        return json.dumps(members, ensure_ascii=False)
    return LIST_SEPARATOR.join(members)
