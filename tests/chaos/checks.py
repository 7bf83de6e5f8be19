"""What must hold once the queue is empty. Each check yields its violations."""

from collections import Counter, defaultdict

from django.db.models import Count, Max, Sum

from batchmeta.definitions.statuses import RUNNING
from batchmeta.models import Job, JobExecution, SkippedItem, StepExecution
from tests.chaos import children, endings, journal, limits, schedules, waits
from tests.chaos.load import KEYS
from tests.chaos.models import Order, Row
from tests.chaos.site import query

COUNTERS = ("read", "write", "filter", "write_skip", "commit")


def no_job_lost(load):
    """An order and its job commit together, and the job completes once."""
    orders = set(Order.objects.values_list("tag", flat=True))
    jobs = Job.objects.filter(parent=None, scheduled_for=None, caused_by=None, debounce_key=None)
    enqueued = Counter(jobs.filter(attempt_number=1).values_list("idempotency_key", flat=True))
    completed = Counter(jobs.filter(status="COMPLETED").values_list("idempotency_key", flat=True))
    for tag in sorted({*load.accepted, *orders, *enqueued}):
        found = (tag in load.accepted, tag in orders, enqueued[tag], completed[tag])
        if found != (True, True, 1, 1):
            yield "{}: accepted {}, ordered {}, enqueued {}, completed {}".format(tag, *found)


def no_row_lost(load):
    for tag, _, wanted, written in _rows(load):
        if missing := wanted - written:
            yield f"{tag} lacks {missing.total()} rows, such as {min(missing)}"


def no_row_doubled(load):
    for tag, kind, wanted, written in _rows(load):
        # A plain job's writes are at least once.
        if kind not in ("plain", "rated") and (surplus := written - wanted):
            yield f"{tag} has {surplus.total()} rows too many, such as {min(surplus)}"


def exports_identical(load):
    for tag, kind in load.accepted.items():
        for name, content in load.expected(kind, tag).files.items():
            path = load.exports / name
            if not path.exists() or path.read_bytes() != content:
                yield f"{name} {'differs' if path.exists() else 'is missing'}"


def no_commit_by_a_superseded_owner(load):
    ended = dict(journal.tenures().values_list("owner", "ended"))
    for owner, last in journal.writes().values_list("owner").annotate(Max("committed")):
        if ended[owner] and last > ended[owner]:
            yield f"{owner} committed {last - ended[owner]:.3f} s after its claim had ended"


def no_lease_taken_early(load):
    """As a worker might that went by its own clock."""
    for tenure in journal.tenures().filter(error__contains="stopped renewing", lease_left__gt=0):
        yield f"{tenure} was recovered with {tenure.lease_left:.3f} s of its lease left"


def no_overlap_on_a_key(load):
    """By the journal, where a partition goes by its parent's key, and by the jobs' own turns."""
    own = Job.objects.filter(concurrency=1).values_list("pk", "concurrency_key", "root_job_id")
    inherited = Job.objects.values_list("pk", "parent__concurrency_key", "parent__root_job_id")
    keyed = {pk: (key, lineage) for pk, key, lineage in (*own, *inherited) if key}
    running = defaultdict(list)
    for tenure in journal.tenures().filter(attempt__in=keyed):
        key, lineage = keyed[tenure.attempt]
        running[key] = [t for t in running[key] if not t.ended or t.ended > tenure.began]
        for other in running[key]:
            if keyed[other.attempt][1] != lineage:
                yield f"{tenure} began while {other} held {key}"
        running[key].append(tenure)
    turns = Row.objects.filter(tag__in=KEYS).values_list("tag", "number").annotate(n=Count("*"))
    for key, number, jobs in turns.filter(n__gt=1):
        yield f"{jobs} jobs took turn {number} of {key}"


def nothing_left_running(load):
    for model in (JobExecution, StepExecution):
        yield from (f"{row} is {row.status}" for row in model.objects.filter(status__in=RUNNING))
    yield from (f"{job} is {job.status}" for job in Job.objects.live())


def counters_add_up(load):
    executions = Job.objects.filter(execution__isnull=False)
    tags = dict(executions.values_list("execution", "idempotency_key"))
    totals, skips = defaultdict(Counter), Counter()
    sums = {name: Sum(f"{name}_count") for name in COUNTERS}
    steps = StepExecution.objects.values("job_execution")
    parts = steps.filter(step_name__startswith="load:").annotate(**sums)
    parts = {row.pop("job_execution"): row for row in parts}
    for row in steps.filter(step_name="load").annotate(**sums):
        tag = tags[execution := row.pop("job_execution")]
        totals[tag].update(row)
        if parts.get(execution, row) != row:
            yield f"{tag}: execution {execution} counts {row}, its partitions {parts[execution]}"
    skips.update(map(tags.get, SkippedItem.objects.values_list(_SKIPS_EXECUTION, flat=True)))
    for tag, kind in load.accepted.items():
        wanted = load.expected(kind, tag).counters
        if wanted and "commit" not in wanted:  # Its chunks size themselves.
            del totals[tag]["commit"]
        if wanted and (totals[tag], skips[tag]) != (Counter(wanted), wanted["write_skip"]):
            yield f"{tag} counts {dict(totals[tag])} with {skips[tag]} skips stored, not {wanted}"


_SKIPS_EXECUTION = "step_execution__job_execution"

CHECKS = (
    # First, since damage to the journal would fail these for another reason.
    *endings.DAMAGE,
    *limits.DAMAGE,
    *children.DAMAGE,
    *waits.DAMAGE,
    *(no_job_lost, no_row_lost, no_row_doubled, exports_identical),
    *(no_commit_by_a_superseded_owner, no_lease_taken_early, no_overlap_on_a_key),
    *(nothing_left_running, counters_add_up),
    *schedules.DAMAGE,
)
# For each check, damage that it has to notice.
DAMAGE = {
    no_job_lost: "UPDATE batch_jobs SET status = 'FAILED' WHERE type = 'atomic'",
    no_row_lost: "DELETE FROM chaos_row WHERE number = 1",
    no_row_doubled: "INSERT INTO chaos_row (tag, number) SELECT tag, number FROM chaos_row",
    no_commit_by_a_superseded_owner: "UPDATE chaos_write SET is_work = is_work",
    no_lease_taken_early: "UPDATE chaos_tenure SET error = 'stopped renewing', lease_left = 1",
    no_overlap_on_a_key: "UPDATE batch_jobs SET concurrency_key = 'one'",
    nothing_left_running: "UPDATE batch_step_execution SET status = 'STARTED'",
    counters_add_up: "UPDATE batch_step_execution SET read_count = read_count + 1",
    **endings.DAMAGE,
    **limits.DAMAGE,
    **children.DAMAGE,
    **waits.DAMAGE,
    **schedules.DAMAGE,
}


def violations(load, checks=CHECKS):
    return {check.__name__: found for check in checks if (found := list(check(load)))}


def blind_checks(load, checks=CHECKS):
    """Ruin a sound trial's results, and name the checks that do not notice."""
    for check in checks:
        if check is exports_identical:
            with min(load.exports.glob("*.csv")).open("ab") as export:
                export.write(b"\n")
        else:
            query(DAMAGE[check])
        if not any(check(load)):
            yield check.__name__


def _rows(load):
    written = defaultdict(Counter)
    for tag, number in Row.objects.values_list("tag", "number"):
        written[tag][number] += 1
    for tag, kind in load.accepted.items():
        yield tag, kind, Counter(load.expected(kind, tag).numbers), written[tag]
