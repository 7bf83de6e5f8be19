"""Deletes old lineages and instances: whole ones, a small batch to a transaction."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from batchmeta.databases import dialect
from batchmeta.definitions.labels import BACKFILL
from batchmeta.definitions.statuses import CLOSED, FINISHED, RESTARTABLE
from batchmeta.lifecycle import stored_files
from batchmeta.models import (
    Child,
    FanOut,
    InstanceAlias,
    Job,
    JobExecution,
    JobInstance,
    Label,
    LogLine,
    Message,
    StepExecution,
    Tick,
    Wait,
    clock,
)
from batchmeta.models.job_queries import JobQuerySet
from batchmeta.repository.orm_queries import delete_instances

BATCH = 200
ORPHAN_BATCH = 900


@dataclass(frozen=True)
class Pruned:
    """How many instances, lineages and files were deleted, or would be in a dry run."""

    instances: int = 0
    lineages: int = 0
    files: int = 0


class Pruner:
    """Deletes what ended more than `older_than` ago, as `batches` is iterated."""

    def __init__(
        self,
        older_than: timedelta,
        *,
        dry_run: bool = False,
        include_unfinished: bool = False,
        include_foreign: bool = False,
    ) -> None:
        self._cutoff = clock.now() - older_than
        self._dry_run = dry_run
        self._include_unfinished = include_unfinished
        self._include_foreign = include_foreign
        # What a dry run would have deleted by now.
        self._gone_instances: set[int] = set()
        self._gone_fan_outs: set[int] = set()

    def batches(self) -> Iterator[Pruned]:
        """Prune one batch for each step of the iteration, and yield its counts."""
        yield from self._instance_batches()
        # Deleting a parent lets its children be pruned, and those may have children too.
        while self._forget_fan_outs() if self._dry_run else (yield from self._prune_fan_outs()):
            yield from self._instance_batches()

        for status in FINISHED:
            ended = Job.objects.completed_before([status], self._cutoff)
            rest = ordered = ended.order_by("completion_time", "pk").only(
                "completion_time", "root_job_id", "attempt_number"
            )
            while jobs := list(rest[:BATCH]):
                yield dialect().transact(partial(self._prune_lineages, jobs))
                at, pk = jobs[-1].completion_time, jobs[-1].pk
                rest = ordered.filter(completion_time__gte=at).exclude(
                    completion_time=at, pk__lte=pk
                )

        if not self._dry_run:
            for model in (Label, LogLine, Wait, Message):
                yield from self._prune_orphans(model)
            yield from self._prune_aliases()
        for directory in stored_files.unused(self._cutoff, self._gone_instances):
            if directory and not self._dry_run:
                stored_files.delete(directory)
            yield Pruned(files=1 if directory else 0)

    def _instance_batches(self) -> Iterator[Pruned]:
        remaining = ids = JobInstance.objects.order_by("pk").values_list("pk", flat=True)
        while page := list(remaining[:BATCH]):
            yield dialect().transact(partial(self._prune_instances, page))
            remaining = ids.filter(pk__gt=page[-1])

    def _prune_fan_outs(self) -> Generator[Pruned, None, bool]:
        """Delete the fan-outs whose step has gone, whoever deleted it. Say whether any had."""
        gone = FanOut.objects.filter(~Exists(StepExecution.objects.filter(pk=OuterRef("step"))))
        ids = list(gone.values_list("pk", flat=True))
        for pk in ids:
            children = Child.objects.filter(fan_out=pk).values_list("pk", flat=True)
            while page := list(children[:ORPHAN_BATCH]):
                dialect().transact(Child.objects.filter(pk__in=page).delete)
                yield Pruned()
            dialect().transact(FanOut.objects.filter(pk=pk).delete)
        return bool(ids)

    def _forget_fan_outs(self) -> bool:
        """Do `_prune_fan_outs` for a dry run."""
        step = StepExecution.objects.filter(pk=OuterRef("step"))
        instance = step.values("job_execution__job_instance")
        instances = FanOut.objects.values_list("pk", Subquery(instance))
        gone = {pk for pk, id in instances if id is None or id in self._gone_instances}
        before, self._gone_fan_outs = self._gone_fan_outs, gone
        return gone != before

    def _prune_orphans(self, model: type[Label | LogLine | Wait | Message]) -> Iterator[Pruned]:
        """Delete the rows whose lineage has gone, whoever deleted it."""
        first = Job.objects.filter(job_id=OuterRef("root_job_id")).values("queued_at")
        rest = rows = model.objects.order_by("pk").values_list("pk", Subquery(first))
        while page := list(rest[:ORPHAN_BATCH]):
            if orphans := [pk for pk, queued_at in page if queued_at is None]:
                dialect().transact(model.objects.filter(pk__in=orphans).delete)
            yield Pruned()
            # Ids rise with time, so the rows from here on were written after the cutoff.
            if (queued_at := page[-1][1]) and queued_at >= self._cutoff:
                return
            rest = rows.filter(pk__gt=page[-1][0])

    def _prune_aliases(self) -> Iterator[Pruned]:
        """Delete the aliases of instances that never started, or that something else deleted."""
        name, key = OuterRef("job_name"), OuterRef("instance_key")
        unused = InstanceAlias.objects.filter(
            ~Exists(JobInstance.objects.filter(job_name=name, job_key=key)),
            ~Exists(Job.objects.live().filter(type=name, instance_key=key)),
        )
        while page := list(unused.values_list("pk", flat=True)[:ORPHAN_BATCH]):
            dialect().transact(InstanceAlias.objects.filter(pk__in=page).delete)
            yield Pruned()

    def _prune_instances(self, ids: list[int]) -> Pruned:
        old = self._old_instances().filter(pk__in=set(ids).difference(self._gone_instances))
        if not (locked := list(old.select_for_update().values_list("pk", flat=True))):
            return Pruned()
        # By id: given the subquery, the planner reads every batch job's row for each batch.
        theirs = Job.objects.filter(execution__job_instance__in=locked)
        old = old.filter(pk__in=locked)
        attempts = self._lock(list(theirs.values_list("root_job_id", flat=True)))
        # Check again now that we have the locks: a launch or a restart may have come first.
        going_on = attempts.filter(~Q(completion_time__lt=self._cutoff) | self._is_needed())
        kept = theirs.filter(root_job_id__in=going_on.values("root_job_id")).values(
            "execution__job_instance"
        )
        deletable = list(old.exclude(pk__in=kept).values_list("pk", flat=True))
        roots = set(
            theirs.filter(execution__job_instance__in=deletable).values_list(
                "root_job_id", flat=True
            )
        )
        if self._dry_run:
            self._gone_instances.update(deletable)
        else:
            lineages = list(Job.objects.filter(root_job_id__in=roots).values_list("pk", flat=True))
            Tick.objects.keep_outcomes(roots)
            Job.objects.partitions().filter(parent__in=lineages).delete()
            Job.objects.filter(pk__in=lineages).delete()
            delete_instances(deletable)
        return Pruned(len(deletable), len(roots))

    def _old_instances(self) -> QuerySet[JobInstance]:
        executions = JobExecution.objects.filter(job_instance=OuterRef("pk"))
        ended = Q(status__in=CLOSED + RESTARTABLE, end_time__lt=self._cutoff)
        live = Job.objects.live().filter(
            type=OuterRef("job_name"), instance_key=OuterRef("job_key")
        )
        old = JobInstance.objects.filter(
            Exists(
                executions if self._include_unfinished else executions.filter(status__in=CLOSED)
            ),
            ~Exists(executions.exclude(ended)),
            ~Exists(live),
        )
        if self._include_foreign:
            return old
        started_here = Exists(Job.objects.filter(execution=OuterRef("pk")))
        return old.filter(~Exists(executions.filter(~started_here)))

    def _prune_lineages(self, ended: Sequence[Job]) -> Pruned:
        """Delete lineages that have no history. The others go with their instance."""
        attempts = self._lock([job.root_job_id for job in ended])
        # Not from `attempts`: given the list of lineages twice, the planner reads the whole table.
        latest = Job.objects.latest_attempt_numbers(job.root_job_id for job in ended)
        roots = {
            job.root_job_id for job in ended if latest.get(job.root_job_id) == job.attempt_number
        }
        in_history = attempts.filter(
            Exists(JobExecution.objects.filter(pk=OuterRef("execution")))
            | Q(~Q(partition=""), Exists(Job.objects.filter(pk=OuterRef("parent"))))
            | self._is_needed()
        )
        roots -= set(in_history.values_list("root_job_id", flat=True))
        if not self._dry_run:
            Tick.objects.keep_outcomes(roots)
            Job.objects.filter(root_job_id__in=roots).delete()
        return Pruned(lineages=len(roots))

    @staticmethod
    def _lock(roots: list[UUID]) -> JobQuerySet:
        attempts = Job.objects.filter(root_job_id__in=roots)
        list(attempts.select_for_update().order_by("pk").values_list("pk"))
        return attempts

    def _is_needed(self) -> Q:
        """A job is kept for its parent, and until the hooks that its end queued have ended.

        A migration's job is kept for good, since a later migration asks whether it has completed.
        """
        hooks = Job.objects.live().filter(caused_by=OuterRef("job_id"))
        is_backfill = Q(labels__has_key=BACKFILL, parent=None, caused_by=None)
        return Q(self._is_child()) | Q(Exists(hooks)) | is_backfill

    def _is_child(self) -> Exists:
        """A child job is kept as long as its parent's instance, which reads it in a restart."""
        children = Child.objects.exclude(fan_out__in=self._gone_fan_outs)
        return Exists(children.filter(root_job_id=OuterRef("root_job_id")))
