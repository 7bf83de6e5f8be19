"""The verbs that change a job, an execution or a queue."""

import json
import shutil
import sys
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from batchmeta import operations
from batchmeta.imports import old_files
from batchmeta.management.output import Output
from batchmeta.management.verbs import argument, at_least, duration, flag, parse_parameters, verb
from batchmeta.models import Job
from batchmeta.reports import downloads, statuses, waiting, waits
from batchmeta.reports.history import find_execution
from batchmeta.repository import get_repository
from batchmeta.repository.records import Execution

EXECUTION = argument("execution", type=at_least(0), metavar="EXECUTION_ID")
JOB = argument("job", metavar="JOB_ID", help="The job_id of any attempt.")
QUEUE = argument("queue", metavar="QUEUE")


@verb(EXECUTION)
def stop(output: Output, execution: int, **_: Any) -> None:
    """Stop an execution at its next chunk."""
    _tell(output, operations.stop(execution))


@verb(
    EXECUTION,
    argument("parameters", nargs="*", metavar="k=v", help="A corrected file, for example."),
    flag("--accept-changes", "Resume even if the file differs in rows already loaded."),
)
def restart(
    output: Output, execution: int, parameters: list[str], accept_changes: bool, **_: Any
) -> None:
    """Queue a failed or stopped execution's instance again. It resumes from its checkpoint."""
    given = None
    if parameters:
        latest = Job.objects.filter(execution=execution).first()
        name = find_execution(execution).instance.name
        given = parse_parameters(name, parameters, latest.current().payload if latest else {})
    _tell(output, operations.restart(execution, given, accept_changes=accept_changes))


@verb(EXECUTION, argument("--save", type=Path, metavar="DIRECTORY", help="Copy them there."))
def files(output: Output, execution: int, save: Path | None, **_: Any) -> None:
    """List an execution's uploads, and the files that its instance had written by then."""
    history = get_repository().history_for(find_execution(execution).id, None)
    if not (found := downloads.files_of([one for one in history if one.id <= execution])):
        output.warning(
            "It has no uploads or output files. A file given by its path is still there."
        )
    for each in found:
        if save:
            try:
                with each.open() as source, (save / each.name).open("xb") as target:
                    shutil.copyfileobj(source, target)
            except OSError as error:
                raise CommandError(f"Cannot write {save / each.name}: {error.strerror}.") from None
        output.line(str(save / each.name if save else each.file))


@verb(JOB)
def confirm(output: Output, job: str, **_: Any) -> None:
    """Launch the job that a completed preview tried."""
    _tell(output, operations.confirm(job)[0])


@verb(EXECUTION)
def abandon(output: Output, execution: int, **_: Any) -> None:
    """Close a failed or stopped execution's instance for good."""
    _tell(output, operations.abandon(execution))


@verb(EXECUTION, flag("--preview", "Only report what it would do. `batch confirm` then does it."))
def undo(output: Output, execution: int, preview: bool, **_: Any) -> None:
    """Queue a job that undoes what an import wrote with undoable=True."""
    _tell(output, operations.undo(execution, preview=preview))


@verb(EXECUTION, flag("--force", "Recover even if the lease is valid."))
def recover(output: Output, execution: int, force: bool, **_: Any) -> None:
    """End a running execution whose process is dead."""
    _tell(output, operations.recover(execution, force=force))


@verb(JOB)
def cancel(output: Output, job: str, **_: Any) -> None:
    """Cancel a job: at once if it is waiting, or by a request if it is running."""
    _tell(output, operations.cancel(job))


@verb(JOB)
def retry(output: Output, job: str, **_: Any) -> None:
    """Add an attempt to a failed or cancelled job."""
    _tell(output, operations.retry(job))


@verb(
    JOB,
    argument("name", metavar="NAME", help="The name that the job waits for."),
    argument("value", nargs="?", default="null", metavar="JSON", help="- reads standard input."),
)
def send(output: Output, job: str, name: str, value: str, **_: Any) -> None:
    """Send a message to a batch job, which receives it with run.wait_for."""
    try:
        parsed = json.loads(sys.stdin.read() if value == "-" else value)
    except (ValueError, RecursionError):
        raise CommandError("""The value is not JSON. Quote text twice, as in '"yes"'.""") from None
    if (message := operations.send(job, name, parsed)).is_awaited:
        output.line(f"Job {job} has been sent {name!r}, and continues.")
        return
    if missed := waits.why_missed(message):
        output.line(f"{missed} Neither this message nor a restart changes that.")
        output.line(f"The message is used only if job {job} has a further wait for {name!r}.")
    else:
        output.line(f"The message {name!r} is kept until job {job} waits for it.")
    if wait := waiting.wait_of(operations.follow(job).job):
        output.warning(f"The job is not woken by this message. {waits.describe(wait)}")


@verb(QUEUE)
def pause(output: Output, queue: str, **_: Any) -> None:
    """Pause a queue, so that no more of its jobs start."""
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
    """Delete old jobs and instances. A pruned instance can run again."""
    options = {name: given[name] for name in ("dry_run", "include_unfinished", "include_foreign")}
    pruned = operations.prune(older_than, **options)
    done = "Would delete" if options["dry_run"] else "Deleted"
    output.line(f"{done} {pruned.lineages:,} job(s) and {pruned.instances:,} instance(s).")
    if pruned.files:
        output.line(f"{done} {pruned.files:,} upload(s) or export(s).")


@verb()
def move_files(output: Output, **_: Any) -> None:
    """Move the uploads and exports that 0.1 or 0.2 left in the default storage to the database."""
    output.line(f"Moved {old_files.move_to_database():,} upload(s) or export(s).")


def _tell(output: Output, subject: Job | Execution) -> None:
    status = statuses.of(subject)
    if isinstance(subject, Job):
        output.line(f"Job {subject.job_id} (attempt {subject.attempt_number}) is {status}.")
    else:
        output.line(f"Execution {subject.id} is {status}.")
