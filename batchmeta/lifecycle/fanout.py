"""Advances a fan-out as its children end: passes on their turns, and wakes the job that waits.

A child that ends locks neither its parent nor its fan-out. The fan-out is advanced after that end
has committed, so of two children that end together, at least one sees that no other is live. If
its process dies in between, the next `parents.sweep` of any worker advances the fan-out.

Locks are taken in one order: the fan-out, its children, the job that waits.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from django.db import Error, transaction
from django.db.models import Exists, OuterRef, Q

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.definitions.statuses import BatchStatus
from batchmeta.engine.dispatcher import Part, Waiting
from batchmeta.engine.fanout.partitions import store_totals
from batchmeta.logs import logger
from batchmeta.models import FanOut, Job
from batchmeta.models.children import last_child_has_ended
from batchmeta.models.compiled import Compiled
from batchmeta.queue import waiting
from batchmeta.queue.fanout import children, partitions
from batchmeta.repository import get_repository
from batchmeta.utils import text


def wait_for_children(parent: Job, request: Waiting) -> None:
    """Have a locked job wait for the children of the step that it has left."""
    if request.parts:
        columns = (_columns(part, parent) for part in request.parts)
        waiting.wait(parent, partitions.queue(parent, request.step, columns, request.max_parallel))
    else:
        waiting.wait(parent)
        # Child jobs were queued with the step's checkpoint, so they may all have ended by now.
        _advance_on_commit(_awaited, waiter=parent.pk)


def tell_parents(ended: Iterable[Job]) -> None:
    """Once the end of these lineages has committed, advance the fan-outs that they belong to."""
    for parent_id in {job.parent_id for job in ended if job.parent_id}:
        _advance_on_commit(_with_news, parent=parent_id)


def advance(fan_out_id: int) -> bool:
    """In a transaction, pass on free turns, or wake the waiting job. Say whether it did either."""
    fan_out = FanOut.objects.active().select_for_update().filter(pk=fan_out_id).first()
    if not fan_out or FanOut.objects.stopping().filter(pk=fan_out_id).exists():
        return False
    if (passed := children.pass_turns(fan_out)) or children.has_live_child(fan_out):
        if fan_out.of_partitions and (waiter := waiting.lock_waiting(fan_out.waiter_id)):
            partitions.store_progress(fan_out, waiter)
        return passed
    waiter = waiting.lock_waiting(fan_out.waiter_id)
    # A request to stop takes the same lock, so none can come between this check and the wake.
    if not waiter or get_repository().status(waiter.execution_id or 0) == BatchStatus.STOPPING:
        return False
    close(fan_out, waiter)
    waiting.wake(waiter)
    return True


def close(fan_out: FanOut, waiter: Job | None) -> None:
    """Deactivate a locked fan-out whose children have all ended. Lock any `waiter` first."""
    FanOut.objects.filter(pk=fan_out.pk).update(active_since=None)
    if fan_out.of_partitions and waiter and waiter.execution_id:
        partitions.store_progress(fan_out, waiter)
        store_totals(get_repository(), waiter.execution_id)


def _columns(part: Part, parent: Job) -> dict[str, object]:
    secrets = {k: v for k, v in parent.secrets.items() if part.payload.get(k) == text.MASK}
    return {
        "type": part.body,
        "partition": part.name,
        "payload": part.payload,
        "defaulted": part.defaulted,
        "secrets": secrets,
    }


def _awaited(waiter: Any) -> Any:
    return FanOut.objects.active().filter(waiter=waiter).values_list("pk")


def _with_news(parent: Any) -> Any:
    """Select the fan-outs of a parent for which the end of a child may change something."""
    sibling = Job.objects.live().children_of(OuterRef("parent"))
    is_over = Q(last_child_has_ended(), ~Exists(sibling))
    has_news = Q(max_parallel__isnull=False) | Q(of_partitions=True) | is_over
    return FanOut.objects.active().filter(has_news, parent=parent).values_list("pk")


def _advance_on_commit(select: Callable[..., Any], **where: int) -> None:
    def advance_all() -> None:
        try:
            for (pk,) in Compiled(FanOut, **where).rows(select):
                dialect().transact(partial(advance, pk), patience=1)
        except Error as error:
            logger.warning("A waiting parent is left for the next sweep: %s", text.summarise(error))

    transaction.on_commit(advance_all, conf.get().DATABASE)
