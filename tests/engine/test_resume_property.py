"""Whatever happens to a source or an output, each item is written once or the step is refused."""

import gzip
import json
import random
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

import pyarrow.parquet
import pytest
from django.db import transaction
from django.utils import timezone
from openpyxl import Workbook

from batchmeta import batch_job, testing
from batchmeta.exceptions import InputChanged, OutputError
from batchmeta.readers import (
    CsvReader,
    IterableReader,
    JsonLinesReader,
    MultiFileReader,
    PagedReader,
    ParquetReader,
    XlsxReader,
)
from batchmeta.writers import CsvWriter, JsonLinesWriter
from tests.engine.jobs import write, written
from tests.testapp.models import Row, Strict

pytestmark = [pytest.mark.once, pytest.mark.django_db]


class Shuffled(frozenset):
    """Iterates in another order each time, as a set of text does in another process."""

    orders = random.Random(0)

    def __iter__(self):
        return iter(self.orders.sample(list(super().__iter__()), len(self)))


@dataclass(frozen=True)
class Parcel:
    number: int


class Opaque:
    def __init__(self, number):
        self.number = number


def stored(numbers):
    Strict.objects.all().delete()
    Strict.objects.bulk_create(Strict(pk=n, number=n, amount=i) for i, n in enumerate(numbers))
    return Strict.objects.order_by("amount")


def save(path, numbers, padding=0):
    """Write the file in place. The padding does not compress."""
    rows = [{"number": n, "pad": random.Random(n).randbytes(padding).hex()} for n in numbers]
    if path.suffix == ".xlsx":
        workbook = Workbook()
        for row in [["number", "pad"], *(list(row.values()) for row in rows)]:
            workbook.active.append(row)
        workbook.save(path)
        return path
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
        return path
    if path.suffix == ".jsonl":
        data = "".join(f"{json.dumps(row)}\n" for row in rows).encode()
    else:
        data = "".join(["number,pad\n", *(f"{r['number']},{r['pad']}\n" for r in rows)]).encode()
    path.write_bytes(gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)
    return path


def pages(numbers):
    page = [{"id": n, "number": n, "at": timezone.now()} for n in numbers]
    return PagedReader(lambda cursor: (page, None))


FILES = {
    "in.csv": CsvReader,
    "in.csv.gz": CsvReader,
    "in.jsonl": JsonLinesReader,
    "in.xlsx": XlsxReader,
    "in.parquet": ParquetReader,
    "one_of_two.csv": lambda path: MultiFileReader([save(path.with_name("0.csv"), []), path]),
}
IN_MEMORY = {
    "numbers": list,
    "text": lambda numbers: map(str, numbers),
    "uuids": lambda numbers: [UUID(int=n) for n in numbers],
    "set": lambda numbers: Shuffled(map(str, numbers)),
    "set of dataclasses": lambda numbers: Shuffled(map(Parcel, numbers)),
    "tuples": lambda numbers: ((n, UUID(int=n)) for n in numbers),
    "counted text": lambda numbers: [{"line": i, "number": str(n)} for i, n in enumerate(numbers)],
    "dicts": lambda numbers: ({"id": n, "number": n, "at": timezone.now()} for n in numbers),
    "objects": lambda numbers: map(Opaque, numbers),
    "unsaved instances": lambda numbers: [Row(number=n, tag=str(n)) for n in numbers],
    "list(queryset)": lambda numbers: list(stored(numbers)),
    "iterator()": lambda numbers: stored(numbers).iterator(),
    "values()": lambda numbers: stored(numbers).values("amount", "id", "number").iterator(),
    "key=": lambda numbers: IterableReader(map(Opaque, numbers), key=lambda each: each.number),
    "pages": pages,
}
CHANGES = {
    "committed items gone": lambda numbers, done: numbers[done:],
    "grown at the start": lambda numbers, done: [100, *numbers],
    "reversed": lambda numbers, done: numbers[::-1],
    "cut short": lambda numbers, done: numbers[: done - 1],
}


def number_of(item):
    match item:
        case {"number": number} | (number, *_):
            return int(number)
    return int(getattr(item, "number", item))


def job_of(reader, **options):
    @batch_job
    def load(run):
        run.chunks("load", reader=reader, **{"processor": number_of, "writer": write, **options})

    return load


def crash(job, chunk):
    with testing.crash_after(chunk):
        testing.run(job)


@pytest.mark.parametrize("source", [*IN_MEMORY, *FILES])
def test_a_source_that_changes_between_executions(source, tmp_path, request):
    dice = random.Random(source)

    def job(numbers):
        build = IN_MEMORY.get(source) or (lambda _: FILES[source](save(tmp_path / source, numbers)))
        if isinstance(reader := build(numbers), Generator):
            request.addfinalizer(reader.close)  # It may hold a cursor.
        return job_of(reader, chunk_size=dice.randint(1, 4))

    before = dice.sample(range(101, 900), dice.randint(19, 25))
    for _ in range(dice.randint(1, 2)):
        crash(job(before), dice.randint(1, 2))
    committed = written()
    for change in dice.sample(list(CHANGES), len(CHANGES)):
        after = CHANGES[change](before, len(committed))
        # What a change leads to is undone, so that the next starts from the same checkpoint.
        with transaction.atomic():
            try:
                testing.run(job(after))
            except InputChanged:
                assert written() == committed, change
            else:
                assert sorted(written()) == sorted({*after, *committed}), change
            transaction.set_rollback(True)
    grown = [*before, 998, 999]
    testing.run(job(grown))
    assert sorted(written()) == sorted(grown)


@pytest.mark.parametrize("how", ["overwritten", "truncated", "appended to", "renamed onto"])
@pytest.mark.parametrize("name", FILES)
def test_a_file_that_changes_during_a_run(name, how, tmp_path):
    dice, path, padding = random.Random(f"{name} {how}"), tmp_path / name, 1000
    old, new = [*range(1000, 1300)], [*range(2000, 2300)]
    left = dice.randint(1, 2)

    def change():
        nonlocal left
        if (left := left - 1) != 0:
            return
        if how == "overwritten":
            save(path, new, padding)
        elif how == "truncated":
            save(path, old[:250], padding)
        elif how == "appended to":
            save(path, old + new[:5], padding)
        else:
            save(tmp_path / f"new.{name}", new, padding).replace(path)

    job = job_of(FILES[name](save(path, old, padding)), chunk_size=50, throttle=change)
    try:
        testing.run(job)
    except InputChanged:
        assert how in ("overwritten", "truncated")
        assert written() == old[: len(written())]
    else:
        assert written() in (old, old + new[:5])


OUTPUT_CHANGES = {
    "delimiter": ({"delimiter": ";"}, "delimiter has changed from ',' to ';'"),
    "encoding": ({"encoding": "cp1252"}, "encoding has changed"),
    "escaping": ({"escape_formulas": False}, "escape_formulas has changed"),
    "columns": ({"columns": ["text", "number"]}, "header has changed"),
    "path": (lambda a, b: [CsvWriter(a.path.with_name("c.csv")), b], "were written for .*a.csv"),
    "order": (lambda a, b: [b, a], "paths and their order"),
    "kind": (lambda a, b: [JsonLinesWriter(a.path), b], "kind has changed from 'CSV'"),
    "fewer": (lambda a, b: [a], "is of 2 output files"),
    "no files": (lambda a, b: [len], "now has 0"),
    "one path twice": (lambda a, b: [a, CsvWriter(a.path)], "Two writers"),
}


@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_writers_that_change_between_executions(suffix, tmp_path):
    dice = random.Random(suffix)
    items = [{"number": n, "text": "=é"} for n in range(20)]

    def export(directory, change=None):
        options = change if isinstance(change, dict) else {}
        a = CsvWriter(tmp_path / directory / f"a.csv{suffix}", **options)
        b = JsonLinesWriter(tmp_path / directory / f"b.jsonl{suffix}")
        writers = change(a, b) if callable(change) else [a, b]
        return job_of(items, processor=None, writer=writers, chunk_size=dice.randint(1, 4))

    def files(directory):
        return {path.name: path.read_bytes() for path in (tmp_path / directory).iterdir()}

    testing.run(export("clean"))
    for _ in range(2):
        crash(export("out"), dice.randint(1, 2))
    for changed, refusal in OUTPUT_CHANGES.values():
        with pytest.raises(OutputError, match=refusal):
            testing.run(export("out", changed))
    testing.run(export("out"))
    assert files("out") == files("clean")
    assert (gzip.decompress if suffix else bytes)(files("out")[f"a.csv{suffix}"])[:6] == b"number"
    assert list(JsonLinesReader(tmp_path / "out" / f"b.jsonl{suffix}").read(None)) == items


@pytest.mark.parametrize(
    "damage",
    [Path.unlink, lambda part: part.write_bytes(b""), lambda part: part.write_bytes(b"x" * 99)],
)
def test_a_part_that_changes_during_a_run_is_not_published(damage, tmp_path):
    def spoil():
        for part in tmp_path.glob("*.part"):
            damage(part)

    writer = CsvWriter(tmp_path / "a.csv")
    with pytest.raises(OutputError, match="Cannot finish"):
        testing.run(
            job_of([{"n": 1}] * 5, processor=None, writer=writer, chunk_size=3, throttle=spoil)
        )
    assert not writer.path.exists()
