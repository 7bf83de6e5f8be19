"""Hooks and debounced jobs while the faults fall, and the checks on them.

Each hook enqueues a debounced job in its own transaction. So those enqueues race each other and
the claims, and the faults roll them back and freeze them halfway.
"""

import time
from collections import Counter, defaultdict
from itertools import pairwise
from uuid import UUID

from batchmeta import Debounce, job
from batchmeta.definitions.statuses import FINISHED
from batchmeta.models import Job
from tests.chaos import journal, points
from tests.chaos.models import Row
from tests.chaos.points import reach

HOOKED_SHARE = 0.2
# Each key is soon left alone, so that no later run makes up for an enqueue that was lost.
ATTEMPTS_FOR_A_KEY = 25


@job(atomic=True, debounce=Debounce("group:{group}", seconds=0.5, at_most=2))
def swept(group: int, told_of: int):
    """Note each hook of the group that has committed, and that no earlier run has noted."""
    new = _numbers(f"told:{group}") - _numbers(f"swept:{group}")
    reach(points.IN_ATOMIC)
    time.sleep(0.3)
    Row.objects.bulk_create(Row(tag=f"swept:{group}", number=number) for number in new)


@job(atomic=True)
def told(job_id: UUID):
    ended = Job.objects.get(job_id=job_id).pk
    group = ended // ATTEMPTS_FOR_A_KEY
    Row.objects.create(tag=f"told:{group}", number=ended)
    swept.enqueue(group=group, told_of=ended)
    reach(points.IN_ATOMIC)
    time.sleep(0.1)


def each_end_told_once(load):
    """A retry that `Retry` makes counts a failure more. An operator's counts from 0 again."""
    attempts = Job.objects.filter(on_finish__isnull=False)
    failures = {(job.root_job_id, job.attempt_number): job.failures for job in attempts}
    ends = Counter(
        job.pk
        for job in attempts.filter(status__in=FINISHED)
        if failures.get((job.root_job_id, job.attempt_number + 1)) != job.failures + 1
    )
    heard = _numbers("told:", "startswith")
    for attempt in sorted({*ends, *heard}):
        if ends[attempt] != heard[attempt]:
            yield f"Attempt {attempt} ended a job {ends[attempt]} times, and told {heard[attempt]}"


def no_debounced_enqueue_lost(load):
    for attempt in _numbers("told:", "startswith") - _numbers("swept:", "startswith"):
        yield f"No debounced job ran after the hook of attempt {attempt} had enqueued one"


def no_debounced_runs_overlap(load):
    runs = defaultdict(list)
    keys = dict(Job.objects.filter(type="swept").values_list("pk", "debounce_key"))
    for tenure in journal.tenures().filter(attempt__in=keys):
        runs[keys[tenure.attempt]].append(tenure)
    for key, tenures in runs.items():
        for earlier, later in pairwise(tenures):
            if not earlier.ended or earlier.ended > later.began:
                yield f"{later} began while {earlier} ran for {key}"


def last_parameters_run_last(load):
    """Of enqueues whose transactions overlap, either may count as the last."""
    hooks = Job.objects.filter(type="told", status="COMPLETED")
    causes = dict(Job.objects.filter(on_finish__isnull=False).values_list("job_id", "pk"))
    told_of = {hook.pk: causes[hook.caused_by] for hook in hooks}
    completed = journal.tenures().filter(outcome="COMPLETED")
    enqueued = {told_of[t.attempt]: t for t in completed.filter(attempt__in=told_of)}
    runs = Job.objects.filter(type="swept", status="COMPLETED").order_by("completion_time")
    last = {run.payload["group"]: enqueued[run.payload["told_of"]] for run in runs}
    for attempt, hook in enqueued.items():
        if (ran := last.get(attempt // ATTEMPTS_FOR_A_KEY)) and ran.ended < hook.began:
            yield f"The last run had the parameters of {ran}, though {hook} enqueued after it"


def _numbers(tag, lookup="exact"):
    return Counter(Row.objects.filter(**{f"tag__{lookup}": tag}).values_list("number", flat=True))


# Each check, with damage that it has to notice.
DAMAGE = {
    last_parameters_run_last: """
        UPDATE batch_jobs SET payload = payload || jsonb_build_object('told_of', (
            SELECT number FROM chaos_row WHERE tag LIKE 'told:%' ORDER BY id LIMIT 1
        )) WHERE type = 'swept'
    """,
    no_debounced_runs_overlap: """
        UPDATE chaos_tenure SET began = 0
        WHERE attempt IN (SELECT id FROM batch_jobs WHERE type = 'swept');
        UPDATE batch_jobs SET debounce_key = 'one', concurrency_key = NULL WHERE type = 'swept'
    """,
    no_debounced_enqueue_lost: """
        DELETE FROM chaos_row WHERE id = (SELECT max(id) FROM chaos_row WHERE tag LIKE 'swept:%')
    """,
    each_end_told_once: """
        INSERT INTO chaos_row (tag, number)
        SELECT tag, number FROM chaos_row WHERE tag LIKE 'told:%' LIMIT 1
    """,
}
