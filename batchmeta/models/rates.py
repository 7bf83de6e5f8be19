"""What has been used of each rate."""

from django.db import models
from django.db.models import Q

from batchmeta import conf
from batchmeta.models.base import PinnedModel, related_to_tenant
from batchmeta.models.job import Job


class RateWindow(PinnedModel):
    """The starts that count against one rate key now. The row goes once there are none."""

    key = models.CharField(primary_key=True, max_length=255)
    admitted = models.JSONField(default=dict)
    """The period of each job that may start and has not, by the job's id."""
    started = models.JSONField(default=list)
    """Pairs of a Unix time, and how many starts count until then."""
    last_turns = models.JSONField(default=list)
    """Pairs of a priority, and the fair key that last had a turn."""
    due_at = models.DateTimeField(null=True)
    """When a worker has to look at the window again."""

    class Meta(PinnedModel.Meta):
        db_table = conf.table("rate_windows")
        default_permissions = ()
        indexes = [models.Index(fields=["due_at"], name=conf.index("rate_windows_due"))]

    def __str__(self) -> str:
        return self.key

    @classmethod
    def of_tenant(cls, tenant: str) -> Q:
        # Like a concurrency key, a rate's key may be made of a tenant's data.
        return related_to_tenant(Job, tenant, rate_key="key")

    def used(self, now: float) -> int:
        """Return how many starts count against the rate at a Unix time, with those to come."""
        return len(self.admitted) + sum(count for until, count in self.started if until > now)

    def free_at(self, now: float) -> float | None:
        """Return the next Unix time at which a start stops counting."""
        return min((until for until, _ in self.started if until > now), default=None)
