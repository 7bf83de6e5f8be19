import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from rich import box
from rich.console import Console
from rich.table import Table

from batchmeta import operations
from batchmeta.models import Job, StepExecution
from project.atlas.jobs import import_atlas
from project.atlas.samples import write_samples

NAVAIDS = 100_000
LEASE_SECONDS = 3
PATIENCE_SECONDS = 120


class Command(BaseCommand):
    help = "Kill a worker in the middle of an import, and let another one finish it."

    def handle(self, *args: Any, **options: Any) -> None:
        directory = Path(tempfile.mkdtemp(prefix="atlas-", dir=settings.VAR_DIR))
        write_samples(directory, NAVAIDS)
        job = import_atlas.enqueue(directory=str(directory))
        self.say(f"Queued an import of {NAVAIDS:,} navaids. Starting a worker.")

        navaids = StepExecution.objects.filter(job_execution__attempts=job, step_name="navaids")
        with self.worker() as first:
            self.wait(first, navaids.filter(read_count__gte=NAVAIDS // 3).exists)
            first.kill()
        self.say(f"Killed it with SIGKILL, {navaids.get().read_count:,} navaids in.")

        self.say(f"Starting another. It takes over when the lease of {LEASE_SECONDS} s expires.")
        with self.worker() as second:
            self.wait(second, lambda: job.current().finished)

        last = job.current()
        if last.status != "COMPLETED" or last.execution_id is None:
            raise CommandError(f"The import is {last.status}: {last.reason}")
        self.say("")
        self.show_steps(job)
        loaded = next(o for o in operations.outcomes(last.execution_id) if o.name == "navaids")
        self.say(
            f"\nNavaids over both executions: {loaded.read_count:,} read, "
            f"{loaded.write_count:,} written, {loaded.skip_count} skipped.\n"
            "To see it in the admin, run `make serve`."
        )

    def say(self, text: str) -> None:
        self.stdout.write(text)
        self.stdout.flush()

    def show_steps(self, job: Job) -> None:
        table = Table("Execution", "Step", "Status", box=box.SIMPLE_HEAD, show_edge=False)
        for heading in ("Read", "Written", "Skipped", "Commits"):
            table.add_column(heading, justify="right")
        steps = StepExecution.objects.filter(job_execution__attempts__root_job_id=job.root_job_id)
        for step in steps.order_by("pk"):
            skips = (step.read_skip_count, step.process_skip_count, step.write_skip_count)
            counts = (
                step.read_count,
                step.write_count,
                sum(filter(None, skips)),
                step.commit_count,
            )
            cells = (f"{count:,}" for count in counts)
            table.add_row(str(step.job_execution_id), step.step_name, step.status, *cells)
        Console().print(table)

    @contextmanager
    def worker(self) -> Iterator[subprocess.Popen[bytes]]:
        command = [sys.executable, settings.BASE_DIR / "manage.py", "batch", "worker", "-v0"]
        environment = {**os.environ, "LEASE_SECONDS": str(LEASE_SECONDS)}
        with subprocess.Popen([*map(str, command), "--processes=0"], env=environment) as process:
            try:
                yield process
            finally:
                process.terminate()

    def wait(self, worker: subprocess.Popen[bytes], condition: Callable[[], bool]) -> None:
        give_up = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if worker.poll() is not None or time.monotonic() > give_up:
                raise CommandError("The worker is not getting on.")
            time.sleep(0.02)
