"""Looks after the jobs that wait for child jobs. Any worker may; there is no leader."""

from functools import partial

from batchmeta.databases import dialect
from batchmeta.lifecycle.cancel import stop_children
from batchmeta.models import FanOut
from batchmeta.queue import children


def sweep() -> bool:
    """Do what no ending child has done. Say whether anything changed.

    That is: carry a stop on to the children, notice that a shared child has ended, and make up
    for a process that died just after it ended a child.
    """
    changed = stop_children()
    for pk in FanOut.objects.ready_to_advance().values_list("pk", flat=True):
        changed |= dialect().transact(partial(children.advance, pk), patience=1)
    return changed
