"""Looks after the jobs that wait for children. Any worker may; there is no leader."""

from dataclasses import replace
from datetime import timedelta
from functools import partial

from django.db.models import Exists

from batchmeta.databases import dialect
from batchmeta.definitions import registry
from batchmeta.definitions.statuses import JobStatus
from batchmeta.exceptions import Deadlock
from batchmeta.lifecycle import fanout
from batchmeta.lifecycle.cancel import stop_children
from batchmeta.lifecycle.finish import end_locked
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.models import FanOut, Job
from batchmeta.models.compiled import Compiled
from batchmeta.queue.fanout import deadlocks

# A next attempt that is due at once would keep the key that the others need.
SHORTEST_PAUSE = timedelta(seconds=1)


def sweep() -> bool:
    """Do what no ending child has done. Say whether anything changed.

    That is: carry a stop on to the children, notice that a shared child has ended, make up for a
    process that died just after it ended a child, and break a deadlock.
    """
    is_stopping, may_advance, may_have_cycle = Compiled.evaluate(_questions)
    changed = bool(is_stopping) and stop_children()
    if changed or may_advance:
        ready = FanOut.objects.ready_to_advance().values_list("pk", flat=True)
        # In a bookkeeping transaction, PostgreSQL spends no time on JIT compilation.
        for pk in dialect().transact(lambda: list(ready.all()), patience=1):
            changed |= dialect().transact(partial(fanout.advance, pk), patience=1)
    if may_have_cycle and not changed and (cycle := deadlocks.find_cycle()):
        return dialect().transact(partial(_break_cycle, cycle), patience=1)
    return changed


def _questions() -> list[Exists]:
    """Every worker asks these each second, and to build them takes longer than to answer them.

    They select no ids. With a thousand waiting parents, PostgreSQL would JIT-compile such a query.
    """
    stopping, ready = FanOut.objects.stopping(), FanOut.objects.ready_to_advance()
    return [Exists(stopping), Exists(ready), deadlocks.may_have_cycle()]


def _break_cycle(cycle: deadlocks.Cycle) -> bool:
    """Fail one parent of a cycle, if that is still there once none of its parents can change."""
    ids = sorted(job.pk for job in cycle.parents)
    list(FanOut.objects.active().filter(waiter__in=ids).order_by("pk").select_for_update())
    locked = Job.objects.order_by("pk").select_for_update().in_bulk(ids)
    if deadlocks.find_cycle() != cycle:
        return False
    job, error = locked[cycle.parents[0].pk], Deadlock(str(cycle))
    if definition := registry.runnable().get(job.type):
        outcome = AttemptOutcome.failed(job, definition, error)
    else:
        outcome = AttemptOutcome(JobStatus.FAILED, error)
    if outcome.again_in is not None:
        outcome = replace(outcome, again_in=max(outcome.again_in, SHORTEST_PAUSE))
    end_locked(job, outcome)
    return True
