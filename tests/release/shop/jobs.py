"""A program written against the first release. Add to it, but do not change it."""

import logging
import os
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

from django.core.exceptions import ValidationError

import batchmeta
from batchmeta import Cron, File, Retry, RetryLater, Secret, Skip, batch_job, job, partition
from batchmeta.readers import CsvReader, JsonLinesReader
from batchmeta.writers import CsvWriter, ModelWriter
from tests.release.shop.models import Sale

KEPT = {
    "when": datetime(2026, 1, 31, 12, 0, 0, 1, UTC),
    "price": Decimal("1.10"),
    "nested": [UUID(int=7), {"large": 2**70}, (b"\0", {1})],
}


def tagging(tag):
    def process(row):
        if str(row["number"]) == "5" and (fault := os.environ.get("FAULT")):
            if fault == "die":
                os._exit(9)
            raise OSError("The disk is full.")
        return {"tag": tag, "number": row["number"]}

    return process


@batch_job
def load(run, tag: str, file: File, day: date = date(2026, 1, 31), token: Secret[str] = "s3cret"):
    run.step("prepare", lambda step: run.context.update(KEPT))
    assert (run.context, token.get_secret_value()) == (KEPT, "s3cret")
    run.chunks(
        "load",
        reader=(CsvReader if file.name.endswith(".csv") else JsonLinesReader)(file),
        processor=tagging(tag),
        writer=[ModelWriter(Sale), CsvWriter(f"{tag}.out")],
        chunk_size=2,
        skip=Skip(ValidationError),
    )


@batch_job
def copy(run):
    rows = Sale.objects.filter(tag="completed").order_by("number").values("number")
    run.chunks(
        "copy", reader=rows, processor=tagging("copied"), writer=ModelWriter(Sale), chunk_size=2
    )


@partition
def half(run, start: int):
    rows = ({"tag": "parted", "number": number} for number in range(start, start + 3))
    run.chunks("write", reader=rows, writer=ModelWriter(Sale))


@batch_job(queue="slow")
def parted(run):
    run.partitions("halves", half, [{"start": 1}, {"start": 4}], max_parallel=1)


@job(atomic=True, retry=Retry(attempts=2, backoff=60), schedule=Cron("0 0 29 2 *"))
def sell(tag: str = "tick", number: int = 0):
    Sale.objects.create(**tagging(tag)({"number": number}))
    return {"sold": number}


@job
def note(tag: str, number: int = 0):
    """Not atomic, so a second run of it shows."""
    if os.environ.get("FAULT") and number == 5:
        raise RetryLater(60)
    Sale.objects.create(tag=tag, number=number)


@batch_job
def stock(run, tag: str, file: File):
    """`load`, for a site that has only MongoDB."""
    from batchmeta.writers.mongodb import CollectionWriter

    def process(row):
        return tagging(tag)({"number": int(row["number"])})

    run.step("prepare", lambda step: run.context.update(KEPT))
    assert run.context == KEPT
    run.chunks(
        "load",
        reader=CsvReader(file),
        processor=process,
        writer=[CollectionWriter("sales"), CsvWriter(f"{tag}.out")],
        chunk_size=2,
        skip=Skip(ValueError),
    )


# The jobs below use release 0.2, and 0.1 only has to import them.
Table = getattr(batchmeta, "Table", File)


@batch_job
def load_table(run, tag: str, table: Table):
    reader = CsvReader(table) if Table is File else table
    run.chunks(
        "load",
        reader=reader,
        processor=tagging(tag),
        writer=ModelWriter(Sale),
        skip=Skip(ValidationError),
    )


@batch_job
def export(run, tag: str):
    rows = [{"number": number} for number in range(1, 7)]
    writer = CsvWriter(File(f"{tag}.out", "default"))
    run.chunks("export", reader=rows, processor=tagging(tag), writer=writer, chunk_size=2)


@batch_job
def write_one(run, tag: str, number: int):
    run.chunks("write", reader=[{"tag": tag, "number": number}], writer=ModelWriter(Sale))


@batch_job
def fan_out(run, tag: str, queue: str, batch: bool = False):
    logging.getLogger(__name__).warning("Handing out %s.", tag)
    child = (write_one if batch else note).using(queue=queue)
    run.jobs("all", child, [{"tag": tag, "number": n} for n in range(1, 7)], max_parallel=4)


@partition(retry=Retry(OSError, attempts=2, backoff=60))
def share(run, tag: str, number: int):
    def sell_one(step):
        if os.environ.get("FAULT") and tag == "limited":
            if number == 1:
                raise ValueError("It is not tried again.")
            if number == 2:
                raise OSError("It is tried again.")
            if number == 3:
                os._exit(9)
        Sale.objects.create(tag=tag, number=number)

    run.step("sell", sell_one)


@batch_job
def shared_out(run, tag: str, max_parallel: int | None = None):
    run.partitions("first", share, [{"tag": f"before {tag}", "number": 0}])
    shares = [{"tag": tag, "number": number} for number in range(7)]
    run.partitions("shares", share, shares, max_parallel=max_parallel)
