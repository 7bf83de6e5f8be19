"""`Launch`: how a job is going, as whoever launched it wants to know."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from django.http import HttpResponseBase
from django.utils.text import slugify

from batchmeta.definitions import middleware, registry
from batchmeta.definitions.labels import USER
from batchmeta.definitions.statuses import FINISHED, RESTARTABLE, BatchStatus, JobStatus
from batchmeta.engine.history import FIELD_NAMES, LEFT_OUT, OVER_LIMIT, REFUSED
from batchmeta.exceptions import BadItems, CorrectionDiffers
from batchmeta.files import File
from batchmeta.models import Job
from batchmeta.queue.confirmations import confirmation_key
from batchmeta.queue.instances import live_job_of_instance
from batchmeta.reports import capped, contexts, downloads
from batchmeta.reports.capped import Capped
from batchmeta.reports.downloads import JobFile
from batchmeta.reports.steps import StepReport, of_instance
from batchmeta.reports.undoing import is_undone, undone_instance
from batchmeta.repository import get_repository
from batchmeta.repository.outcomes import skips_of
from batchmeta.repository.records import Execution, StepRecord
from batchmeta.results.outcome import StepOutcome
from batchmeta.results.skips import NOTATION, Skipped, Skips
from batchmeta.tables.skip_export import CELL_OPTIONS
from batchmeta.utils import text


@dataclass(frozen=True)
class Launch:
    """A job's status, error, counters, skipped items and files. `operations.follow` gives one."""

    job: Job
    """Its latest attempt."""

    @property
    def status(self) -> str:
        """The status of its latest attempt."""
        return self.job.status

    @property
    def final_attempt(self) -> Job:
        """The attempt that tells how its work stands: its own, unless a launch has taken over."""
        if not self.successor or (self.execution and is_undone(self.execution.instance)):
            return self.job
        return Launch(self.successor).final_attempt

    @property
    def finished(self) -> bool:
        """Whether it has ended, in whatever way."""
        return self.status in FINISHED

    @property
    def error(self) -> str:
        """Why it failed or was stopped, with files named as their uploader knows them."""
        return text.plainly(self.job.reason)

    @property
    def is_preview(self) -> bool:
        """Whether it is a preview, whose report is its job's `result`."""
        return registry.previewed(self.job.type) is not None

    @property
    def is_undo(self) -> bool:
        """Whether it undoes an import, or is the preview of that."""
        return undone_instance(self.job) is not None

    @property
    def wrote_nothing(self) -> bool:
        """Whether it was to write every row or none, and has failed for its bad rows."""
        return self.job.error_type.endswith(f".{BadItems.__name__}")

    @cached_property
    def confirmed(self) -> Job | None:
        """Of a preview: the job that confirming it has launched."""
        key = confirmation_key(self.job)
        return Job.objects.by_idempotency_key(key, self.job.tenant) if self.is_preview else None

    @cached_property
    def successor(self) -> Job | None:
        """The latest attempt of another launch that has taken up its unfinished import."""
        job = self.job
        if not (job.instance_key and self.finished and self.status != JobStatus.COMPLETED):
            return None
        if live := live_job_of_instance(job.type, job.instance_key):
            return live
        history = get_repository().history(job.type, job.instance_key)
        last = Job.objects.filter(execution=history[0].id).first() if history else None
        if last and last.pk > job.pk and last.root_job_id != job.root_job_id:
            return last.current()
        if not (history and history[0].status == BatchStatus.ABANDONED):
            return None
        later = Job.objects.filter(type=job.type, tenant=job.tenant, pk__gt=job.pk)
        later = later.filter(instance_key__isnull=False, follows__isnull=False).order_by("pk")
        candidates = later.only("root_job_id", "follows")
        return next((each.current() for each in candidates if history[0].id in each.follows), None)

    @property
    def left_out(self) -> dict[str, Any] | None:
        """How many rows it has left out because earlier imports wrote them, if it follows any."""
        noted = (contexts.checkpoint(step.last).get(LEFT_OUT, {}) for step in self._steps)
        return next((each["summary"] for each in noted if "summary" in each), None)

    @property
    def execution(self) -> Execution | None:
        """Its latest execution. Only a batch job that has started has one."""
        return next(iter(self._executions), None)

    @cached_property
    def steps(self) -> list[StepOutcome]:
        """The outcome of each step so far, over all executions."""
        return [step.outcome(get_repository()) for step in self._steps]

    @property
    def skips(self) -> Skips:
        """The items that its steps have skipped or, in a preview, would skip."""
        if not self.is_preview:
            return skips_of(self.counted, get_repository())
        steps = [step for step in (self.job.result or {}).values() if step.get(REFUSED)]
        return Skips(sum(step["skipped"] for step in steps), partial(_refused, steps[:1]))

    @cached_property
    def files(self) -> list[JobFile]:
        """Its uploads, and then the files that it has written."""
        uploads = downloads.uploads_among(self.job.payload.values())
        return [*uploads, *downloads.outputs_of(self._executions)]

    def skips_response(self, format: str = "csv") -> HttpResponseBase:
        """Return the skipped items as a download, "csv" or "xlsx", to correct and upload again."""
        name = self.files[0].name.rpartition(".")[0] if self.files else self.job.type
        # Release 0.2 did not keep a table's options with its skipped items.
        tables = [value for value in self.job.payload.values() if isinstance(value, dict)]
        options = {k: v for table in tables[:1] for k, v in table.items() if k in CELL_OPTIONS}
        skips = self.skips
        rows = Skips(len(skips), lambda: (skip.read_with(options) for skip in skips)).rows()
        return downloads.table_response(rows, slugify(f"{name} skipped"), format)

    @property
    def counted(self) -> list[StepRecord]:
        """The rows of history that hold its counts and skipped items."""
        return [row for step in self._steps for row in step.counted]

    @property
    def is_resumable(self) -> bool:
        """Whether it has ended with its instance unfinished."""
        is_open = bool(self.execution and self.execution.status in RESTARTABLE)
        return self.finished and is_open and not self.successor

    @property
    def awaits_acceptance(self) -> bool:
        """Whether it failed because a corrected file differs in what is committed."""
        return self.job.error_type.endswith(f".{CorrectionDiffers.__name__}")

    @property
    def over_limit(self) -> list[dict[str, Any]]:
        """The bad items of the chunk that broke the skip limit."""
        return over_limit(self.execution) if self.execution and self.finished else []

    @property
    def field_names(self) -> list[str]:
        """The field names that its table's columns may have, if a failed step recorded them."""
        steps = self.execution.steps if self.execution else ()
        noted = [contexts.checkpoint(step).get(FIELD_NAMES) for step in steps]
        if self.is_preview:
            noted = [step[FIELD_NAMES] for step in (self.job.result or {}).values()]
        return next(filter(None, noted), [])

    @cached_property
    def _executions(self) -> list[Execution]:
        started = Job.objects.attempts(self.job.root_job_id).exclude(execution=None)
        if (last := started.values_list("execution", flat=True).last()) is None:
            return []
        return [each for each in get_repository().history_for(last, None) if each.id <= last]

    @cached_property
    def _steps(self) -> list[StepReport]:
        return of_instance(self._executions)


def _refused(steps: list[dict[str, Any]]) -> Iterator[Skipped]:
    for step in steps:
        with JobFile(File.of(step[REFUSED])).open() as stream:
            for line in stream:
                yield Skipped.from_stored(json.loads(line)).read_with(step.get(NOTATION))


def over_limit(execution: Execution) -> list[dict[str, Any]]:
    """Return the bad items of the chunks that broke an execution's skip limits."""
    failed = (step for step in execution.steps if step.status == "FAILED")
    return [item for step in failed for item in contexts.checkpoint(step).get(OVER_LIMIT, ())]


def latest_of(user: Any, limit: int, types: list[str] | None = None) -> Capped[Job]:
    """Return the latest attempt of each job that a user has launched last."""
    # Partitions and child jobs have the label too, and may be many.
    own = Job.objects.labelled(**{USER: user.pk}).filter(parent=None)
    own = own if types is None else own.filter(type__in=types)
    if middleware.may_give_tenant():
        own = own.filter(tenant=middleware.current_tenant())
    first = own.filter(attempt_number=1).order_by("-pk")
    roots = capped.first(first.values_list("root_job_id", flat=True), limit)
    attempts = Job.objects.filter(root_job_id__in=roots).defer("secrets", "result")
    latest = {job.root_job_id: job for job in attempts.order_by("attempt_number")}
    return Capped((latest[root] for root in roots), is_cut=roots.is_cut)
