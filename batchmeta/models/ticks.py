"""The record of each schedule's ticks."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Self
from uuid import UUID

from django.db import models
from django.db.models import F, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce

from batchmeta import conf
from batchmeta.definitions.labels import VALUE_LENGTH
from batchmeta.definitions.statuses import JobStatus
from batchmeta.models.base import PinnedModel, PinnedQuerySet, related_to_tenant
from batchmeta.models.clock import storable
from batchmeta.models.job import Job
from batchmeta.models.schedules import NEVER, REFUSAL_LENGTH, Schedule

KEPT = 5000
"""The rows that a schedule keeps."""
MOST_COUNTED = 1000
"""The most dropped ticks that one row counts."""
# `NEVER` may have been stored in another time zone.
CHECKED_FROM = NEVER - timedelta(days=1)


class TickKind(models.TextChoices):
    """What was done with a tick."""

    ENQUEUED = "ENQUEUED"
    EXTRA = "EXTRA"
    """Enqueued by "Run now"."""
    LEFT_OUT = "LEFT_OUT"
    """Its job could not be enqueued."""
    DROPPED = "DROPPED"
    """Overtaken by a later tick, or by a pause, before any worker got to it."""


class TickQuerySet(PinnedQuerySet["Tick"]):
    """Ticks, with what became of their jobs."""

    def unchecked(self) -> Self:
        """Those with a deadline that a worker has yet to check."""
        return self.filter(due_at__lt=storable(CHECKED_FROM))

    def checked(self) -> Self:
        """The others."""
        return self.filter(due_at__gte=storable(CHECKED_FROM))

    def newest_first(self) -> Self:
        """Order by the ticks' own times."""
        return self.order_by("-scheduled_for", "-pk")

    def with_outcome(self) -> Self:
        """Add the `status` and `ended_at` of the job's latest attempt, even if that is pruned."""
        return self.annotate(
            status=Coalesce(_of_latest_attempt("status"), "pruned_status"),
            ended_at=Coalesce(_of_latest_attempt("completion_time"), "pruned_ended_at"),
        )

    def with_status(self, *statuses: str) -> Self:
        """Those whose job's latest attempt has one of these statuses."""
        return self.with_outcome().filter(Q(status__in=statuses))

    def unmet(self, now: datetime) -> Self:
        """The missed ticks whose deadline no worker has checked yet."""
        return self.with_outcome().filter(_is_unmet(now))

    def missed(self, now: datetime, since: object = None) -> Self:
        """The missed ticks. Of those that a worker has checked, only the ones from `since` on."""
        checked = Q(is_missed=True) & (Q() if since is None else Q(scheduled_for__gte=since))
        return self.with_outcome().filter(checked | _is_unmet(now))

    def keep_outcomes(self, root_job_ids: Iterable[UUID]) -> None:
        """Copy to their ticks how these lineages ended, before they are deleted."""
        self.filter(root_job_id__in=root_job_ids).update(
            pruned_status=Coalesce(_of_latest_attempt("status"), "pruned_status"),
            pruned_ended_at=_of_latest_attempt("completion_time"),
        )


def _of_latest_attempt(column: str) -> Subquery:
    attempts = Job.objects.filter(root_job_id=OuterRef("root_job_id"))
    return Subquery(attempts.order_by("-attempt_number").values(column)[:1])


def _is_unmet(now: datetime) -> Q:
    # A job that something other than pruning has deleted has no status, and raises no alarm.
    unfinished = Q(root_job_id=None) | ~Q(status__in=[JobStatus.COMPLETED, ""])
    return Q(due_at__lte=storable(now)) & (unfinished | Q(ended_at__gt=F("due_at")))


class Tick(PinnedModel):
    """One tick of a schedule, or a run of dropped ones."""

    schedule_key = models.CharField(max_length=32)
    scheduled_for = models.DateTimeField(db_column="tick")
    root_job_id = models.UUIDField(null=True, help_text="Empty if the tick was left out.")
    due_at = models.DateTimeField()
    """When a worker is to check the `deadline`. `NEVER` if there is none, or once that is done."""

    kind = models.CharField(max_length=10, default="ENQUEUED", db_default="ENQUEUED")
    count = models.IntegerField(null=True, default=1, db_default=1)
    """How many ticks the row stands for. None if they are more than `MOST_COUNTED`."""
    reason = models.CharField(max_length=REFUSAL_LENGTH, blank=True, default="", db_default="")
    """Why it has no job."""
    deadline = models.DateTimeField(null=True)
    """Its time plus the `expect_within` that the schedule had then."""
    is_missed = models.BooleanField(default=False, db_default=False)
    """What the check of its deadline found."""
    pruned_status = models.CharField(max_length=20, blank=True, default="", db_default="")
    pruned_ended_at = models.DateTimeField(null=True)
    tenant = models.CharField(max_length=VALUE_LENGTH, blank=True, default="", db_default="")
    """Whose the schedule was at this tick."""

    objects = TickQuerySet.as_manager()  # type: ignore[misc]

    # From `with_outcome`.
    status: str
    ended_at: datetime | None

    class Meta(PinnedModel.Meta):
        # Autoscalers of release 0.2 read `due_at` under this name.
        db_table = conf.table("deadlines")
        default_permissions = ()
        indexes = [
            models.Index(fields=["due_at"], name=conf.index("deadlines_due")),
            models.Index(
                fields=["schedule_key", "scheduled_for"], name=conf.index("deadlines_tick")
            ),
            models.Index(fields=["root_job_id"], name=conf.index("deadlines_job")),
        ]

    def __str__(self) -> str:
        return f"Tick at {self.scheduled_for}"

    @classmethod
    def of_tenant(cls, tenant: str) -> Q:
        return Q(tenant=tenant) & related_to_tenant(Schedule, tenant, key="schedule_key")
