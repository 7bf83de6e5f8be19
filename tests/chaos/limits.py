"""Jobs that a rate or a number of slots holds back while the faults fall, and the checks on them.

The checks go by the journal's claims and by the database's clock, and not by the rate's own row.
"""

import time

from batchmeta import Rate, Retry, job
from batchmeta.models import Job, RateWindow
from batchmeta.queue.limits import keys
from tests.chaos import journal, points
from tests.chaos.models import Row, Start
from tests.chaos.points import reach

# How many of each kind are live at a time: more than their limits let run.
MIX = {"slotted": 5, "rated": 4}
TENANTS = ("acme", "bolt", "cogs")


class FirstTry(Exception):
    pass


@job(atomic=True, concurrency=3)
def slotted(tag: str):
    Row.objects.create(tag=tag, number=1)
    reach(points.IN_ATOMIC)
    time.sleep(0.8)


@job(takes_context=True, rate=Rate(3, per=1), retry=Retry(FirstTry, attempts=1000, backoff=0))
def rated(context, tag: str):
    """Not atomic, so its start stays on record whatever happens next. Half of them are retried."""
    Start.objects.create(owner=f"batchmeta:{context.job_id.hex}:{context.fencing_token}")
    if context.attempt == 1 and tag[-1] in "13579":
        raise FirstTry
    Row.objects.create(tag=tag, number=1)
    reach(points.AT_END)


def disable():
    """Have this worker find room under every limit."""
    RateWindow.used = lambda *_: 0
    keys.room = lambda *_: 1


def no_slot_too_many(load):
    limits = dict(Job.objects.filter(type="slotted").values_list("pk", "concurrency"))
    running = []
    for tenure in journal.tenures().filter(attempt__in=limits):
        running = [t for t in running if not t.ended or t.ended > tenure.began]
        if len(running) >= limits[tenure.attempt]:
            yield f"{tenure} began while {len(running)} others held its key"
        running.append(tenure)


def no_rate_exceeded(load):
    """A start is after its claim and before its record, however long its worker was held up."""
    rates = {job.pk: job.rate for job in Job.objects.filter(type="rated")}
    recorded = {start.owner: start.at.timestamp() for start in Start.objects.all()}
    started = [t for t in journal.tenures().filter(attempt__in=rates) if t.owner in recorded]
    for number, first in enumerate(started):
        rate = rates[first.attempt]
        within = sum(recorded[t.owner] < first.began + rate.per for t in started[number:])
        if within > rate.limit:
            yield f"{within} jobs started within {rate.per} s of the claim {first}"


# Each check, with damage that it has to notice.
DAMAGE = {
    no_slot_too_many: "UPDATE batch_jobs SET concurrency = 2 WHERE type = 'slotted'",
    no_rate_exceeded: "UPDATE batch_jobs SET rate_limit = 1 WHERE type = 'rated'",
}
