"""Schedules, from code and from run time alike."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _

from batchmeta import conf
from batchmeta.definitions.cron import EXPRESSION_LENGTH, Cron
from batchmeta.definitions.labels import VALUE_LENGTH
from batchmeta.models.base import PinnedModel
from batchmeta.models.clock import storable

NAME_LENGTH = 150
REFUSAL_LENGTH = 500
NEVER = datetime(9000, 1, 1, tzinfo=UTC)
"""The `next_tick` of a paused schedule, and the `due_at` of a tick that needs no check."""


def digest(*parts: object) -> str:
    """Return a schedule's key, made of what identifies it."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def tick_after(cron: Cron, now: datetime) -> datetime:
    """Return the `next_tick` to store.

    Without USE_TZ, a time in an hour that the clocks repeat is read back as that hour's first
    pass. The second pass would be due at once, again and again, so it is passed over.
    """
    return next(tick for tick in map(storable, cron.ticks(now)) if tick > storable(now))


class Schedule(PinnedModel):
    """When a job is enqueued, and how far that has got.

    For a schedule `in_code`, the code has the last word on the job and its parameters.
    """

    key = models.CharField(primary_key=True, max_length=32)
    type = models.CharField(max_length=100)
    next_tick = models.DateTimeField()
    last_tick = models.DateTimeField(null=True)
    last_job_id = models.UUIDField(null=True)

    name = models.CharField(max_length=NAME_LENGTH, blank=True, default="", db_default="")
    in_code = models.BooleanField(default=True, db_default=True)
    expression = models.CharField(
        max_length=EXPRESSION_LENGTH, blank=True, default="", db_default=""
    )
    zone = models.CharField(max_length=100, blank=True, default="", db_default="")
    params = models.JSONField(default=dict, db_default={})
    # Kept apart as a job's are, so that `params` holds only masks.
    secrets = models.JSONField(default=dict, db_default={}, editable=False)
    labels = models.JSONField(default=dict, db_default={})
    expect_within = models.DurationField(null=True)

    paused_at = models.DateTimeField(null=True)
    refusal = models.CharField(max_length=REFUSAL_LENGTH, blank=True, default="", db_default="")
    """Why the last tick has no job."""
    missed_tick = models.DateTimeField(null=True)
    """Missed ticks from this one on may raise the alarm. See `queue.schedules.deadlines`."""
    unserved_from = models.DateTimeField(null=True)
    """Set by a worker that cannot enqueue the due tick. See `queue.schedules.unserved`."""
    abandoned = models.BooleanField(default=False, db_default=False)
    """Whether no worker had it in its code at the last tick, and none has started with it since."""
    tenant = models.CharField(max_length=VALUE_LENGTH, blank=True, default="", db_default="")
    """The label `tenant` again. Each tenant has its own names."""

    class Meta(PinnedModel.Meta):
        db_table = conf.table("schedules")
        verbose_name = _("schedule")
        verbose_name_plural = _("schedules")
        default_permissions = ("add", "change", "delete", "view")
        permissions = [
            ("pause_schedule", "Can pause schedule"),
            ("resume_schedule", "Can resume schedule"),
            ("run_schedule", "Can run schedule now"),
        ]
        indexes = [
            models.Index(fields=["next_tick"], name=conf.index("schedules_due")),
            models.Index(fields=["name"], name=conf.index("schedules_name")),
        ]

    def __str__(self) -> str:
        return self.name or f"Schedule of {self.type}"

    @classmethod
    def of_tenant(cls, tenant: str) -> Q:
        return Q(tenant=tenant)

    @property
    def reference(self) -> str:
        """What names it to an operation, even if another tenant's schedule has its name."""
        return self.name if self.in_code else self.key

    @property
    def parameters(self) -> dict[str, Any]:
        """The `params` with their secrets in the clear."""
        return {**self.params, **self.secrets}

    @property
    def version(self) -> str:
        """Changes with every edit, but not with a tick or a pause. It reveals no secret."""
        times = self.expression, self.zone, str(self.expect_within)
        edited = digest(self.type, self.parameters, self.labels, *times)
        return salted_hmac("batchmeta.schedule", edited, algorithm="sha256").hexdigest()[:32]

    def cron(self) -> Cron | None:
        """Return the stored times, or None if this process cannot read them."""
        try:
            return Cron.stored(self.expression, self.zone)
        except ValueError:
            # 0.1.0 stored no expression, and a host may lack a time zone.
            return None
