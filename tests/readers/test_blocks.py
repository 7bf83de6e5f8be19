"""The engine reads a CSV file in blocks where it can. Nothing but the speed may show it."""

import gzip
from itertools import count
from unittest import mock

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from batchmeta import Skip
from batchmeta.engine.chunk_reader import ChunkReader
from batchmeta.engine.fault_policy import FaultPolicy
from batchmeta.exceptions import InputError, ReadError
from batchmeta.readers import CsvReader
from batchmeta.readers.base import Block
from tests.engine.jobs import Counting

pytestmark = pytest.mark.once

GOOD = [b"1,a", b' 2 , "b,c"', "3,é".encode(), b"'=4,"]
ODD = [b"", b" , ", b"5", b"6,d,e", b'7,"f\ng"', b'8,"h"i', b'9,"j', b"10,\xff", b"11," + b"k" * 70]
LINES = st.lists(st.sampled_from(GOOD * 6 + ODD), min_size=4, max_size=14)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "strip": st.just(False),
        "columns": st.just(["y"]),
        "unescape_formulas": st.just(True),
    },
)


class InTurn(CsvReader):
    """A subclass is never read in blocks."""


def feed_of(reader, position=None):
    session = mock.Mock(**{"repository.transactions.is_outage.return_value": False})
    skip = Skip(ReadError, limit=None)
    return ChunkReader(
        reader, position, 0, FaultPolicy(session, skip, None, skip_count=0, on_retry=print)
    )


def chunks(reader, size):
    feed, seen = feed_of(reader), []
    try:
        while not feed.exhausted:
            entries = [(e.item, e.line, e.source, e.skipped) for e in feed.take(size)]
            seen.append((entries, feed.position))
    except InputError as error:
        seen.append(str(error))
    feed.close()
    return seen


@seed(1)
@settings(max_examples=150, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(LINES, st.sampled_from([b"\n", b"\r\n", b"\r"]), st.integers(2, 5), OPTIONS)
def test_blocks_give_the_same_items_lines_errors_and_positions(
    tmp_path, lines, ending, size, options
):
    path = tmp_path / "in.csv"
    path.write_bytes(ending.join([b"x,y", *lines]))
    options = options | {"delimiter": ",", "header_line": 1, "max_record_size": 64}
    assert chunks(CsvReader(path, **options), size) == chunks(InTurn(path, **options), size)


def test_a_block_ends_where_a_restart_begins(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("x,y\n" + "".join(f"{n},é\n" for n in range(300)))
    reader = CsvReader(path)
    next(reader.read(None))
    assert [row["x"] for row in reader.read_block(200).items] == [str(n) for n in range(1, 201)]
    rest = [row["x"] for row in CsvReader(path).read(reader.position())]
    reader.close()
    assert rest == [str(n) for n in range(201, 300)]


def test_a_subclass_sees_every_record(tmp_path):
    class Numbered(CsvReader):
        def records(self, position):
            for number, (row, after) in zip(count(), super().records(position)):
                yield row | {"number": number}, after

    path = tmp_path / "in.csv"
    path.write_text("x,y\n" + "1,a\n" * 5)
    assert [entry.item["number"] for entry in feed_of(Numbered(path)).take(9)] == [*range(5)]


def test_an_archive_that_ends_inside_a_block_is_named(tmp_path):
    path = tmp_path / "in.csv.gz"
    path.write_bytes(gzip.compress(b"x,y\n" + b"1,a\n" * 9000)[:-9])
    with pytest.raises(InputError, match="cannot decompress"):
        feed_of(CsvReader(path)).take(10_000)


def test_any_reader_may_offer_blocks():
    class Numbers(Counting):
        def read_block(self, count):
            start, self.at = self.at, min(self.at + count, self.stop)
            blocks.append(count)
            return Block([*range(start, self.at)], size=0)

    blocks = []
    feed = feed_of(Numbers(9))
    assert [(entry.item, entry.line) for entry in feed.take(5)] == [(n, n + 1) for n in range(5)]
    assert (blocks, feed.position) == ([4], 5)
