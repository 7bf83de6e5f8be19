import asyncio
import time
from pathlib import Path

from django.core.exceptions import ValidationError
from django.db import IntegrityError

from batchmeta import File, Retry, Run, Skip, batch_job, job, partition
from batchmeta.readers import CsvReader, ParquetReader, XlsxReader
from batchmeta.writers import CsvWriter, Missing, ModelWriter, ParquetWriter, XlsxWriter
from benchmarks.drivers import report_delay
from benchmarks.seed import PLAIN_JOBS
from benchmarks.shop import trades
from benchmarks.shop.models import Article, Note, Order, OwnTrade, Trade

BAD_ROWS = Skip(ValidationError, ValueError, IntegrityError, limit=None)
READERS = {".csv": CsvReader, ".parquet": ParquetReader, ".xlsx": XlsxReader}
WRITERS = {".csv": CsvWriter, ".parquet": ParquetWriter, ".xlsx": XlsxWriter}


@job
def noop(number: int) -> None:
    pass


@job
def insert(number: int) -> None:
    Note.objects.create(number=number)


@job(atomic=True)
def atomic(number: int) -> None:
    pass


@job(atomic=True)
def atomic_insert(number: int) -> None:
    Note.objects.create(number=number)


@job(concurrency_key="note:{number}")
def keyed(number: int) -> None:
    pass


@job
async def waiting(number: int) -> None:
    await asyncio.sleep(0.2)


@batch_job
def one_step(run: Run, number: int) -> None:
    run.step("nothing", lambda step: None)


@job
def double(number: int) -> int:
    return 2 * number


@batch_job
def fan_out(run: Run, count: int) -> int:
    return sum(run.jobs("each", double, ({"number": n} for n in range(count))).results())


@job
def ping(sent: float) -> None:
    report_delay(sent)


@job
def tell_time(number: int) -> None:
    report_delay(0)


@job
def nap(number: int) -> None:
    time.sleep(0.05)


@job
def nap_and_insert(number: int) -> None:
    time.sleep(0.05)
    Note.objects.create(number=number)


@job(retry=Retry(attempts=2, backoff=0))
def fail() -> None:
    raise OSError("The share is gone")


@batch_job
def import_trades(
    run: Run,
    file: File,
    typed: bool = False,
    chunk_size: int | None = None,
    atomic: bool = False,
    undoable: bool = False,
) -> None:
    run.chunks(
        "load",
        reader=READERS[Path(file.name).suffix](file),
        processor=trades.typed if typed else None,
        writer=ModelWriter(Trade, undoable=undoable),
        chunk_size=chunk_size,
        atomic=atomic,
        skip=BAD_ROWS,
    )


@batch_job
def upsert_trades(run: Run, file: File, skip_unchanged: bool, whole_list: bool = False) -> None:
    writer = ModelWriter(
        Trade,
        on_conflict="update",
        unique_fields=["reference"],
        skip_unchanged=skip_unchanged,
        undoable=whole_list,
        missing=Missing(delete=True) if whole_list else None,
    )
    run.chunks("load", reader=CsvReader(file), writer=writer, skip=BAD_ROWS)


@batch_job
def save_trades(run: Run, file: File) -> None:
    writer = ModelWriter(OwnTrade, on_conflict="update", unique_fields=["reference"])
    run.chunks("load", reader=CsvReader(file), writer=writer, skip=BAD_ROWS)


@batch_job
def export_trades(run: Run, file: str, chunk_size: int | None = None) -> None:
    rows, writer = Trade.objects.values(*trades.COLUMNS), WRITERS[Path(file).suffix](file)
    run.chunks("save", reader=rows, writer=writer, chunk_size=chunk_size)


@batch_job
def import_orders(run: Run, file: File, chunk_size: int | None = None) -> None:
    writer = ModelWriter(Order, natural_keys={"country": "code"})
    run.chunks("load", reader=CsvReader(file), writer=writer, chunk_size=chunk_size, skip=BAD_ROWS)


@batch_job
def import_articles(run: Run, file: File) -> None:
    run.chunks("load", reader=CsvReader(file), writer=ModelWriter(Article), skip=BAD_ROWS)


@partition
def sum_squares(run: Run, items: int) -> None:
    run.chunks(
        "sum",
        reader=range(items),
        processor=lambda item: sum(n * n for n in range(10_000)),
        writer=len,
        chunk_size=500,
    )


@batch_job
def crunch(run: Run, partitions: int, items: int) -> None:
    run.partitions("crunch", sum_squares, [{"items": items}] * partitions)


def seeded(order_id: int) -> None:
    pass


for name in PLAIN_JOBS:
    job(name=name)(seeded)
