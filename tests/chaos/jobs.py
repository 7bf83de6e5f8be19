"""The jobs that faults fall on. They mostly sleep, so that two cores carry a dozen."""

import time

from django.core.exceptions import ValidationError

from batchmeta import File, Retry, Skip, batch_job, job, partition
from batchmeta.exceptions import JobTimeout
from batchmeta.partitioners import key_ranges
from batchmeta.readers import CsvReader
from batchmeta.writers import CsvWriter, ModelWriter
from tests.chaos import hooks, points, schedules
from tests.chaos.children import fanned_in_turns, fanned_out  # noqa: F401
from tests.chaos.endings import swept, told  # noqa: F401
from tests.chaos.limits import rated, slotted  # noqa: F401
from tests.chaos.models import Row, Source
from tests.chaos.points import reach
from tests.chaos.waits import approved  # noqa: F401

CHUNK = 20
PAUSE = 0.25
PARTITIONS = 3
CHUNKED = {"chunk_size": CHUNK, "throttle": PAUSE}
# Short enough that a slow attempt also times out by itself, on any line.
TIMED = {"timeout": 2, "retry": Retry(JobTimeout, attempts=1000, backoff=0)}

# Here, since every kind of worker process imports this module.
hooks.install()
schedules.define()


@batch_job
def chunked_import(run, tag: str, file: File):
    conclude(run, tag, import_rows(run, tag, file, _inside_chunk))


def import_rows(run, tag, file, last_writer):
    def process(item):
        return None if item["wanted"] == "no" else {"tag": tag, "number": item["number"]}

    return run.chunks(
        "load",
        reader=CsvReader(file),
        processor=process,
        writer=[ModelWriter(Row), last_writer],
        skip=Skip(ValidationError, limit=None),
        **CHUNKED,
    )


@batch_job
def sized_import(run, tag: str, file: File):
    conclude(run, tag, _import_slowly(run, tag, file, 0.012))


@batch_job
def atomic_import(run, tag: str, file: File):
    conclude(run, tag, _import_slowly(run, tag, file, 0.004, atomic=True))


def _import_slowly(run, tag, file, seconds, **options):
    """With no `chunk_size`, and with neither a throttle nor a writer that would limit it."""

    def process(item):
        time.sleep(seconds)
        if item["number"].endswith("0"):
            reach(points.IN_CHUNK)
        return None if item["wanted"] == "no" else {"tag": tag, "number": item["number"]}

    return run.chunks(
        "load",
        reader=CsvReader(file),
        processor=process,
        writer=ModelWriter(Row),
        skip=Skip(ValidationError, limit=None),
        **options,
    )


@batch_job
def export(run, tag: str, directory: str):
    writers = [CsvWriter(f"{directory}/{tag}.csv"), _inside_chunk]
    load = run.chunks("load", reader=_sources(), writer=writers, **CHUNKED)
    conclude(run, tag, load)


@partition
def share(run, tag: str, directory: str, first: int, last: int):
    def copy(items):
        Row.objects.bulk_create(Row(tag=tag, number=item["id"]) for item in items)

    writers = [copy, CsvWriter(f"{directory}/{tag}.{first}.csv"), _inside_chunk]
    run.chunks("copy", reader=_sources().filter(pk__range=(first, last)), writer=writers, **CHUNKED)
    reach(points.AT_END)


timed_import = batch_job(name="timed_import", **TIMED)(chunked_import.function)
timed_share = partition(name="timed_share", **TIMED)(share.function)


@batch_job
def partitioned(run, tag: str, directory: str):
    _in_shares(run, share, tag, directory)


@batch_job(**TIMED)
def timed_partitioned(run, tag: str, directory: str):
    _in_shares(run, timed_share, tag, directory)


def _in_shares(run, body, tag, directory):
    def split():
        ranges = key_ranges(Source.objects.all(), PARTITIONS)()
        return [{"tag": tag, "directory": directory, **keys} for keys in ranges]

    conclude(run, tag, run.partitions("load", body, split, max_parallel=PARTITIONS - 1))


@job(atomic=True)
def atomic(tag: str):
    Row.objects.create(tag=tag, number=1)
    reach(points.IN_ATOMIC)
    time.sleep(PAUSE)
    Row.objects.create(tag=tag, number=2)
    reach(points.AT_END)


@job(atomic=True, concurrency_key="{key}")
def keyed(tag: str, key: str):
    """Takes the next number with no lock but its key. Two at once would take the same."""
    number = Row.objects.filter(tag=key).count()
    reach(points.IN_ATOMIC)
    time.sleep(PAUSE)
    Row.objects.bulk_create([Row(tag=key, number=number), Row(tag=tag, number=1)])


@job
def plain(tag: str):
    time.sleep(PAUSE)
    Row.objects.create(tag=tag, number=1)


def _sources():
    return Source.objects.order_by("pk").values("id", "text")


def _inside_chunk(items):
    reach(points.IN_CHUNK)


def conclude(run, tag, load):
    reach(points.BETWEEN_STEPS)
    run.step("total", lambda step: Row.objects.create(tag=tag, number=-load.write_count))
    reach(points.AT_END)
