"""The statuses of queue jobs and of history, and named groups of them."""

from django.db.models import TextChoices


class JobStatus(TextChoices):
    """The status of one attempt in the queue."""

    QUEUED = "QUEUED"
    RETRY_PENDING = "RETRY_PENDING"
    WAITING = "WAITING"
    RUNNING = "RUNNING"
    CANCEL_REQUESTED = "CANCEL_REQUESTED"
    COMPLETED = "COMPLETED"
    FAILED = "FAILED"
    INTERRUPTED = "INTERRUPTED"
    CANCELLED = "CANCELLED"


UNCLAIMED = (JobStatus.QUEUED, JobStatus.RETRY_PENDING)
LEASED = (JobStatus.RUNNING, JobStatus.CANCEL_REQUESTED)
LIVE = (*UNCLAIMED, JobStatus.WAITING, *LEASED)
# An INTERRUPTED attempt has ended too, but its lineage always goes on.
FINISHED = (JobStatus.COMPLETED, JobStatus.FAILED, JobStatus.CANCELLED)


class Gate(TextChoices):
    """What an unclaimed job waits for. A job keeps its last gate while it runs."""

    DELAYED = "DELAYED"  # Not due yet. A worker opens the gate at `not_before`.
    BLOCKED = "BLOCKED"  # Waits for its concurrency key.
    HELD = "HELD"  # A partition or a child job that waits for its turn under `max_parallel`.
    OPEN = "OPEN"  # Can be claimed.
    THROTTLED = "THROTTLED"  # Waits for its rate limit.
    FAIR = "FAIR"  # Can be claimed, in turn with the jobs of other fair keys.


CLAIMABLE = (Gate.OPEN, Gate.FAIR)
# At these gates a job holds a slot of its concurrency key, until it ends.
HOLDING = (*CLAIMABLE, Gate.THROTTLED)
# For each gate at which a job waits for a key, the column that holds the key.
WAITING_LISTS = {Gate.BLOCKED: "concurrency_key", Gate.THROTTLED: "rate_key"}


class BatchStatus(TextChoices):
    """The status of an execution or a step, as Spring Batch has it."""

    COMPLETED = "COMPLETED"
    STARTING = "STARTING"
    STARTED = "STARTED"
    STOPPING = "STOPPING"
    STOPPED = "STOPPED"
    FAILED = "FAILED"
    ABANDONED = "ABANDONED"
    UNKNOWN = "UNKNOWN"


RUNNING = (BatchStatus.STARTING, BatchStatus.STARTED, BatchStatus.STOPPING)
RESTARTABLE = (BatchStatus.STOPPED, BatchStatus.FAILED)
UNSUCCESSFUL = (*RESTARTABLE, BatchStatus.UNKNOWN)
CLOSED = (BatchStatus.COMPLETED, BatchStatus.ABANDONED)
