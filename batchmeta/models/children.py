"""The jobs that a step waits for: its child jobs or its partitions. Each is a row of `jobs` too."""

from typing import Any, Self

from django.db import models
from django.db.models import Exists, OuterRef, Q, Subquery, Value
from django.db.models.functions import Coalesce
from django.db.models.lookups import In, IsNull

from batchmeta import conf
from batchmeta.definitions.statuses import LIVE, BatchStatus, JobStatus
from batchmeta.models.base import PinnedModel, PinnedQuerySet, related_to_tenant
from batchmeta.models.history import StepExecution
from batchmeta.models.job import Job
from batchmeta.models.job_queries import JobQuerySet


class ChildRole(models.TextChoices):
    """What a fan-out has to keep track of for one of its children."""

    OWN = "OWN"  # Nothing: the job names its parent, and tells it when it ends.
    HELD = "HELD"  # It waits for its turn under `max_parallel`.
    TURN = "TURN"  # It has a turn, which passes on when it ends.
    SHARED = "SHARED"  # Somebody else queued the job, so it tells nobody.


class FanOutQuerySet(PinnedQuerySet["FanOut"]):
    """The queries of `FanOut.objects`."""

    def active(self) -> Self:
        """Those whose children a job still waits for."""
        return self.filter(active_since__isnull=False)

    def stopping(self) -> Self:
        """Active ones whose children are to be cancelled, as the job is stopping or has ended."""
        going_on = Job.objects.live().filter(root_job_id=OuterRef("root_job_id"))
        is_stopping = Q(execution__status=BatchStatus.STOPPING) | ~_has_row(going_on)
        return self.active().filter(_waiter_is(is_stopping))

    def ready_to_advance(self) -> Self:
        """Active ones that have a turn to pass on, or a waiting job to wake."""
        children = Child.objects.filter(fan_out=OuterRef("pk"))
        turns = children.filter(role=ChildRole.TURN)
        has_free_turn = Q(
            Exists(children.filter(role=ChildRole.HELD)), Exists(turns.ended()) | ~Exists(turns)
        )
        live = Job.objects.live()
        is_over = Q(
            last_child_has_ended(),
            Q(of_partitions=False) | ~Exists(live.partitions().filter(parent=OuterRef("parent"))),
            Q(of_partitions=True) | ~Exists(live.children_of(OuterRef("parent"))),
            ~Exists(children.filter(role=ChildRole.SHARED).live()),
            _waiter_is(Q(status=JobStatus.WAITING)),
        )
        return self.active().filter(has_free_turn | is_over)


def _waiter_is(condition: Q) -> Q:
    return _has_row(Job.objects.filter(condition, pk=OuterRef("waiter")))


def _has_row(jobs: JobQuerySet) -> Q:
    """Return `Exists` in a form that PostgreSQL must answer with a look-up for each outer row.

    It takes a table that is too small ever to be analysed for one of hundreds of rows. It may then
    answer a join or EXISTS by reading every job, and every dead row that an old snapshot keeps.
    """
    return Q(IsNull(Subquery(jobs.values("pk")[:1]), False))


def _reference(model: type[models.Model] | str) -> Any:
    # No constraint, as in `Job`: pruning deletes the rows that have lost what they refer to.
    return models.ForeignKey(
        model, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False
    )


class FanOut(PinnedModel):
    """One `run.jobs` step over all executions of its instance, or a partitioned step in one."""

    name = models.CharField(max_length=100)
    step = _reference(StepExecution)
    parent = _reference(Job)
    """The attempt that queued the children. It stays their `parent` through restarts."""
    waiter = _reference(Job)
    """The latest attempt that reached the step."""
    max_parallel = models.IntegerField(null=True)
    active_since = models.DateTimeField(null=True)
    of_partitions = models.BooleanField(default=False, db_default=False)

    objects = FanOutQuerySet.as_manager()  # type: ignore[misc]

    class Meta(PinnedModel.Meta):
        db_table = conf.table("job_fan_outs")
        default_permissions = ()
        indexes = [
            models.Index(fields=["parent"], name=conf.index("fan_outs_parent")),
            models.Index(fields=["waiter"], name=conf.index("fan_outs_waiter")),
            models.Index(fields=["active_since"], name=conf.index("fan_outs_active")),
        ]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def of_tenant(cls, tenant: str) -> Q:
        return related_to_tenant(StepExecution, tenant, pk="step")

    def own_jobs(self) -> JobQuerySet:
        """Return the attempts of this kind that the parent has queued."""
        if self.of_partitions:
            return Job.objects.partitions().filter(parent=self.parent_id)
        return Job.objects.children_of(self.parent_id)


class ChildQuerySet(PinnedQuerySet["Child"]):
    """The queries of `Child.objects`."""

    def live(self) -> Self:
        """Children whose lineage has not ended."""
        return self.filter(is_live())

    def ended(self) -> Self:
        """Children whose lineage has ended."""
        return self.exclude(is_live())


def is_live() -> In:  # type: ignore[type-arg]
    """Return the condition that a child's lineage has not ended."""
    # Not `Exists`, for which a planner with old statistics may read every live job.
    return In(Coalesce(latest_attempt("status"), Value("")), [status.value for status in LIVE])


def last_child_has_ended() -> Q:
    """Return the condition that a fan-out's last child has ended, or that it has none.

    Put it before a search for live children, which it usually saves. While an old snapshot is open,
    that search reads an index entry for every child that has ended.
    """
    last = Child.objects.filter(fan_out=OuterRef("pk")).order_by("-position")
    return ~Q(Coalesce(Subquery(last.values_list(is_live())[:1]), False))


def latest_attempt(column: str, up_to: int | None = None) -> Subquery:
    """Return a column of a child's latest attempt, or of the latest with an id `up_to` this."""
    attempts = Job.objects.filter(root_job_id=OuterRef("root_job_id"))
    if up_to is not None:
        attempts = attempts.filter(pk__lte=up_to)
    return Subquery(attempts.order_by("-attempt_number").values(column)[:1])


class Child(PinnedModel):
    """One place in a fan-out, and the lineage that fills it."""

    fan_out = _reference(FanOut)
    position = models.IntegerField()
    root_job_id = models.UUIDField(null=True)
    """None for an instance that had completed without a job in the queue."""
    role = models.CharField(max_length=10, choices=ChildRole.choices)

    objects = ChildQuerySet.as_manager()  # type: ignore[misc]

    class Meta(PinnedModel.Meta):
        db_table = conf.table("job_children")
        default_permissions = ()
        indexes = [
            models.Index(fields=["fan_out", "position"], name=conf.index("children_order")),
            models.Index(fields=["fan_out", "role", "position"], name=conf.index("children_role")),
            models.Index(fields=["root_job_id"], name=conf.index("children_job")),
        ]

    def __str__(self) -> str:
        return f"Child {self.position}"

    @classmethod
    def of_tenant(cls, tenant: str) -> Q:
        return related_to_tenant(FanOut, tenant, pk="fan_out")
