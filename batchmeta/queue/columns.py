"""Which of a job's columns its options set, a claim loads, and the next attempt inherits.

A new field of `Job` is both loaded and inherited, unless it is listed here.
"""

from typing import Any

from batchmeta.definitions.options import Options
from batchmeta.models import Job

# These describe one attempt, so the next attempt starts without them.
_PER_ATTEMPT = {
    "placed_by",
    *("id", "job_id", "attempt_number", "status", "gate", "queued_at", "not_before"),
    *("execution_time", "completion_time", "worker_id", "lease_expires_at", "execution_id"),
    *("result", "progress", "error_type", "error"),
}
# Running a job needs none of these. Ending it reads the whole row again, under a lock.
_NOT_NEEDED_TO_RUN = {
    "placed_by",
    *("concurrency", "slot", "rate_limit", "rate_period", "confirm_options"),
    *("status", "gate", "idempotency_key", "if_active"),
    *("debounced_at", "debounce_until", "caused_by"),
    *("queued_at", "not_before", "execution_time", "completion_time", "lease_expires_at"),
    *("result", "progress", "error_type", "error"),
}

_ALL = [field.attname for field in Job._meta.concrete_fields]
INHERITED = tuple(name for name in _ALL if name not in _PER_ATTEMPT)
CLAIMED = tuple(name for name in _ALL if name not in _NOT_NEEDED_TO_RUN)


def option_columns(options: Options) -> dict[str, Any]:
    """Return the columns that say where a job runs, and within which limits."""
    rate = options.rate
    return {
        "queue": options.queue,
        "priority": options.priority,
        "concurrency_key": options.concurrency_key,
        "concurrency": options.concurrency or 1,
        "fair_key": options.fair_key or "",
        "rate_key": rate and rate.key,
        "rate_limit": rate and rate.limit,
        "rate_period": rate and rate.per,
    }


OPTIONS = tuple(option_columns(Options()))
