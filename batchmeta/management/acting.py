"""The verbs that change a job, an execution or a queue."""

from datetime import timedelta
from typing import Any

from batchmeta import operations
from batchmeta.management.output import Output
from batchmeta.management.verbs import argument, at_least, duration, flag, verb
from batchmeta.models import Job
from batchmeta.repository.records import Execution

EXECUTION = argument("execution", type=at_least(0), metavar="EXECUTION_ID")
JOB = argument("job", metavar="JOB_ID", help="The job_id of any attempt.")
QUEUE = argument("queue", metavar="QUEUE")


@verb(EXECUTION)
def stop(output: Output, execution: int, **_: Any) -> None:
    """Stop an execution at its next chunk."""
    _tell(output, operations.stop(execution))


@verb(EXECUTION)
def restart(output: Output, execution: int, **_: Any) -> None:
    """Queue a failed or stopped execution's instance again. It resumes from its checkpoint."""
    _tell(output, operations.restart(execution))


@verb(EXECUTION)
def abandon(output: Output, execution: int, **_: Any) -> None:
    """Close a failed or stopped execution's instance for good."""
    _tell(output, operations.abandon(execution))


@verb(EXECUTION, flag("--force", "Even though its lease is valid."))
def recover(output: Output, execution: int, force: bool, **_: Any) -> None:
    """End a running execution whose process is dead."""
    _tell(output, operations.recover(execution, force=force))


@verb(JOB)
def cancel(output: Output, job: str, **_: Any) -> None:
    """Cancel a waiting job, or ask a running one to stop."""
    _tell(output, operations.cancel(job))


@verb(JOB)
def retry(output: Output, job: str, **_: Any) -> None:
    """Add an attempt to a failed or cancelled job."""
    _tell(output, operations.retry(job))


@verb(QUEUE)
def pause(output: Output, queue: str, **_: Any) -> None:
    """Let no more of a queue's jobs start."""
    operations.pause(queue)
    output.line(f"Queue {queue} is paused.")


@verb(QUEUE)
def resume(output: Output, queue: str, **_: Any) -> None:
    """Let a paused queue's jobs start again."""
    operations.resume(queue)
    output.line(f"Queue {queue} is resumed.")


@verb(
    argument("--older-than", type=duration, required=True, help="Such as 12h or 30d."),
    flag("--dry-run", "Only count."),
    flag("--include-unfinished", "Also failed and stopped instances, with their checkpoints."),
    flag("--include-foreign", "Also instances that another program, such as Spring Batch, ran."),
)
def prune(output: Output, older_than: timedelta, **given: Any) -> None:
    """Delete old lineages and instances. A pruned instance can run again."""
    options = {name: given[name] for name in ("dry_run", "include_unfinished", "include_foreign")}
    pruned = operations.prune(older_than, **options)
    done = "Would delete" if options["dry_run"] else "Deleted"
    output.line(f"{done} {pruned.lineages:,} lineage(s) and {pruned.instances:,} instance(s).")


def _tell(output: Output, subject: Job | Execution) -> None:
    if isinstance(subject, Job):
        output.line(f"Job {subject.job_id} (attempt {subject.attempt_number}) is {subject.status}.")
    else:
        output.line(f"Execution {subject.id} is {subject.status}.")
