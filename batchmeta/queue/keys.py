"""Chooses who gets a concurrency key next, for many keys in a few statements.

A unique index keeps a key from having two holders. The locks here keep a free key from being
forgotten.
"""

from collections.abc import Collection, Iterable, Sequence

from django.db.models import OuterRef, Subquery

from batchmeta.definitions.statuses import Gate
from batchmeta.models import Job
from batchmeta.models.job_queries import JobQuerySet

LINES_PER_PASS = 500


def lock_holders(keys: Collection[str]) -> set[str]:
    """Lock the holders of these keys. Return the keys whose holder somebody else has locked."""
    holders = Job.objects.holding(*keys).values_list("pk", "concurrency_key")
    if not (ids := [pk for pk, _ in holders]):
        return set()
    free = Job.objects.filter(pk__in=ids).select_for_update(skip_locked=True)
    locked = set(free.values_list("pk", flat=True))
    # Read again: a holder may have ended meanwhile, and passed its key on.
    return {key for pk, key in holders.all() if key and pk not in locked}


def without_holder(jobs: Sequence[Job]) -> list[Job]:
    """Return those of some waiting jobs whose key nobody holds."""
    holders = Job.objects.holding(*{job.concurrency_key or "" for job in jobs})
    held = set(holders.values_list("concurrency_key", flat=True))
    return [job for job in jobs if job.concurrency_key not in held]


def next_lines(after: str) -> list[Job]:
    """Return waiting jobs of the keys that follow `after`, in the order of their keys."""
    waiting = Job.objects.at_gate(Gate.BLOCKED).filter(concurrency_key__gt=after)
    return list(waiting.order_by("concurrency_key").for_admission()[:LINES_PER_PASS])


def cursor_after(waiting: Sequence[Job]) -> str:
    """Return what to give `next_lines` after it has returned these jobs."""
    return waiting[-1].concurrency_key or "" if len(waiting) == LINES_PER_PASS else ""


def line(key: object) -> JobQuerySet:
    """Return the jobs that wait for a key, in order."""
    return Job.objects.at_gate(Gate.BLOCKED).filter(concurrency_key=key).in_claim_order()


def lock_firsts(jobs: Iterable[Job]) -> list[Job]:
    """Lock and return the first job in line for each of these jobs' keys."""
    one_for_each_key = {job.concurrency_key: job.pk for job in jobs if job.concurrency_key}
    first = Subquery(line(OuterRef("concurrency_key")).values("pk")[:1])
    rows = Job.objects.filter(pk__in=one_for_each_key.values())
    ids = {key: pk for key, pk in rows.values_list("concurrency_key", first) if pk}
    locked = Job.objects.lock_at_gate(Gate.BLOCKED, ids.values())
    # A job may have left its line before we had its lock.
    firsts = (
        locked.get(pk) or line(key).for_admission().select_for_update().first()
        for key, pk in ids.items()
    )
    return list(filter(None, firsts))
