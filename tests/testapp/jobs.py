"""Jobs for real worker processes. They talk to the test through files in a directory."""

import os
import re
import signal
import threading
import time
from itertools import count
from pathlib import Path

from django.conf import settings
from django.db import connection, transaction

from batchmeta import Cron, File, Retry, batch_job, job, partition
from batchmeta.models import Job
from batchmeta.readers import CsvReader
from batchmeta.writers import CsvWriter, ModelWriter
from tests.testapp.models import Row, Strict


def write(numbers, tag=""):
    Row.objects.bulk_create(Row(number=n, tag=tag, pid=os.getpid()) for n in numbers)


def reach(directory, point):
    """Leave word of being here, and the first time do what the test has ordered for this point."""
    here = Path(directory, point)
    order = here.with_suffix(".order")
    action = None
    if order.exists() and not here.exists():
        action = order.read_text()
    # Several threads may be here at once.
    draft = here.with_suffix(f".{threading.get_native_id()}")
    draft.write_text(str(os.getpid()))
    draft.replace(here)
    if action == "hold":
        while order.exists():
            time.sleep(0.01)
    elif action:
        # To this thread, which would otherwise run on until another had taken the signal.
        signal.raise_signal(getattr(signal, action))


@batch_job
def load_atomically(run, directory: str):
    """Goes on, a slow piece at a time, for as long as the test holds the point "go-on"."""

    def numbers():
        yield from range(100)
        more = count(100)
        while Path(directory, "go-on.order").exists():
            time.sleep(0.005)
            yield next(more)

    def write_piece(piece):
        write(piece)
        reach(directory, f"piece-{piece[0]}")

    run.chunks("load", reader=numbers(), writer=write_piece, chunk_size=10, atomic=True)


@job
def record(number: int, tag: str = ""):
    write([number], tag)
    return number * 2


@job
def visit(directory: str, point: str):
    reach(directory, point)
    write([1], point)


@job(atomic=True)
def visit_atomically(directory: str, point: str):
    write([1], point)
    reach(directory, point)


@job(takes_context=True)
def until_cancelled(context):
    while not context.cancel_requested:
        context.report_progress(3, 10, "busy")
        time.sleep(0.01)


@job
def exclusive(directory: str, key: str, number: int):
    """Fails if another job with its key is running."""
    lock = Path(directory, key)
    lock.mkdir()
    write([number], key)
    lock.rmdir()


@job
def timed(seconds: float = 0):
    began = time.time()
    time.sleep(seconds)
    return [began, time.time()]


@job
def count_delayed():
    return Job.objects.filter(gate="DELAYED").count()


@job
def poison():
    os.kill(os.getpid(), signal.SIGKILL)


@job(timeout=0.5)
def never_returns(how: str):
    if how == "loop":
        while True:
            pass
    elif how == "sleep":
        time.sleep(3600)
    elif how == "query":
        with connection.cursor() as cursor:
            cursor.execute(
                f"SELECT {'sleep' if connection.vendor == 'mysql' else 'pg_sleep'}(3600)"
            )
    elif how == "c":
        re.match(r"(a+)+$", "a" * 100 + "b")


@job
def describe_connection():
    Row.objects.count()
    return {"connection": id(connection.connection), "logged": len(connection.queries_log)}


@job(retry=Retry(attempts=2, backoff=0))
def leaks_a_transaction():
    transaction.set_autocommit(False)
    write([1], "leaked")


@batch_job
def load(run, directory: str, rows: int = 100):
    """Two chunked steps, with points to stop at inside a chunk and between the steps."""

    def writer(numbers):
        write(numbers, "first")
        Strict.objects.bulk_create(Strict(number=n) for n in numbers)
        reach(directory, f"chunk-{numbers[0]}")

    run.chunks("first", reader=range(rows), writer=writer, chunk_size=10)
    reach(directory, "between")
    run.chunks("second", reader=range(rows), writer=lambda ns: write(ns, "second"), chunk_size=10)


@batch_job
def plain_load(run, directory: str, rows: int = 100, pause: float = 0):
    """Into a table with no unique constraint, and into a file."""

    def writer(items):
        write([item["n"] for item in items], "first")
        reach(directory, f"chunk-{items[0]['n']}")
        time.sleep(pause)

    writers = [writer, CsvWriter(Path(directory, "out.csv"))]
    run.chunks("first", reader=[{"n": n} for n in range(rows)], writer=writers, chunk_size=10)


@batch_job
def commit_load(run, directory: str):
    """With points just before and just after each chunk's rows are committed."""

    def writer(numbers):
        write(numbers)
        transaction.on_commit(lambda: reach(directory, f"committed-{numbers[0]}"))
        reach(directory, f"written-{numbers[0]}")

    run.chunks("load", reader=range(30), writer=writer, chunk_size=10)


@batch_job
def load_csv(run, file: File):
    run.chunks("load", reader=CsvReader(file), writer=ModelWriter(Row))


@batch_job
def no_steps(run):
    """Needs no table but batchmeta's."""


@batch_job
def one_step(run, name: str):
    run.step("only", lambda step: write([1], name))


if os.environ.get("TICK"):

    @batch_job(schedule=Cron("* * * * * *"))
    def every_second(run):
        run.step("note", lambda step: write([1], run.scheduled_for.isoformat()))


@partition
def load_part(run, directory: str, first: int, rows: int):
    def writer(numbers):
        write(numbers, "part")
        reach(directory, f"chunk-{numbers[0]}")

    reach(directory, f"before-{first}")
    run.chunks("load", reader=range(first, first + rows), writer=writer, chunk_size=10)


@batch_job
def load_parts(run, directory: str, parts: int, rows: int = 20, max_parallel: int | None = None):
    split = [{"directory": directory, "first": n * rows, "rows": rows} for n in range(parts)]
    loaded = run.partitions("load", load_part, split, max_parallel=max_parallel)
    run.step("after", lambda step: write([loaded.write_count], "after"))


@partition
def export_part(run, directory: str):
    class Writer(CsvWriter):
        def open(self, *arguments, **options):
            reach(directory, "opening")
            super().open(*arguments, **options)
            reach(directory, f"opened-{os.getpid()}")

    def writer(items):
        reach(directory, f"chunk-{items[0]['n']}")

    writers = [writer, Writer(Path(directory, "out.csv"))]
    run.chunks("export", reader=[{"n": n} for n in range(30)], writer=writers, chunk_size=10)


@batch_job
def export_parts(run, directory: str):
    run.partitions("export", export_part, [{"directory": directory}])


@job
def read_setting(name: str):
    return getattr(settings, name)


@job(atomic=True)
def record_once(number: int, tag: str = ""):
    write([number], tag)
    return number * 2


@batch_job
def fan_out(run, directory: str, count: int, atomic: bool = True, max_parallel: int | None = None):
    def numbers():
        for number in range(count):
            if number == count - 1:
                reach(directory, "last-child")
            yield {"number": number, "tag": "child"}

    child = record_once if atomic else record
    ended = run.jobs("each", child, numbers, max_parallel=max_parallel)
    reach(directory, "joined")
    run.step("after", lambda step: write([sum(ended.results())], "after"))


@batch_job(was="count_rows")
def tally(run, rows: int):
    counted = run.chunks("count", reader=range(rows), writer=write)
    return {"written": counted.write_count}
