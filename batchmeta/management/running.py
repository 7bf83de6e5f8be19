"""`batch run`, `batch backfill`, `batch enqueue` and `batch worker`."""

import logging
import os
import shlex
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import UUID

from django.core.management.base import CommandError
from django.db import DEFAULT_DB_ALIAS, OperationalError, connections
from rich import progress

from batchmeta import conf, logs, operations
from batchmeta.conf import require_queue
from batchmeta.databases import dialect, network_timeouts
from batchmeta.definitions import labels, middleware
from batchmeta.definitions.definition import Request
from batchmeta.definitions.options import Options
from batchmeta.definitions.rate import Rate
from batchmeta.definitions.statuses import LEASED, BatchStatus, JobStatus
from batchmeta.engine.controls import Controls
from batchmeta.management import schema
from batchmeta.management.output import Output
from batchmeta.management.verbs import (
    JSON,
    LABEL,
    argument,
    at_least,
    flag,
    parse_parameters,
    rate,
    size,
    verb,
)
from batchmeta.operations import backfills
from batchmeta.reports import waits
from batchmeta.reports.backfills import Backfill
from batchmeta.tables.table import file_in
from batchmeta.worker import inline, job_processes, startup, subprocesses
from batchmeta.worker.connections.exhaustion import announce_connections
from batchmeta.worker.connections.reconnecting import retry_through_outages
from batchmeta.worker.options import WorkerOptions
from batchmeta.worker.process import WorkerProcess
from batchmeta.worker.supervisor.supervisor import Supervisor

NAME = argument("name", metavar="NAME", help="The job's name.")
PARAMETERS = argument("parameters", nargs="*", metavar="k=v", help="Lists and dicts are JSON.")
SKIPS_SHOWN = 10


@verb(NAME, PARAMETERS, flag("--dry-run", "Preview it: validate, report and keep nothing."))
@network_timeouts()
def run(
    output: Output, name: str, parameters: list[str], dry_run: bool, verbosity: int, **_: Any
) -> None:
    """Run a batch job here and now, or resume it. Ctrl-C stops it at its next chunk."""
    request = _request(name, parameters)
    schema.initialize()
    _warn_of_unfinished_import(output, request)
    with _in_foreground(output, verbosity) as controls:
        if dry_run:
            execution, repository = inline.dry_run(request, controls)
        else:
            execution, repository = inline.run(request, controls), None

    outcomes = operations.outcomes(execution.id, repository)
    if any(outcome.commit_count for outcome in outcomes):
        output.steps(outcomes)
    for outcome in outcomes:
        for way in outcome.notes.describe_ways() if dry_run else ():
            output.line(f"{outcome.name}: {way}")
        for skip in islice(outcome.skips, SKIPS_SHOWN):
            output.line(f"{outcome.name} skipped line {skip.line}: {skip.error}")
        if outcome.skip_count > SKIPS_SHOWN:
            output.line(f"{outcome.name} skipped {outcome.skip_count - SKIPS_SHOWN:,} more.")
    subject = "The preview" if dry_run else f"Execution {execution.id}"
    if execution.status == BatchStatus.STOPPED:
        advice = "" if dry_run else " The same command resumes it."
        raise CommandError(f"{subject} is STOPPED.{advice}")
    if execution.status != BatchStatus.COMPLETED:
        raise CommandError(f"{subject} is {execution.status}. {execution.reason}")
    output.line(f"{subject} is COMPLETED.{' Nothing was kept.' if dry_run else ''}")


@verb(
    NAME,
    argument("--database", default=DEFAULT_DB_ALIAS, help="The one whose migration needs the job."),
    flag("--again", "Run it even if it has completed, for rows that were added since."),
)
@network_timeouts()
def backfill(
    output: Output, name: str, database: str, again: bool, verbosity: int, **_: Any
) -> None:
    """Finish the job that a migration requires, here and now. Ctrl-C stops it."""
    if database not in connections:
        raise CommandError(f"--database: DATABASES has no {database!r}.")
    backfills.request(name)
    # Not every job may run twice, and a worker may have finished it since `migrate` stopped.
    if (before := Backfill(name, database)).is_done and not again:
        output.line(f"{name} had already completed, so nothing was run.")
        output.line("For rows that were added since it started, repeat this command with --again.")
        return
    schema.initialize()
    job = backfills.resume(before)
    if job.status in LEASED:
        output.line(f"Waiting for worker {job.worker_id}, which has job {job.job_id}.")
    with _in_foreground(output, verbosity) as controls:
        job = inline.finish(job, controls)
    after = Backfill(name, database)
    if job.status != JobStatus.COMPLETED or not after.is_done:
        raise CommandError(f"{name} {after.describe()}\nThe same command resumes it.")
    output.line(f"{name} has completed.")


@verb(
    NAME,
    PARAMETERS,
    argument("--priority", type=int, help="Higher runs first."),
    argument("--queue"),
    argument("--run-after", help="A time with its zone, or a delay such as PT15M."),
    argument("--idempotency-key"),
    argument("--concurrency-key"),
    argument("--concurrency", type=at_least(1), help="How many run at once on that key (1)."),
    argument("--rate", type=rate, help="The most starts in a period, as in 10/1s or 500/1h."),
    argument("--rate-key", help="With --rate. By default, the job's name."),
    argument("--fair-key"),
    argument("--if-active", choices=["wait", "reject"]),
    argument("--on-finish", metavar="NAME", help="A job to queue when this one ends."),
    argument("--webhook", metavar="NAME", help="An endpoint of WEBHOOKS to tell of its end."),
    argument("--preview", action="store_const", const=True, help="Only report what it would do."),
    LABEL,
    JSON,
)
def enqueue(output: Output, name: str, parameters: list[str], **given: Any) -> None:
    """Queue a job for a worker."""
    given["labels"] = labels.parse(given["label"] or (), "=")
    if given["rate_key"] is not None:
        given["rate"] = _with_key(given["rate"], given["rate_key"])
    options = {
        option: given[option] for option in Options.model_fields if given.get(option) is not None
    }
    request = _request(name, parameters, options)
    _warn_of_unfinished_import(output, request)
    job, new = operations.enqueue(request)
    if output.as_json:
        output.json({"job_id": job.job_id, "status": job.status, "created": new})
    else:
        output.line(f"Job {job.job_id} is {'' if new else 'already '}{job.status}.")


@verb(
    argument("--processes", type=at_least(0), help="Supervised processes (1); 0 for this one."),
    argument("--threads", type=at_least(1), default=WorkerOptions.threads, help="In each (4)."),
    argument("--async-jobs", type=at_least(0), default=0, metavar="N", help="On one event loop."),
    argument("--queues", nargs="+", default=[], metavar="QUEUE", help="Only these, and not all."),
    argument(
        "--grace", type=float, default=WorkerOptions.grace, help="Seconds allowed to stop (25)."
    ),
    flag("--burst", "Exit once nothing is due."),
    argument("--max-jobs", type=at_least(1), metavar="N", help="Replace a process after so many."),
    argument("--max-memory", type=size, metavar="512M", help="Replace a process that uses more."),
    argument("--health-file", type=Path, metavar="PATH", help="A file to touch while healthy."),
    flag("--reload", "Replace processes when source changes. For development."),
)
@network_timeouts()
def worker(output: Output, processes: int | None, queues: list[str], **given: Any) -> None:
    """Run queued jobs until SIGTERM or Ctrl-C. A second one cuts the grace period short."""
    require_queue()
    if processes and not startup.can_supervise():
        raise CommandError("Supervised processes need Unix. Use --processes 0.")
    if processes is None:
        # Under call_command(), stay in this process, which has the caller's settings and jobs.
        processes = int((given["from_shell"] or given["reload"]) and startup.can_supervise())
    if given["reload"] and not processes:
        raise CommandError("--reload needs a supervised process, so Unix and no --processes 0.")
    if given["max_memory"] and not startup.can_supervise():
        raise CommandError("--max-memory needs Unix.")
    _initialize_when_reachable()
    names = [name for listed in queues for name in listed.split(",")]
    options = WorkerOptions(
        processes=processes,
        startup=startup.of_this_process(from_shell=given["from_shell"]),
        threads=given["threads"],
        async_jobs=given["async_jobs"],
        queues=tuple({Options().merge({"queue": name}).queue for name in names}),
        grace=given["grace"],
        burst=given["burst"],
        max_jobs=given["max_jobs"],
        max_memory=given["max_memory"],
        health_file=given["health_file"] and _writable(Path(given["health_file"])),
        reload=given["reload"],
        log_level=[logging.WARNING, logging.INFO, logging.DEBUG][min(given["verbosity"], 2)],
    )
    logs.show(options.log_level)
    with suppress(OperationalError):
        announce_connections(options)
    if not dialect().connection.in_atomic_block:
        dialect().connection.close()
    runner = Supervisor(options) if options.processes else WorkerProcess(options)
    graces = iter([options.grace])
    for_jobs = nullcontext() if options.processes else subprocesses.prepared(options.startup)
    with for_jobs, _on_signals(lambda: runner.stop(next(graces, 0))):
        runner.run()
    middleware.notify("_before_exit")


def work_if_supervised() -> bool:
    """In a process that a supervisor has started, run its worker. Say whether this is one."""
    if work := startup.take_work():
        work()
    return bool(work)


class _ProgressBar(Controls):
    """Controls that draw the running step's progress on a terminal."""

    def __init__(self, output: Output) -> None:
        super().__init__()
        self._output = output
        self.bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TextColumn("{task.completed:,} read"),
            progress.TimeRemainingColumn(),
            console=output.console,
            transient=True,
            disable=not output.console.is_terminal,
        )

    def note_wait(self, job_id: UUID, wait: Any) -> None:
        self._output.warning(f"Job {job_id}: {waits.describe(wait)} This command waits with it.")

    def report(self, done: int, total: int | None = None, message: str = "") -> None:
        super().report(done, total, message)
        for task in self.bar.tasks:
            if task.description == message:
                self.bar.update(task.id, completed=done, total=total)
                return
            self.bar.remove_task(task.id)
        self.bar.add_task(message, completed=done, total=total)


@contextmanager
def _in_foreground(output: Output, verbosity: int) -> Iterator[Controls]:
    """Yield the controls of a job that runs here: a progress bar, and Ctrl-C to stop it."""
    logs.show(logging.INFO if verbosity > 1 else logging.CRITICAL)
    controls = _ProgressBar(output)

    def stop() -> None:
        if controls.halted:
            raise KeyboardInterrupt
        controls.halt()

    for_job = subprocesses.prepared(startup.of_this_process(from_shell=False))
    with controls.bar, for_job, job_processes.exclusively("run"), _on_signals(stop):
        yield controls


def _with_key(given: Rate | None, key: str) -> Rate:
    if not given:
        raise CommandError("--rate-key needs --rate.")
    try:
        return Rate(given.limit, given.per, key)
    except ValueError as error:
        raise CommandError(str(error)) from None


def _request(name: str, pairs: list[str], options: dict[str, Any] | None = None) -> Request:
    return operations.request(name, parse_parameters(name, pairs), options)


def _warn_of_unfinished_import(output: Output, request: Request) -> None:
    """Ask at a terminal. A script is only warned, since it may load a new file each night."""
    if not (conf.has_queue() and (last := operations.unfinished_import(request))):
        return
    files = [f"{k}={file_in(v)}" for k, v in request.arguments.values.items() if file_in(v)]
    output.warning(
        f"Execution {last.id} has loaded part of another file, and is {last.status}. If this file "
        f"corrects that one, loading it from the top repeats those rows. Resume it instead with: "
        f"manage.py batch restart {last.id} {shlex.join(files)}"
    )
    asks = output.console.is_terminal and sys.stdin.isatty()
    if asks and input("Start with this file anyway? [y/N] ").lower() not in ("y", "yes"):
        raise CommandError("Nothing was started.")


def _writable(path: Path) -> Path:
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise CommandError(f"--health-file: {path} is not a file that can be written.")
    return path.absolute()


def _initialize_when_reachable() -> None:
    """Prepare the tables. If the database is down, wait here only if they must be created."""
    if conf.get().INITIALIZE_SCHEMA == "always":
        retry_through_outages(schema.initialize)
    else:
        with suppress(OperationalError):
            schema.initialize()


@contextmanager
def _on_signals(handler: Callable[[], None]) -> Iterator[None]:
    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
    before = {number: signal.signal(number, lambda *_: handler()) for number in numbers}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)
