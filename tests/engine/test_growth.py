"""What must not grow with the input or with history."""

import gzip
import sys

import pytest

from batchmeta import RetryLater, batch_job, testing
from batchmeta.engine import history
from batchmeta.engine.chunks import memory
from batchmeta.exceptions import InputError
from batchmeta.readers import CsvReader, JsonLinesReader, MultiFileReader, lines
from batchmeta.writers import JsonLinesWriter
from tests.engine.jobs import Boom, boom, nothing, one_step
from tests.readers.driving import read_all

pytestmark = [pytest.mark.once, pytest.mark.django_db]

WIDE = ",".join(f"c{n}" for n in range(500))
LARGE_RECORDS = {
    "long cells": (CsvReader, "a,b\n", f"1,{'x' * 20_000}\n"),
    "many cells": (CsvReader, f"{WIDE}\n", ",".join("1" * 500) + "\n"),
    "several files": (lambda path: MultiFileReader([path]), "a,b\n", f"1,{'x' * 20_000}\n"),
    "long keys": (JsonLinesReader, "", f'{{"{"x" * 20_000}":1}}\n'),
    "nested": (JsonLinesReader, "", f'{{"a":[{",".join(["[{}]"] * 200)}]}}\n'),
}


@pytest.mark.parametrize("shape", LARGE_RECORDS)
def test_large_items_make_a_chunk_smaller(shape, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "MAX_CHUNK_BYTES", 100_000)
    monkeypatch.setattr(lines, "MAX_PEEKED", 5_000)
    reader, header, record = LARGE_RECORDS[shape]
    path, sizes = tmp_path / "in.gz", []
    path.write_bytes(gzip.compress((header + record * 60).encode()))
    testing.run(
        one_step(reader=reader(path), writer=lambda items: sizes.append(len(items)), chunk_size=60)
    )
    assert sum(sizes) == 60
    assert max(sizes) <= 8


def test_what_items_share_or_nest_in_a_circle_counts_once():
    shared = ["x" * 1_000_000]
    shared.append(shared)
    size = memory.ChunkMemory()
    for n in range(1000):
        size.add({"n": n, "shared": shared})
    assert 1_000_000 < size.bytes < 2_000_000


@pytest.mark.parametrize(("kind", "record"), [(CsvReader, "a,b\n"), (JsonLinesReader, "{}\n")])
def test_endless_blank_lines_are_refused(kind, record, tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_BLANK_LINES", 100)
    path = tmp_path / "in.txt"
    path.write_text(record + (record + "\n") * 500)
    assert len(read_all(kind(path))) >= 500
    path.write_text(record + (record + "\n" * 90) * 500)
    with pytest.raises(InputError, match="too many blank lines"):
        read_all(kind(path))


@pytest.mark.parametrize("commits", [True, False])
def test_a_postponed_export_keeps_one_part(tmp_path, commits):
    def postpone(*arguments):
        raise RetryLater(60)

    def export(**options):
        return one_step(reader=range(99), writer=JsonLinesWriter(tmp_path / "out"), **options)

    testing.run(export(throttle=postpone))
    for _ in range(4):
        job = export(throttle=postpone) if commits else export(processor=postpone)
        assert testing.run(job).status == "STOPPED"
        assert len(list(tmp_path.iterdir())) == 1
    testing.run(export())
    assert (tmp_path / "out").read_text().split() == [str(n) for n in range(99)]


def test_a_new_step_costs_the_same_however_many_came_before():
    def lines_of_history_run(earlier):
        counts = []

        def count(frame, event, argument):
            if frame.f_code.co_filename == history.__file__:
                counts.append(event)
                return count
            return None

        def define(last):
            @batch_job(name=f"after_{earlier}")
            def job(run):
                for n in range(earlier):
                    run.step(f"old {n}", nothing)
                run.step("gate", last)
                run.chunks("first", reader=[1], writer=nothing)
                tracer = sys.gettrace()
                sys.settrace(count)
                try:
                    run.chunks("second", reader=[1], writer=nothing)
                finally:
                    sys.settrace(tracer)

            return job

        with pytest.raises(Boom):
            testing.run(define(boom))
        testing.run(define(nothing))
        return len(counts)

    assert lines_of_history_run(40) == lines_of_history_run(0) > 0
