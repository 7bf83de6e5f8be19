"""The queue table."""

import math
import time
from collections.abc import Callable
from datetime import timedelta
from functools import cache
from typing import Any
from uuid import UUID

from django.db import connections, models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _
from uuid_utils.compat import uuid7

from batchmeta import conf
from batchmeta.databases import long_write
from batchmeta.databases.internals import instantiate
from batchmeta.definitions.labels import TENANT, VALUE_LENGTH
from batchmeta.definitions.rate import Rate
from batchmeta.definitions.statuses import (
    FINISHED,
    HOLDING,
    LEASED,
    LIVE,
    UNCLAIMED,
    Gate,
    JobStatus,
)
from batchmeta.exceptions import InsideTransaction
from batchmeta.models.base import PinnedModel
from batchmeta.models.clock import Now, TransactionId
from batchmeta.models.history import JobExecution
from batchmeta.models.indexes import Index, UniqueConstraint
from batchmeta.models.job_queries import TURN_ORDER, JobQuerySet
from batchmeta.models.results import ResultField
from batchmeta.models.schedules import NAME_LENGTH

FIRST_PAUSE, LONGEST_PAUSE = 0.01, 0.5
OLD_MARK = "This job needs a worker of batchmeta 0.2"
"""A key of `secrets` in some rows that release 0.2 stored. It is no parameter."""


def new_job_id() -> UUID:
    """Return a UUID that rises with time, so that its index grows at one end."""
    return uuid7()


def _index(name: str, *fields: str, **condition: Any) -> Index:
    where = Q(**condition) if condition else None
    return Index(fields=fields, name=conf.index(f"jobs_{name}"), condition=where)


def _unique(name: str, *fields: str, **condition: Any) -> UniqueConstraint:
    where = Q(**condition) if condition else None
    return UniqueConstraint(fields=fields, name=conf.index(f"jobs_{name}"), condition=where)


def _waiting_list(name: str, column: str, gate: str) -> Index:
    return _index(name, column, *TURN_ORDER, gate=gate, status__in=_UNCLAIMED)


_UNCLAIMED, _LEASED, _LIVE, _HOLDING = (
    [str(value) for value in group] for group in (UNCLAIMED, LEASED, LIVE, HOLDING)
)
_KEYED = {"concurrency_key__isnull": False}


class Job(PinnedModel):
    """One attempt to run a definition."""

    job_id = models.UUIDField(unique=True, default=new_job_id)
    root_job_id = models.UUIDField()
    attempt_number = models.IntegerField(default=1)

    type = models.CharField(max_length=100)
    payload = models.JSONField(default=dict)
    # Kept apart, so that the payload holds only masks and is safe to show and to search.
    secrets = models.JSONField(default=dict, editable=False)
    queue = models.CharField(max_length=100, default="default")
    priority = models.IntegerField(default=0)

    status = models.CharField(max_length=20, choices=JobStatus.choices, default="QUEUED")
    gate = models.CharField(max_length=10, choices=Gate.choices, default="OPEN")
    queued_at = models.DateTimeField(db_default=Now())
    not_before = models.DateTimeField(null=True)
    execution_time = models.DateTimeField(null=True)
    completion_time = models.DateTimeField(null=True)

    worker_id = models.CharField(max_length=100, null=True)
    fencing_token = models.BigIntegerField(default=0)
    lease_expires_at = models.DateTimeField(null=True)
    failures = models.IntegerField(default=0, help_text="Earlier attempts that `Retry` counts.")
    recoveries = models.IntegerField(default=0, help_text="Leases lost since the last progress.")

    idempotency_key = models.CharField(max_length=255, null=True)
    concurrency_key = models.CharField(max_length=255, null=True)
    if_active = models.CharField(max_length=10, default="wait")

    scheduled_for = models.DateTimeField(null=True)
    run_id = models.BigIntegerField(null=True, help_text="Of a repeatable batch job.")
    instance_key = models.CharField(max_length=32, null=True)
    # No constraint: Spring Batch must stay able to delete history that it knows.
    execution = models.ForeignKey(
        JobExecution,
        models.DO_NOTHING,
        null=True,
        related_name="attempts",
        db_constraint=False,
        db_index=False,
    )

    parent = models.ForeignKey(
        "self",
        models.DO_NOTHING,
        null=True,
        related_name="partitions",
        db_constraint=False,
        db_index=False,
    )
    partition = models.CharField(max_length=100, blank=True, help_text="As `step:key`.")

    result = ResultField(null=True)
    progress = models.JSONField(null=True)
    error_type = models.CharField(max_length=255, blank=True)
    error = models.TextField(blank=True)

    labels = models.JSONField(default=dict, db_default={})
    # The parameters that the caller left out. A deploy may remove those.
    defaulted = models.JSONField(null=True, editable=False)

    concurrency = models.IntegerField(default=1, db_default=1)
    slot = models.IntegerField(default=0, db_default=0)
    """Which of its concurrency key's slots the job holds, from 0 to below `concurrency`."""
    rate_key = models.CharField(max_length=255, null=True)
    rate_limit = models.IntegerField(null=True)
    rate_period = models.FloatField(null=True)
    fair_key = models.CharField(max_length=255, blank=True, default="", db_default="")
    accepts_changes = models.BooleanField(default=False, db_default=False)
    """Whether to go on in a corrected file even if its committed records differ."""

    tenant = models.CharField(max_length=VALUE_LENGTH, blank=True, default="", db_default="")
    """The label `tenant` again, as a column that an index can have."""
    schedule = models.CharField(max_length=NAME_LENGTH, blank=True, default="", db_default="")
    """Of a tick, what tells its instance from those of the job's other schedules."""
    confirm_options = models.JSONField(null=True, editable=False)
    """Of a preview, the limits that the job itself gets when the preview is confirmed."""
    follows = models.JSONField(null=True, editable=False)
    """Of an import, an execution of each earlier one whose rows it leaves out.

    It is an empty list if the user has chosen to load every row.
    """

    debounce_key = models.CharField(max_length=255, null=True)
    debounced_at = models.DateTimeField(null=True)
    """When the enqueue was made whose parameters the job has."""
    debounce_until = models.DateTimeField(null=True)
    """The latest time to which enqueues can postpone the job."""
    on_finish = models.JSONField(null=True, editable=False)
    """The jobs that the lineage's end queues, as `queue.hooks` stores them."""
    caused_by = models.UUIDField(null=True)
    """The attempt whose end queued this job, or the ON_FAILURE job that enqueued it."""

    placed_by = models.BigIntegerField(null=True, editable=False, db_default=TransactionId())
    """The transaction that put an unclaimed job in its place in a list, for `queue.bookmarks`."""

    objects = JobQuerySet.as_manager()  # type: ignore[misc]

    class Meta(PinnedModel.Meta):
        db_table = conf.table("jobs")
        verbose_name = _("job")
        verbose_name_plural = _("jobs")
        permissions = [
            ("launch_job", "Can launch any job"),
            ("cancel_job", "Can cancel job"),
            ("retry_job", "Can retry job"),
        ]
        constraints = [
            _unique("lineage", "root_job_id", "attempt_number"),
            # Every attempt carries the key, so two lineages with one key clash on attempt 1.
            _unique(
                "tenant_key",
                *("idempotency_key", "attempt_number", "tenant"),
                idempotency_key__isnull=False,
            ),
            _unique(
                "key_slot", "concurrency_key", "slot", gate__in=_HOLDING, status__in=_LIVE, **_KEYED
            ),
            _unique("key_reject", "concurrency_key", if_active="reject", status__in=_LIVE),
            _unique(
                "live_instance",
                "instance_key",
                "type",
                instance_key__isnull=False,
                status__in=_LIVE,
            ),
        ]
        indexes = [
            _index(
                "claim", "queue", "-priority", "queued_at", "id", gate="OPEN", status__in=_UNCLAIMED
            ),
            _index("delayed_id", "not_before", "id", gate="DELAYED", status__in=_UNCLAIMED),
            _waiting_list("key_turns", "concurrency_key", "BLOCKED"),
            _waiting_list("rate_turns", "rate_key", "THROTTLED"),
            _waiting_list("fair_turns", "queue", "FAIR"),
            _index("lease", "lease_expires_at", "id", status__in=_LEASED),
            _index("key_gate", "concurrency_key", "status", "gate", **_KEYED),
            _index("execution", "execution", execution__isnull=False),
            _index("parent", "parent", "status", parent__isnull=False),
            _index("status", "status", "completion_time"),
            _index("type", "type", "status", "completion_time"),
            _index("queued", "queued_at"),
            _index("placed", "placed_by", placed_by__isnull=False),
            _index("tenant", "tenant", "queued_at", tenant__gt=""),
            _index("debounce", "debounce_key", debounce_key__isnull=False, status__in=_UNCLAIMED),
            _index("caused_by", "caused_by", caused_by__isnull=False),
        ]

    def __str__(self) -> str:
        return f"{self.type} {self.job_id}"

    def save(self, **kwargs: Any) -> None:
        self.root_job_id = self.root_job_id or self.job_id
        super().save(**kwargs)
        # Without RETURNING, an INSERT does not return what the database fills in.
        if unknown := [k for k, v in vars(self).items() if isinstance(v, models.Expression)]:
            self.refresh_from_db(fields=unknown)

    @classmethod
    def from_db(cls, *args: Any, **kwargs: Any) -> "Job":
        """Load a row, with the progress that its job cannot store while it holds SQLite's lock."""
        job = super().from_db(*args, **kwargs)
        loaded = vars(job)
        holder = long_write.holder() if loaded.get("status") in LEASED else None
        if holder and "job_id" in loaded and holder.job_id == job.job_id.hex:
            job.progress = holder.progress
        return job

    @classmethod
    def of_tenant(cls, tenant: str) -> Q:
        # SQLite uses a partial index only if the query has its condition.
        return Q(tenant=tenant, tenant__gt="")

    @classmethod
    def first_attempt(cls, **values: Any) -> "Job":
        """Return the unsaved start of a lineage, much faster than `Job(**values)` would."""
        constants, factories = _defaults()
        values = constants | values
        for name, make in factories:
            if name not in values:
                values[name] = make()
        values["root_job_id"] = values["job_id"]
        values["tenant"] = values["tenant"] or values["labels"].get(TENANT, "")
        return instantiate(cls, values)

    @property
    def finished(self) -> bool:
        """Whether the lineage ended with this attempt."""
        if self.status == JobStatus.FAILED:
            later = Job.objects.filter(attempt_number__gt=self.attempt_number)
            return not later.attempts(self.root_job_id).exists()
        return self.status in FINISHED

    def current(self) -> "Job":
        """Return the lineage's latest attempt, as it is now."""
        return Job.objects.attempts(self.root_job_id).latest("attempt_number")

    def wait(self, timeout: float | timedelta | None = None) -> "Job":
        """Wait until the lineage has finished, and return its last attempt, whatever its status.

        Raise `TimeoutError` after `timeout` seconds. The job itself goes on.
        """
        seconds = timeout.total_seconds() if isinstance(timeout, timedelta) else timeout
        give_up = math.inf if seconds is None else time.monotonic() + seconds
        pause = FIRST_PAUSE
        while not (latest := self.current()).finished:
            if connections[conf.get().DATABASE].in_atomic_block:
                raise InsideTransaction(
                    "wait() cannot be used inside atomic(): no worker sees a job until it commits. "
                    "In a test, call batchmeta.testing.drain() first."
                )
            if not (left := give_up - time.monotonic()) > 0:
                raise TimeoutError(f"{latest} is still {latest.status} after {seconds:g} s.")
            time.sleep(min(pause, left))
            pause = min(pause * 1.5, LONGEST_PAUSE)
        return latest

    @property
    def is_child(self) -> bool:
        """Whether `run.jobs` queued it. A partition has a `parent` too, but is no child job."""
        return bool(self.parent_id) and not self.partition

    @property
    def reason(self) -> str:
        """The first line of `error`, which sums it up."""
        return self.error.partition("\n")[0]

    @property
    def rate(self) -> Rate | None:
        """The job's rate, with its key filled in."""
        if self.rate_limit and self.rate_period:
            return Rate(self.rate_limit, self.rate_period, self.rate_key)
        return None

    @property
    def hook_names(self) -> list[str]:
        """The names of the jobs that `on_finish` has named."""
        return [hook["type"] for hook in self.on_finish or () if "endpoint" not in hook["payload"]]

    @property
    def webhooks(self) -> list[str]:
        """The names of the endpoints that are told of the lineage's end."""
        payloads = (hook["payload"] for hook in self.on_finish or ())
        return [payload["endpoint"] for payload in payloads if "endpoint" in payload]

    @property
    def owner(self) -> str:
        """Names this claim in the transactions that it opens."""
        return f"{self.job_id.hex}:{self.fencing_token}"

    @property
    def parameters(self) -> dict[str, Any]:
        """The payload with its secrets in the clear."""
        parameters = {**self.payload, **self.secrets}
        parameters.pop(OLD_MARK, None)
        return parameters


@cache
def _defaults() -> tuple[dict[str, Any], list[tuple[str, Callable[[], Any]]]]:
    """Return the defaults that all jobs can share, and functions that make the others."""
    fields = Job._meta.concrete_fields
    made = [field for field in fields if field.has_default() and callable(field.default)]
    constants = {field.attname: field.get_default() for field in fields if field not in made}
    return constants, [(field.attname, field.default) for field in made]
