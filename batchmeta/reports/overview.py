"""The state of queues and workers, for people and for monitors."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import BooleanField, Count, ExpressionWrapper, Min, Q
from django.db.models.functions import Coalesce

from batchmeta.databases import dialect
from batchmeta.databases.base import OpenSnapshot
from batchmeta.definitions import registry, tenants
from batchmeta.definitions.statuses import HOLDING, UNCLAIMED, Gate, JobStatus
from batchmeta.models import Job, Queue, Worker, clock

MAX_SNAPSHOT_AGE = timedelta(hours=1)
MAX_SNAPSHOT_TRANSACTIONS = 1_000_000
"""The limit for a snapshot whose age the server does not tell."""


@dataclass
class QueueState:
    """A queue's unfinished jobs, counted by what they wait for, and its workers."""

    name: str
    paused: bool = False
    paused_by: str = ""
    depth: int = 0
    """Jobs that are ready, and only wait for a worker."""
    delayed: int = 0
    blocked: int = 0
    """Jobs in line for a concurrency key, or for their turn among partitions."""
    throttled: int = 0
    """Jobs in line for a rate."""
    running: int = 0
    oldest_wait: timedelta | None = None
    """The longest that a ready job has waited since it became due."""
    workers: int = 0
    unserved: Counter[str] = field(default_factory=Counter)
    """Ready jobs that no live worker would take, counted by name."""


def live_workers() -> list[Worker]:
    """Return the workers whose heartbeat has not expired, oldest first. A tenant sees none."""
    return list(Worker.objects.alive().order_by("started_at"))


def serving_workers() -> list[Worker]:
    """Return the live workers even to a tenant, to tell whether its jobs are served. Never show."""
    with tenants.unconfined():
        return live_workers()


def queue_states() -> list[QueueState]:
    """Return each queue's state. The cost grows with unfinished jobs, and not with history."""
    now, workers = clock.now(), serving_workers()
    shown = [] if tenants.confined_to() else workers
    states: dict[str, QueueState] = {}

    def state(name: str) -> QueueState:
        return states.setdefault(name, QueueState(name))

    for name in (*registry.queues(), *(name for worker in shown for name in worker.queues)):
        state(name)
    for queue in Queue.objects.all():
        state(queue.name).paused = queue.paused_at is not None
        state(queue.name).paused_by = "" if tenants.confined_to() else queue.paused_by

    # Only a worker opens gates, so a job that is due may still be DELAYED. Go by its time.
    early = ExpressionWrapper(Q(not_before__gt=now), BooleanField())
    groups = Job.objects.live().order_by().values_list("queue", "type", "status", "gate", early)
    # A parent whose partitions have ended became due at its `execution_time`.
    due = Coalesce("execution_time", "not_before", "queued_at")
    counted = groups.annotate(jobs=Count("*"), since=Min(due))
    behind_keys = _due_behind_keys(now)
    for name, type, status, gate, is_early, jobs, since in counted:
        queue_state = state(name)
        if gate == Gate.DELAYED and status in UNCLAIMED and not is_early:
            in_line = behind_keys[name, type, status]
            queue_state.blocked += in_line
            if not (jobs := jobs - in_line):
                continue
        if status == JobStatus.WAITING:
            continue
        if status not in UNCLAIMED:
            queue_state.running += jobs
        elif gate in (Gate.BLOCKED, Gate.HELD):
            queue_state.blocked += jobs
        elif gate == Gate.THROTTLED:
            queue_state.throttled += jobs
        elif is_early:
            queue_state.delayed += jobs
        else:
            queue_state.depth += jobs
            queue_state.oldest_wait = max(queue_state.oldest_wait or timedelta(), now - since)
            if not any(worker.serves(name) and type in worker.types for worker in workers):
                queue_state.unserved[type] += jobs
    for queue_state in states.values():
        queue_state.workers = sum(worker.serves(queue_state.name) for worker in workers)
    return sorted(states.values(), key=lambda queue_state: queue_state.name)


def queue_names() -> set[str]:
    """Return the queues that the code names, that were paused, or that have unfinished jobs."""
    in_use = Job.objects.live().order_by().values_list("queue", flat=True).distinct()
    return {*registry.queues(), *Queue.objects.values_list("name", flat=True), *in_use}


def _due_behind_keys(now: datetime) -> Counter[tuple[str, str, str]]:
    """Count, by queue, name and status, the due jobs that a worker will put in line for a key."""
    due = (
        Job.objects.at_gate(Gate.DELAYED).filter(not_before__lte=now).exclude(concurrency_key=None)
    )
    groups = due.order_by().values_list("queue", "type", "status", "concurrency_key")
    holders = Job.objects.live().filter(gate__in=HOLDING).exclude(concurrency_key=None)
    taken = Counter(holders.values_list("concurrency_key", flat=True))
    behind = Counter[tuple[str, str, str]]()
    for queue, type, status, key, jobs, slots in groups.annotate(Count("pk"), Min("concurrency")):
        admitted = min(jobs, max(slots - taken[key], 0))
        taken[key] += admitted
        behind[queue, type, status] += jobs - admitted
    return behind


def problems(states: list[QueueState], workers: int, max_wait: timedelta | None) -> Iterator[str]:
    """Yield a sentence for each thing that should fail a health check."""
    if not workers:
        yield "No worker is alive."
    if expired := Job.objects.lost().count():
        yield f"{expired:,} lease(s) have expired and are not yet recovered."
    for state in states:
        if state.paused:
            continue
        if workers and state.unserved and not state.workers:
            yield f"No live worker serves queue {state.name}: {state.depth:,} job(s) wait."
        for name, jobs in state.unserved.items() if state.workers else ():
            yield f"No live worker of queue {state.name} knows {name}: {jobs:,} job(s) wait."
        if max_wait and state.oldest_wait and state.oldest_wait > max_wait:
            yield f"A job has waited {state.oldest_wait.total_seconds():.0f} s in {state.name}."


def oldest_snapshot() -> OpenSnapshot | None:
    """Return what has kept PostgreSQL from removing dead rows for longest. A tenant sees none."""
    return None if tenants.confined_to() else dialect().oldest_snapshot()


def describe_snapshot(snapshot: OpenSnapshot) -> str:
    """Say who holds a snapshot, and since when."""
    age = "" if snapshot.seconds is None else f"{snapshot.seconds:,.0f} s and "
    return f"{snapshot.holder}, open for {age}{snapshot.transactions:,} transaction(s)"


def snapshot_problems(snapshot: OpenSnapshot | None, max_age: timedelta) -> list[str]:
    """Return a sentence if a snapshot is old enough to fail a health check."""
    if snapshot is None:
        return []
    if snapshot.seconds is None:
        is_old = snapshot.transactions > MAX_SNAPSHOT_TRANSACTIONS
    else:
        is_old = snapshot.seconds > max_age.total_seconds()
    problem = f"Tables grow, as dead rows are kept for {describe_snapshot(snapshot)}."
    return [problem] if is_old else []


def jobs_by_worker() -> Counter[str | None]:
    """Count the jobs that each worker holds, by its id."""
    return Counter(Job.objects.leased().values_list("worker_id", flat=True))
