"""`Launch`: how a job is going, as whoever launched it wants to know."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.http import HttpResponseBase
from django.utils.text import slugify

from batchmeta.definitions import middleware, registry
from batchmeta.definitions.labels import USER
from batchmeta.definitions.statuses import FINISHED, RESTARTABLE
from batchmeta.engine.history import FIELD_NAMES, OVER_LIMIT
from batchmeta.exceptions import CorrectionDiffers
from batchmeta.models import Job, Label
from batchmeta.reports import contexts, downloads
from batchmeta.reports.downloads import JobFile
from batchmeta.reports.steps import StepReport, of_instance
from batchmeta.repository import get_repository
from batchmeta.repository.outcomes import skips_of
from batchmeta.repository.records import Execution, StepRecord
from batchmeta.results.outcome import StepOutcome
from batchmeta.results.skips import Skips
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
    def shown_status(self) -> str:
        """Its status in the admin, where a job that was stopped can be resumed or given up."""
        status = self.execution.status if self.execution and self.finished else None
        return status if status in ("STOPPED", "ABANDONED") else self.status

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

    @cached_property
    def confirmed(self) -> Job | None:
        """Of a preview: the job that confirming it has launched."""
        key = confirmation_key(self.job)
        return Job.objects.by_idempotency_key(key, self.job.tenant) if self.is_preview else None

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
        """The items that its steps have skipped."""
        return skips_of(self.counted, get_repository())

    @cached_property
    def files(self) -> list[JobFile]:
        """Its uploads, and then the files that it has written."""
        uploads = downloads.uploads_among(self.job.payload.values())
        return [*uploads, *downloads.outputs_of(self._executions)]

    def skips_response(self, format: str = "csv") -> HttpResponseBase:
        """Return the skipped items as a download, "csv" or "xlsx", to correct and upload again."""
        name = self.files[0].name.rpartition(".")[0] if self.files else self.job.type
        return downloads.table_response(self.skips.rows(), slugify(f"{name} skipped"), format)

    @property
    def counted(self) -> list[StepRecord]:
        """The rows of history that hold its counts and skipped items."""
        return [row for step in self._steps for row in step.counted]

    @property
    def is_resumable(self) -> bool:
        """Whether it has ended with its instance unfinished."""
        return self.finished and bool(self.execution and self.execution.status in RESTARTABLE)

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


def confirmation_key(preview: Job) -> str:
    """Return the idempotency key of the job that confirming a preview launches."""
    return f"confirmed:{preview.root_job_id}"


def over_limit(execution: Execution) -> list[dict[str, Any]]:
    """Return the bad items of the chunks that broke an execution's skip limits."""
    failed = (step for step in execution.steps if step.status == "FAILED")
    return [item for step in failed for item in contexts.checkpoint(step).get(OVER_LIMIT, ())]


def latest_of(user: Any, limit: int, types: list[str] | None = None) -> list[Job]:
    """Return the latest attempt of each job that a user has launched last."""
    own = Label.objects.filter(name=USER, value=str(user.pk)).order_by("-root_job_id")
    # Partitions and child jobs have the label too, and may be many.
    roots = list(own.values_list("root_job_id", flat=True)[:900])
    attempts = Job.objects.filter(root_job_id__in=roots, parent=None).defer("secrets", "result")
    attempts = attempts if types is None else attempts.filter(type__in=types)
    if middleware.may_give_tenant():
        attempts = attempts.filter(tenant=middleware.current_tenant())
    latest = {job.root_job_id: job for job in attempts.order_by("attempt_number")}
    return [latest[root] for root in roots if root in latest][:limit]
