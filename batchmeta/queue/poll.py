"""The one query with which an idle worker learns whether there is anything to do."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Subquery

from batchmeta.definitions.statuses import Gate
from batchmeta.models import Job
from batchmeta.models.base import select
from batchmeta.models.clock import Now


@dataclass(frozen=True)
class Poll:
    """What there is to do, as of `now` on the database's clock."""

    now: datetime
    ready_queues: set[str]
    next_due: datetime | None
    has_expired: bool
    has_lines: bool
    """Whether any job is in line for a concurrency key."""


def poll(queues: Collection[str] = ()) -> Poll:
    """Look at the named queues, or at all of them."""
    ready = Job.objects.at_gate(Gate.OPEN)
    delayed = Job.objects.at_gate(Gate.DELAYED).order_by("not_before").values("not_before")
    heads = [ready.filter(queue=queue).in_claim_order() for queue in queues]
    heads = heads or [ready.order_by("queue"), ready.order_by("-queue")]
    now, next_due, expired, blocked, *found = select(
        Now(),
        Subquery(delayed[:1]),
        Subquery(Job.objects.expired().values("pk")[:1]),
        Subquery(Job.objects.at_gate(Gate.BLOCKED).order_by("concurrency_key").values("pk")[:1]),
        *(Subquery(head.values("queue")[:1]) for head in heads),
    )
    names = set(filter(None, found))
    if not queues and len(names) > 1:
        names.update(_ready_queues_after(found[0]))
    return Poll(now, names, next_due, expired is not None, blocked is not None)


def _ready_queues_after(name: str) -> Iterator[str]:
    # One index lookup a queue, where DISTINCT would read every ready job.
    ordered = Job.objects.at_gate(Gate.OPEN).order_by("queue").values_list("queue", flat=True)
    while following := ordered.filter(queue__gt=name).first():
        yield (name := following)
