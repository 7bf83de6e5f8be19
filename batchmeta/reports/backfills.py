"""`Backfill`: whether the job that a migration has queued is done, and if not how far it is."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from django.db import connections
from django.db.migrations.recorder import MigrationRecorder

from batchmeta import conf
from batchmeta.definitions import middleware, registry
from batchmeta.definitions.statuses import LIVE, JobStatus
from batchmeta.models import Job, schema
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.reports import children
from batchmeta.reports.steps import of_instance
from batchmeta.repository import get_repository
from batchmeta.repository.records import Execution

# Backfills are noted among the applied migrations, under labels that no app can have. That table
# commits with the migration, is in each database and schema, and is there before batchmeta's are.
BEGUN = "batchmeta:backfill"
UNQUEUED = "batchmeta:unqueued"

# A site's migration may run before batchmeta's newest, so `is_done` reads no other column.
COLUMNS = (
    *("job_id", "root_job_id", "attempt_number", "type", "payload", "defaulted", "tenant"),
    *("status", "queued_at", "completion_time", "instance_key", "execution", "parent"),
    *("progress", "error"),
)


@dataclass(frozen=True)
class Backfill:
    """The current tenant's runs of a job, since a migration of one database last asked for it."""

    name: str
    alias: str

    @property
    def is_done(self) -> bool:
        """Whether the run that completed last has left nothing out."""
        return self.completed is not None and not self.left_out

    @cached_property
    def completed(self) -> Job | None:
        """The run that completed last."""
        return self._first(self.jobs.filter(status=JobStatus.COMPLETED), "-completion_time")

    @cached_property
    def left_out(self) -> int:
        """How many items that run has skipped, counting each failed child job as one."""
        return _left_out(self.completed) if self.completed else 0

    @cached_property
    def latest(self) -> Job | None:
        """The attempt that is under way, or else the one that was queued last."""
        return self._first(self.jobs.live(), "pk") or self._first(self.jobs, "-pk")

    @cached_property
    def names(self) -> set[str]:
        """The job's present and former names."""
        current = registry.current_name(self.name)
        return {self.name, current, *getattr(registry.definitions.get(current), "was", ())}

    @cached_property
    def jobs(self) -> JobQuerySet:
        """The current tenant's attempts at the job, whenever and however it was launched."""
        has_table = schema.has_table(Job, conf.get().DATABASE)
        if not has_table or schema.missing_fields(Job).intersection(COLUMNS):
            return Job.objects.none()
        tenant = middleware.current_tenant()
        return Job.objects.filter(type__in=self.names, tenant=tenant, parent=None)

    def notes(self, label: str) -> Any:
        """Return the rows of `django_migrations` that have this label, for this job."""
        return notes_in(self.alias).filter(app=label, name__in=self.names)

    def describe(self) -> str:
        """Say how far it is, as the rest of a sentence that begins with the job's name."""
        if not (job := self.latest):
            return "has not been queued since its migration, so it has yet to run."
        if job.status == JobStatus.COMPLETED:
            return (
                f"has completed, but has left out {self.left_out:,} item(s). See them with job "
                f"{job.job_id} in the admin, and correct them or the job."
            )
        parts = [f"is {job.status} (job {job.job_id}).", *_progress(job)]
        if job.reason and job.status not in LIVE:
            parts.append(job.reason if job.reason.endswith((".", "!", "?")) else f"{job.reason}.")
        return " ".join(parts)

    @cached_property
    def _since(self) -> datetime | None:
        return max(self.notes(BEGUN).values_list("applied", flat=True), default=None)

    def _first(self, jobs: JobQuerySet, order: str) -> Job | None:
        return next(filter(self._counts, jobs.order_by(order).only(*COLUMNS).iterator()), None)

    def _counts(self, job: Job) -> bool:
        """Whether a run covers the whole table: from the start, and not narrowed by parameters."""
        history, given = _history(job), job.payload.keys() - set(job.defaulted or ())
        if history:
            given &= {each.name for each in history[0].parameters if each.identifying}
        if given or not self._since:
            return not given
        # A run that resumes an older one passes over rows whose column may have been dropped since.
        earlier = Job.objects.attempts(job.root_job_id) | Job.objects.filter(
            execution__in=[execution.id for execution in history]
        )
        return min(earlier.values_list("queued_at", flat=True)) >= self._since


def notes_in(alias: str) -> Any:
    """Return the rows of a database's `django_migrations`."""
    recorder = MigrationRecorder(connections[alias])
    return recorder.migration_qs if recorder.has_table() else recorder.migration_qs.none()


def _history(job: Job) -> list[Execution]:
    return get_repository().history(job.type, job.instance_key) if job.instance_key else []


def _left_out(job: Job) -> int:
    if not job.instance_key:
        return 0
    skipped = sum(step.totals.skip_count for step in of_instance(_history(job)))
    steps = children.fan_outs(job.type, job.instance_key).values_list("pk", flat=True)
    own = children.latest_attempts(list(steps)).only(*COLUMNS)
    batch_jobs = own.filter(status=JobStatus.COMPLETED, instance_key__isnull=False)
    failed = own.exclude(status=JobStatus.COMPLETED).count()
    return skipped + failed + sum(map(_left_out, batch_jobs))


def _progress(job: Job) -> Iterator[str]:
    for step in of_instance(_history(job)):
        share = step.progress.share
        of_all = "" if share is None else f" ({int(share * 100)}%)"
        yield f"Step {step.name!r} has read {step.totals.record_count:,} item(s){of_all}."
    if job.progress and not job.instance_key:
        done, total = job.progress["done"], job.progress["total"]
        yield f"It has done {done:,}{f' of {total:,}' if total else ''}."
