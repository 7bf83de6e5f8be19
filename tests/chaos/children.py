"""Jobs that fan out child jobs while the faults fall, and the checks on them."""

import time
from collections import Counter, defaultdict

from batchmeta import batch_job, job
from batchmeta.models import Job
from batchmeta.queue.fanout import child_jobs
from tests.chaos import journal, points
from tests.chaos.models import Row
from tests.chaos.points import reach

MIX = {"fanned_out": 1, "fanned_in_turns": 1}
NUMBERS = range(1, 6)
MAX_PARALLEL = 2

# So that a fault in the middle of a fan-out comes after some children have been inserted.
child_jobs.PAGE = 2


@job(atomic=True)
def child(tag: str, number: int):
    Row.objects.create(tag=tag, number=number)
    reach(points.IN_ATOMIC)
    time.sleep(0.25)
    reach(points.AT_END)
    return number


@batch_job
def fanned_out(run, tag: str):
    _fan_out(run, tag, None)


@batch_job
def fanned_in_turns(run, tag: str):
    _fan_out(run, tag, MAX_PARALLEL)


def _fan_out(run, tag, max_parallel):
    def each():
        for number in NUMBERS:
            if number == NUMBERS[-1]:
                reach(points.IN_FAN_OUT)
            yield {"tag": tag, "number": number}

    ended = run.jobs("children", child, each, max_parallel=max_parallel)
    reach(points.BETWEEN_STEPS)
    run.step("total", lambda step: Row.objects.create(tag=tag, number=-sum(ended.results())))
    reach(points.AT_END)


def each_child_queued_once(load):
    queued = defaultdict(Counter)
    for first in Job.objects.filter(type="child", attempt_number=1):
        queued[first.payload["tag"]][first.payload["number"]] += 1
    for tag, kind in load.accepted.items():
        if kind in MIX and queued[tag] != Counter(NUMBERS):
            yield f"{tag} queued the children {dict(queued[tag])}"


def no_parent_went_on_early(load):
    parents = Job.objects.filter(type__in=MIX, status="COMPLETED")
    tags = {job.pk: job.payload["tag"] for job in parents}
    last = journal.tenures().filter(attempt__in=tags, outcome="COMPLETED")
    went_on = {tags[tenure.attempt]: tenure for tenure in last}
    for tag, tenure in _tenures_of_children():
        if tag in went_on and tenure.ended > went_on[tag].began:
            yield f"{went_on[tag]} went on while its child {tenure} ran"


def no_child_too_many(load):
    running = defaultdict(list)
    for tag, tenure in _tenures_of_children(parent__type="fanned_in_turns"):
        running[tag] = [t for t in running[tag] if t.ended > tenure.began] + [tenure]
        if len(running[tag]) > MAX_PARALLEL:
            yield f"{tenure} was child {len(running[tag])} of {tag} to run at once"


def _tenures_of_children(**which):
    tags = {job.pk: job.payload["tag"] for job in Job.objects.filter(type="child", **which)}
    tenures = journal.tenures().filter(attempt__in=tags, outcome__isnull=False)
    return [(tags[tenure.attempt], tenure) for tenure in tenures]


# Each check, with damage that it has to notice.
DAMAGE = {
    no_child_too_many: "UPDATE batch_jobs SET type = 'fanned_in_turns' WHERE type = 'fanned_out'",
    each_child_queued_once: """
        UPDATE batch_jobs SET payload = payload || '{"number": 1}' WHERE type = 'child'
    """,
    no_parent_went_on_early: """
        UPDATE chaos_tenure SET began = 0
        WHERE attempt IN (SELECT id FROM batch_jobs WHERE type = 'fanned_in_turns')
    """,
}
