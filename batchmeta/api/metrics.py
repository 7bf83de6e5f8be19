"""Prometheus metrics. All are read from the database, so every process gives the same answer."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from prometheus_client import registry as prometheus
from prometheus_client.core import GaugeMetricFamily, Metric

from batchmeta.definitions import registry
from batchmeta.models import Job, clock
from batchmeta.reports import activity, limits, overview
from batchmeta.reports.schedules import Schedules

BY_QUEUE = {
    "depth": "Jobs that only lack a worker.",
    "delayed": "Jobs that are not yet due.",
    "blocked": "Jobs that wait for a concurrency key, or behind max_parallel.",
    "throttled": "Jobs that wait for a rate.",
    "running": "Jobs that a worker holds.",
    "workers": "Live workers that serve the queue.",
    "paused": "1 while the queue is paused.",
}
BY_LIMIT = {
    "waiting": "Jobs that wait for a key. Only the keys with most jobs are listed.",
    "used": "Slots that are held, starts that count against a rate, or a fair key's running jobs.",
}


class Collector(prometheus.Collector):
    """Reads all metrics from the database on each scrape."""

    def collect(self) -> Iterable[Metric]:
        yield from _queues()
        yield from _limits()
        expired, workers = Job.objects.lost().count(), len(overview.serving_workers())
        yield GaugeMetricFamily("batchmeta_expired_leases", "Leases not yet recovered.", expired)
        yield GaugeMetricFamily("batchmeta_workers", "Live worker processes.", workers)
        yield from _oldest_snapshot()
        yield from _successes()
        yield from _schedules()


def _queues() -> Iterator[Metric]:
    states = overview.queue_states()
    for name, description in BY_QUEUE.items():
        values = {state.name: getattr(state, name) for state in states}
        yield _gauge(f"queue_{name}", description, "queue", values)
    waits = {s.name: s.oldest_wait.total_seconds() if s.oldest_wait else 0 for s in states}
    description = "The longest that a job has waited since it became due."
    yield _gauge("queue_oldest_wait_seconds", description, "queue", waits)


def _limits() -> Iterator[Metric]:
    states = limits.limit_states()
    for name, description in BY_LIMIT.items():
        labels = ["key", "limited_by"]
        gauge = GaugeMetricFamily(f"batchmeta_limit_{name}", description, labels=labels)
        for state in states:
            gauge.add_metric([state.key, state.limited_by], getattr(state, name))
        yield gauge


def _oldest_snapshot() -> Iterator[Metric]:
    _, seconds, transactions = overview.oldest_snapshot() or ("", 0, 0)
    name = "batchmeta_oldest_snapshot"
    if seconds is not None:
        description = "The age of the oldest transaction that keeps PostgreSQL's dead rows."
        yield GaugeMetricFamily(f"{name}_seconds", description, seconds)
    description = "How many transactions have written since that one began."
    yield GaugeMetricFamily(f"{name}_transactions", description, transactions)


def _successes() -> Iterator[Metric]:
    names = sorted(registry.definitions)
    # Zero, and not absent, so that an alert on its age also fires for a job that never succeeded.
    ends, durations = dict.fromkeys(names, 0.0), {}
    for job in activity.latest_successes(names):
        if (start := activity.start(job)) and job.completion_time:
            ends[job.type] = clock.aware(job.completion_time).timestamp()
            durations[job.type] = ends[job.type] - clock.aware(start).timestamp()
    description = "When the job last completed, or 0."
    yield _gauge("job_last_success_timestamp_seconds", description, "type", ends)
    description = "How long the attempt that last completed ran."
    yield _gauge("job_last_success_duration_seconds", description, "type", durations)


def _schedules() -> Iterator[Metric]:
    states = Schedules().missed
    missed = Counter(state.name for state in states)
    description = "Schedules with a tick that did not complete within expect_within."
    yield GaugeMetricFamily("batchmeta_schedules_missed", description, missed.total())
    # Only while it is missed, so that thousands of sound schedules add no series.
    yield _gauge("schedule_missed", "1 for each of those schedules.", "schedule", missed)


def _gauge(name: str, description: str, label: str, values: Mapping[str, float]) -> Metric:
    gauge = GaugeMetricFamily(f"batchmeta_{name}", description, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
