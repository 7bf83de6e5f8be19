"""Pausing and resuming a queue."""

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.definitions.options import Options
from batchmeta.models import Queue, clock
from batchmeta.queue import admission, wake


def pause(queue: str) -> None:
    """Let no more of a queue's jobs start. Running jobs go on, and enqueueing still works."""
    _set_paused(queue, True)


def resume(queue: str) -> None:
    """Let a paused queue's jobs start again."""
    _set_paused(queue, False)
    wake.wake(queue)


def _set_paused(queue: str, paused: bool) -> None:
    conf.require_queue()
    since = clock.now() if paused else None
    name = Options().merge({"queue": queue}).queue
    dialect().transact(lambda: Queue.objects.update_or_create({"paused_at": since}, name=name))
    dialect().transact(admission.note_pause)
