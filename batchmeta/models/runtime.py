"""Workers and queues. No promise about a job rests on these rows."""

from typing import Any

from django.db import models
from django.db.models import Q

from batchmeta import conf
from batchmeta.definitions import registry
from batchmeta.definitions.statuses import LIVE
from batchmeta.models.base import PinnedModel, PinnedQuerySet
from batchmeta.models.clock import Now
from batchmeta.models.job import Job


class WorkerQuerySet(PinnedQuerySet["Worker"]):
    """The queries of `Worker.objects`."""

    def alive(self) -> "WorkerQuerySet":
        """Workers whose last heartbeat has not expired."""
        return self.filter(expires_at__gte=Now())


class Worker(PinnedModel):
    """A worker process, as it last described itself."""

    id = models.CharField(primary_key=True, max_length=100)
    host = models.CharField(max_length=255)
    pid = models.IntegerField()
    version = models.CharField(max_length=50)
    threads = models.IntegerField()
    queues = models.JSONField(default=list, help_text="Empty for every queue.")
    types = models.JSONField(default=list, help_text="The names of the jobs that it knows.")
    started_at = models.DateTimeField()
    heartbeat_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    stopping = models.BooleanField(default=False, db_default=False)
    """It takes no more jobs, and leaves once those that it has have ended."""

    objects = WorkerQuerySet.as_manager()  # type: ignore[misc]

    class Meta(PinnedModel.Meta):
        db_table = conf.table("workers")

    def __str__(self) -> str:
        return self.id

    def serves(self, queue: str) -> bool:
        """Whether the worker takes jobs from this queue."""
        return not self.stopping and (not self.queues or queue in self.queues)


class Queue(PinnedModel):
    """A queue needs no row until it is first paused."""

    name = models.CharField(primary_key=True, max_length=100)
    paused_at = models.DateTimeField(null=True)
    paused_by = models.CharField(max_length=150, blank=True, default="", db_default="")

    class Meta(PinnedModel.Meta):
        db_table = conf.table("queues")
        permissions = [("pause_queue", "Can pause queue"), ("resume_queue", "Can resume queue")]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def of_tenant(cls, tenant: str) -> Q:
        # A queue that the code does not name may be named after another tenant.
        own: Any = models.QuerySet(Job).filter(Job.of_tenant(tenant), status__in=LIVE)
        return Q(name__in=registry.queues()) | Q(name__in=own.values("queue"))
