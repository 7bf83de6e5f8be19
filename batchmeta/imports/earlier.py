"""Finds the earlier imports that a new file may repeat, and what each has done."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

from django.core.exceptions import ImproperlyConfigured
from django.db.models import Exists, OuterRef, QuerySet

from batchmeta.definitions.definition import BatchDefinition, PreviewDefinition, Request
from batchmeta.definitions.labels import TENANT_PARAMETER, USER
from batchmeta.definitions.middleware import launcher_label
from batchmeta.definitions.statuses import CLOSED, LIVE, RESTARTABLE, BatchStatus
from batchmeta.engine.history import History, StepHistory
from batchmeta.engine.loads import Load, is_same_table, loads_of
from batchmeta.exceptions import InputError, InvalidParameters
from batchmeta.files import File
from batchmeta.imports.sketches import ROWS_SEARCHED, has_most_rows, rows_in_common
from batchmeta.models import Job, JobExecution, JobParameter
from batchmeta.queue.instances import find_instance, values_in
from batchmeta.queue.labels import tenant_for
from batchmeta.readers.comparison import Comparison, OldFileUnreadable, Side
from batchmeta.readers.line_set import LineSet
from batchmeta.readers.table import TableReader
from batchmeta.reports import contexts, undoing
from batchmeta.repository import get_repository, rows
from batchmeta.repository.identity import Identity, identify
from batchmeta.repository.records import Execution
from batchmeta.tables.table import Table, file_in

RECENT_EXECUTIONS = 20
ROWS_COMPARED = 500


class Overlap(NamedTuple):
    """What a sample of a new file's rows has in common with an earlier import."""

    shared: int = 0
    """The rows that are in that import's files too."""
    loaded: int = 0
    """Those of them that it has written, and that would double if they were written again."""


@dataclass(frozen=True)
class _Instances:
    """The executions and jobs of some instances of one job, by key, loaded when first needed."""

    name: str
    keys: Sequence[str]

    @cached_property
    def histories(self) -> dict[str, list[Execution]]:
        found = JobExecution.objects.filter(
            job_instance__job_name=self.name, job_instance__job_key__in=self.keys
        )
        histories = defaultdict(list)
        for execution in contexts.decodable(rows.executions(found.order_by("-pk"))):
            histories[execution.instance.key].append(execution)
        return dict(histories)

    @cached_property
    def jobs(self) -> dict[str | None, Job]:
        live = Job.objects.live().filter(type=self.name, instance_key__in=self.keys)
        jobs = {job.instance_key: job for job in live}
        others = (key for key in self.keys if key not in jobs and key in self.histories)
        newest = {self.histories[key][0].id: key for key in others}
        for job in Job.objects.filter(execution__in=newest).order_by("pk"):
            jobs.setdefault(newest[job.execution_id or 0], job)
        return jobs


@dataclass(frozen=True)
class Import:
    """An instance of a batch job that takes a file, from the moment that it is queued."""

    definition: BatchDefinition
    name: str
    key: str
    loaded_with: _Instances | None = field(default=None, compare=False, repr=False)

    @classmethod
    def load_all(cls, definition: BatchDefinition, keys: Sequence[str]) -> list[Self]:
        """Return those that exist, with their `history` and `job`, in five queries in all."""
        instances = _Instances(definition.name, keys)
        # Jobs are read first, so that one which ends meanwhile is seen as live or as ended.
        found = (key for key in keys if key in instances.jobs or key in instances.histories)
        return [cls(definition, definition.name, key, instances) for key in found]

    @property
    def history(self) -> list[Execution]:
        """Its executions, the newest first."""
        return self._instances.histories.get(self.key, [])

    @property
    def execution(self) -> Execution | None:
        """Its newest execution."""
        return next(iter(self.history), None)

    @property
    def job(self) -> Job | None:
        """Its waiting or running job, or else that of its newest execution."""
        return self._instances.jobs.get(self.key)

    @cached_property
    def values(self) -> dict[str, Any]:
        """The parameters of that job, if they can be had."""
        with suppress(InvalidParameters):
            if job := self.job:
                return self.definition.signature.restore(job.parameters, job.defaulted)
        return {}

    @property
    def is_live(self) -> bool:
        """Whether it waits or runs."""
        return bool(self.job and self.job.status in LIVE)

    @property
    def is_unfinished(self) -> bool:
        """Whether it has failed or was stopped, and can be resumed."""
        return not self.is_live and bool(self.execution and self.execution.status in RESTARTABLE)

    @property
    def is_complete(self) -> bool:
        """Whether it has run to its end."""
        return bool(self.execution and self.execution.status == BatchStatus.COMPLETED)

    @cached_property
    def undo(self) -> Job | None:
        """The latest attempt to undo it."""
        is_undoable = self.job and undoing.undoable_steps(self.history)
        return (
            undoing.undo_job(self.history[0].instance, self.job.tenant)
            if self.job and is_undoable
            else None
        )

    @property
    def is_undone(self) -> bool:
        """Whether an undo has completed, though that may have kept some rows."""
        return bool(self.execution and undoing.is_undone(self.execution.instance))

    @property
    def is_being_undone(self) -> bool:
        """Whether an undo waits or runs, or has begun and then failed."""
        has_begun = self.undo and (self.undo.status in LIVE or self.undo.execution_id)
        return bool(has_begun) and not self.is_undone

    @property
    def written(self) -> int:
        """How many items it has written or, once it is undone, how many were kept."""
        if self.is_undone:
            return int(((self.undo and self.undo.result) or {}).get("kept", 0))
        return sum(step.write_count for execution in self.history for step in execution.steps)

    @property
    def skipped(self) -> int:
        """How many items it has skipped."""
        return sum(step.totals.skip_count for step in self._steps)

    @property
    def follows(self) -> list[int]:
        """An execution of each import whose rows it leaves out."""
        return (self.job and self.job.follows) or []

    @property
    def can_be_followed(self) -> bool:
        """Whether a new instance may leave out its rows. Another step might clear the table."""
        steps = self._steps
        return len(steps) < 2 and not (self.is_undone or any(step.parts for step in steps))

    def loads(self, parameter: str) -> list[Load]:
        """Return what it has done with each file that a parameter has had."""

        def value_in(execution_id: int) -> Any:
            is_latest = self.job and self.job.execution_id == execution_id
            values = self.values if is_latest else values_in(self.definition, execution_id)
            return values.get(parameter)

        steps = [row for step in self._steps[:1] for row in step.rows]
        return loads_of(steps, value_in, get_repository())

    def is_keyed(self, parameter: str) -> bool:
        """Whether its writer finds every stored row by a key, so that no row can double."""
        loads = self.loads(parameter)
        return bool(loads) and loads[-1].key == []

    def overlap(self, parameter: str, table: Table, *, searches: bool) -> Overlap:
        """Compare a table's first rows with those of its files and, if it `searches`, the rest."""
        is_open, loads = self.is_live or self.is_unfinished, self.loads(parameter)
        olds = [(load.side(TableReader(Table.of(load.value))), load.key) for load in loads]
        current = self.values.get(parameter)
        if is_open and isinstance(current, Table):
            olds.append((Side(TableReader(current)), None))
        shared, loaded, further_down = 0, LineSet(), 0
        for old, key in (each for each in olds if each[1] != []):
            with suppress(InputError, ImproperlyConfigured, OldFileUnreadable):
                new, is_same = Side(TableReader(table)), is_same_table(old.table, table)
                compared = Comparison(old, new, loaded, is_same, key=key, limit=ROWS_COMPARED)
                # A download of skipped rows is no new version of the file that they came from.
                if old.is_download or not new.is_download:
                    shared = max(shared, compared.shared)
                    if searches and compared.is_cut_short and not len(loaded):
                        found = rows_in_common(old.table, table, key)
                        shared = max(shared, found)
                        further_down += found if old.position is not None else 0
        return Overlap(shared, len(loaded) + further_down)

    def is_corrected_by(self, parameter: str, file: File | Table, *, searches: bool) -> bool:
        """Whether a file has most of the rows that it has inserted, which would then double."""
        for load in (each for each in self.loads(parameter) if each.inserts):
            # A `Table` raises `ValueError` for some options that a reader takes.
            with suppress(InputError, ImproperlyConfigured, OldFileUnreadable, ValueError):
                old, loaded = load.side(TableReader(load.as_table(load.value))), LineSet()
                new = Side(TableReader(table := load.as_table(file)))
                compared = Comparison(old, new, loaded, key=load.key, limit=ROWS_COMPARED)
                if searches and compared.is_cut_short:
                    has_most = has_most_rows(old.table, table, load.key)
                else:
                    has_most = len(loaded) > len(compared.gone)
                if has_most:
                    return True
        return False

    def has_read(self, parameter: str, table: Table) -> bool:
        """Whether one of its files is the same sheet of the same bytes."""
        tables = [self.values.get(parameter), *(load.value for load in self.loads(parameter))]
        return any(file_in(old) and is_same_table(old, table) for old in tables)

    @cached_property
    def _instances(self) -> _Instances:
        return self.loaded_with or _Instances(self.name, [self.key])

    @cached_property
    def _steps(self) -> list[StepHistory]:
        return History(self.history).steps()


@dataclass(frozen=True)
class Upload:
    """A request for a batch job, or for its preview, whose instance is identified by files."""

    definition: BatchDefinition
    values: Mapping[str, Any]
    tenant: str

    @classmethod
    def of(cls, request: Request) -> "Upload | None":
        """Return the request's upload, or None if it has none."""
        definition = request.definition
        definition = definition.of if isinstance(definition, PreviewDefinition) else definition
        if not isinstance(definition, BatchDefinition):
            return None
        values = request.arguments.values
        has_files = any(file_in(values.get(name)) for name in definition.identifying)
        return cls(definition, values, tenant_for(request)) if has_files else None

    @cached_property
    def files(self) -> dict[str, Any]:
        """Its files and tables, by their parameters' names."""
        return {name: value for name, value in self.values.items() if file_in(value)}

    @property
    def parameter(self) -> str | None:
        """The name of its only file, if that is an uploaded table, whose rows can be left out."""
        name = self._only_upload
        return name if name and isinstance(self.values[name], Table) else None

    def instance(self, run_id: int | None = None) -> Import:
        """Return the import of these very files. A `run_id` numbers one after the first."""
        return Import(self.definition, *find_instance(self.definition, self._identity(run_id)))

    def recent(self, launched_by: Any = None) -> list[Import]:
        """Return the latest imports that differ only in their files, the newest first.

        With `launched_by`, only that user's count.
        """
        recent = self._similar_executions(launched_by).order_by("-pk")[:RECENT_EXECUTIONS]
        keys = dict.fromkeys(recent.values_list("job_instance__job_key", flat=True))
        return Import.load_all(self.definition, list(keys))

    def waiting(self) -> Iterator[Import]:
        """Yield the latest such imports that wait or run."""
        live = Job.objects.live().filter(type=self.definition.name, tenant=self.tenant)
        others = self.definition.identifying.difference(self.files)
        keys = live.exclude(instance_key=None).order_by("-pk").values_list("instance_key")
        for (key,) in keys[:RECENT_EXECUTIONS]:
            found = Import(self.definition, self.definition.name, key or "")
            if all(found.values.get(name) == self.values.get(name) for name in others):
                yield found

    def unfinished(self, launched_by: Any = None) -> Import | None:
        """Return the latest unfinished import of another file, if it has written rows."""
        for each in self.recent(launched_by):
            if each.execution and each.execution.status not in CLOSED and each.written:
                return None if each.key == self.instance().key else each
        return None

    def corrected(self) -> Import | None:
        """Return a recent import with no key, most of whose rows it has. Daily files share few."""
        name, searched = self._only_upload or "", 0
        for each in self.recent() if name else ():
            searches = searched < ROWS_SEARCHED
            if each.written and each.is_corrected_by(name, self.values[name], searches=searches):
                return each
            searched += each.written
        return None

    @property
    def _only_upload(self) -> str | None:
        (name, value), *others = self.files.items()
        is_upload = Table.of(value).file.upload_directory
        return name if is_upload and not (others or self.definition.repeatable) else None

    def _identity(self, run_id: int | None = None) -> Identity:
        return identify(self.definition, self.values, tenant=self.tenant, run_id=run_id)

    def _similar_executions(self, launched_by: Any) -> QuerySet[JobExecution]:
        name = self.definition.name
        similar = JobExecution.objects.filter(job_instance__job_name=name)
        for p in self._identity().parameters:
            if p.identifying and p.name not in self.files:
                similar = similar.filter(
                    parameters__parameter_name=p.name, parameters__parameter_value=p.value
                )
        if not self.tenant:
            tenants = JobParameter.objects.filter(
                parameter_name=TENANT_PARAMETER, parameter_value__gt=""
            )
            similar = similar.exclude(Exists(tenants.filter(job_execution=OuterRef("pk"))))
        if launched_by is not None:
            own = Job.objects.labelled(**{USER: launcher_label(launched_by, self.tenant)})
            similar = similar.filter(pk__in=own.filter(type=name).values("execution"))
        return similar
