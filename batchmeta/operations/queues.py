"""Pausing and resuming a queue."""

from typing import Any

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.definitions import tenants
from batchmeta.definitions.options import Options
from batchmeta.models import Queue, clock
from batchmeta.queue import admission, wake


def pause(queue: str, *, user: Any = None) -> None:
    """Let no more of a queue's jobs start. Running jobs go on, and enqueueing still works."""
    _set_paused(queue, True, user.get_username() if user else "")


def resume(queue: str) -> None:
    """Let a paused queue's jobs start again."""
    _set_paused(queue, False, "")
    wake.wake(queue)


def _set_paused(queue: str, paused: bool, by: str) -> None:
    conf.require_queue()
    tenants.require_unconfined()
    columns = {"paused_at": clock.now() if paused else None, "paused_by": by[:150]}
    name = Options().merge({"queue": queue}).queue
    dialect().transact(lambda: Queue.objects.update_or_create(columns, name=name))
    dialect().transact(admission.note_pause)
