"""A job that fails deep inside its source, and the time that a restart takes to get there."""

import logging
import time

import django

from batchmeta import File, Run, batch_job
from batchmeta.readers import CsvReader

django.setup()

import batchmeta.worker.inline  # noqa: E402, F401 (a worker has loaded it before any job)
from benchmarks.shop.models import Note  # noqa: E402

logging.disable(logging.ERROR)  # The job fails on purpose.
reached = {}


@batch_job(non_identifying={"chunk_size"})
def read_up_to(run: Run, file: File | None, row: int, chunk_size: int) -> None:
    def write(items):
        first = int(items[0]["reference"]) if file else items[0]
        if first >= row:
            reached.update(row=first, at=time.perf_counter())
            raise OSError("This is far enough")

    numbers = Note.objects.order_by("pk").values_list("number", flat=True)
    reader = CsvReader(file) if file else numbers
    run.chunks("read", reader=reader, writer=write, chunk_size=chunk_size)


def resume(file, row, chunk_size):
    """Return the row that was reached, the seconds until then, and the rows committed before."""
    began = time.perf_counter()
    execution = read_up_to.run(file=file, row=row, chunk_size=chunk_size)
    return reached["row"], reached["at"] - began, execution.steps[0].read_count
