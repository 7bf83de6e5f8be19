"""Opens the gate for delayed jobs that are due, and for keyed jobs that get their key."""

from contextlib import suppress
from functools import partial
from itertools import groupby, takewhile
from operator import itemgetter

from django.db import IntegrityError

from batchmeta.databases import dialect
from batchmeta.definitions.statuses import Gate
from batchmeta.models import Job
from batchmeta.models.clock import Now
from batchmeta.queue.wake import announce, wake

PROMOTIONS_PER_PASS = 500


def promote_due() -> int:
    """Promote one batch of delayed jobs that are due, and return how many."""
    due = Job.objects.at_gate(Gate.DELAYED).filter(not_before__lte=Now())
    found = due.order_by("not_before").values_list("concurrency_key", "pk")[:PROMOTIONS_PER_PASS]
    promoted = 0
    for key, rows in groupby(sorted((key or "", pk) for key, pk in found), itemgetter(0)):
        # Another worker took the key at this moment. The next pass finds it holding.
        with suppress(IntegrityError):
            promoted += dialect().transact(partial(_promote, key, [pk for _, pk in rows]), 0)
    return promoted


def _promote(key: str, ids: list[int]) -> int:
    # A holder that ends now waits for this lock, and so finds these jobs in line: no lost wake-up.
    held = key and list(Job.objects.holding(key).select_for_update().values_list("pk"))
    delayed = Job.objects.at_gate(Gate.DELAYED).filter(pk__in=ids)
    queues = dict(delayed.select_for_update(skip_locked=True).values_list("pk", "queue"))
    if key:
        # None may overtake an earlier one that another worker is promoting.
        queues = {pk: queues[pk] for pk in takewhile(queues.__contains__, ids)}
    Job.objects.filter(pk__in=queues).update(gate=Gate.BLOCKED if key else Gate.OPEN)
    if not key:
        wake(*queues.values())
    elif queues and not held:
        pass_key(key)
    return len(queues)


def pass_key(key: str) -> None:
    """Give a free key to the first job in line for it."""
    line = Job.objects.at_gate(Gate.BLOCKED).filter(concurrency_key=key).in_claim_order()
    if first := line.select_for_update().only("queue").first():
        first.gate = Gate.OPEN
        first.save(update_fields=["gate"])
        announce(first)
