"""A job's sleeps and waits, and the messages that are sent to it.

Both belong to the first lineage that ran the job's instance, so that a later launch of that
instance finds them, as it finds the checkpoints.
"""

from typing import Self

from django.db import models
from django.db.models import Case, Exists, F, OuterRef, Q, When
from django.db.models.functions import Length
from django.db.models.lookups import LessThanOrEqual

from batchmeta import conf
from batchmeta.definitions.messages import NAME_LENGTH, without_secrets
from batchmeta.models.base import PinnedModel, PinnedQuerySet
from batchmeta.models.job import Job
from batchmeta.models.lineage import OfLineage

LONGEST_SHOWN = 20_000


class MessageQuerySet(PinnedQuerySet["Message"]):
    """The queries of `Message.objects`."""

    def for_display(self) -> Self:
        """With `is_taken` and `shown_value`. A value that is too long to show is not fetched."""
        short = Case(When(LessThanOrEqual(Length("value"), LONGEST_SHOWN), then="value"))
        return self.defer("value").annotate(is_taken=_is_taken(), short_value=short)

    def untaken(self) -> Self:
        """Those that no wait has taken."""
        return self.filter(~_is_taken())


def _is_taken() -> Exists:
    return Exists(Wait.objects.filter(message=OuterRef("pk")))


class Message(OfLineage):
    """A value that was sent to a job."""

    root_job_id = models.UUIDField()
    name = models.CharField(max_length=NAME_LENGTH)
    number = models.IntegerField(help_text="From 1 among the job's messages of this name.")
    # Text, since a JSON column would reorder keys and change some numbers.
    value = models.TextField(editable=False)
    sent_at = models.DateTimeField()
    sent_by = models.CharField(max_length=150, blank=True)
    idempotency_key = models.CharField(max_length=255, null=True)
    check_at = models.DateTimeField(null=True)
    """Set until a worker has looked for a job that waits for this message."""

    objects = MessageQuerySet.as_manager()  # type: ignore[misc]

    is_awaited = False
    """Of a message that has just been sent: whether it ends the wait that its job is in."""

    class Meta(PinnedModel.Meta):
        db_table = conf.table("job_messages")
        default_permissions = ()
        permissions = [("send_message", "Can send a message to a job")]
        constraints = [
            models.UniqueConstraint(
                fields=["root_job_id", "name", "number"], name=conf.index("messages_order")
            )
        ]
        indexes = [models.Index(fields=["check_at"], name=conf.index("messages_check"))]

    def __str__(self) -> str:
        return self.name

    @property
    def shown_value(self) -> str | None:
        """After `for_display`: the value as JSON with its secrets masked, unless it is too long."""
        stored: str | None = vars(self)["short_value"]
        return stored and without_secrets(stored)


AWAITS_SENDER = Q(check_at__gt=F("deadline"))
"""`Wait.awaits_sender`, as a condition."""


class WaitQuerySet(PinnedQuerySet["Wait"]):
    """The queries of `Wait.objects`."""

    def active(self) -> Self:
        """Those in which a job is WAITING now."""
        return self.filter(waiter__isnull=False)


def is_answered() -> Exists:
    """Return the condition that a message is there for a wait to take."""
    named = Message.objects.filter(root_job_id=OuterRef("root_job_id"), name=OuterRef("name"))
    return Exists(named.untaken())


class Wait(OfLineage):
    """One `run.sleep` or `run.wait_for` step, over all executions of its instance."""

    root_job_id = models.UUIDField()
    step_name = models.CharField(max_length=100)
    name = models.CharField(max_length=NAME_LENGTH, blank=True)
    """Of the message that it waits for. A sleep has none."""
    deadline = models.DateTimeField(null=True)
    # No constraints, as in `Job`: pruning deletes the rows whose lineage has gone.
    message = models.OneToOneField(
        Message, models.DO_NOTHING, null=True, related_name="+", db_constraint=False
    )
    """The one that it has taken."""
    waiter = models.OneToOneField(
        Job, models.DO_NOTHING, null=True, related_name="+", db_constraint=False
    )
    """The attempt that is WAITING in it. That attempt's lock guards this column."""
    check_at = models.DateTimeField(null=True)
    """When a worker is next to see whether the wait is over."""

    objects = WaitQuerySet.as_manager()  # type: ignore[misc]

    class Meta(PinnedModel.Meta):
        db_table = conf.table("job_waits")
        default_permissions = ()
        indexes = [
            models.Index(fields=["root_job_id"], name=conf.index("waits_job")),
            models.Index(fields=["check_at"], name=conf.index("waits_check")),
        ]

    def __str__(self) -> str:
        return self.step_name

    @property
    def awaits_sender(self) -> bool:
        """Whether its time is up, and its job has found a message that is not committed yet."""
        return bool(self.check_at and self.deadline and self.check_at > self.deadline)

    def answers(self) -> MessageQuerySet:
        """Return the untaken messages of its name that were sent in time, oldest first."""
        named = Message.objects.filter(root_job_id=self.root_job_id, name=self.name)
        in_time = named.filter(sent_at__lte=self.deadline) if self.deadline else named
        return in_time.untaken().order_by("number")
