"""The engine reads a CSV file in blocks where it can. Nothing but the speed may show it."""

import gzip
from contextlib import closing
from functools import partial
from itertools import count
from unittest import mock

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from batchmeta import Skip
from batchmeta.engine.chunks.fault_policy import FaultPolicy
from batchmeta.engine.chunks.reader import ChunkReader
from batchmeta.exceptions import InputError, ReadError
from batchmeta.readers import CsvReader, MultiFileReader
from batchmeta.readers.base import Block
from batchmeta.tables.header import Header
from batchmeta.tables.item_columns import ItemColumns
from batchmeta.utils.fast_paths import fast_path_for
from tests.engine.jobs import Counting

pytestmark = pytest.mark.once

GOOD = [b"1,a", b' 2 , "b,c"', "3,é".encode(), b"'=4,", b',"m\r\n\nn"']
ODD = [b"", b" , ", b"5", b"6,d,e", b'7,"f\ng"', b'8,"h"i', b'9,"j', b"10,\xff", b"11," + b"k" * 70]
ODD += [b'"",""', b"12,l,", b"13,l, ", b'14,"' + b"o\n" * 35 + b'"', b"\xc2\xa0,\x0c", b"15,\0"]
LINES = st.lists(st.sampled_from(GOOD * 8 + ODD), min_size=4, max_size=30)
HEADERS = st.sampled_from([b"x,y", b"x,y,", b",y"])
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "strip": st.just(False),
        "columns": st.just(["y"]),
        "unescape_formulas": st.just(False),
    },
)


class InTurn(CsvReader):
    """It overrides how items are read, so it is never read in blocks."""

    def records(self, position):
        return super().records(position)


def feed_of(reader, position=None):
    transactions = mock.Mock(
        **{"is_outage.return_value": False, "is_refused_write.return_value": False}
    )
    session = mock.Mock(**{"repository.transactions": transactions})
    contention, skip = mock.Mock(**{"caused.return_value": False}), Skip(ReadError, limit=None)
    policy = FaultPolicy(session, contention, skip, None, skip_count=0, on_retry=print)
    return ChunkReader(reader, position, 0, policy)


def chunks(reader, size):
    feed, seen = feed_of(reader), []
    try:
        while not feed.exhausted:
            chunk = feed.take(size)
            items = [(type(item), *item.items()) for item in chunk.items]
            seen.append((items, chunk.lines, chunk.sources, chunk.unreadable, feed.position))
            assert reader.position() == feed.position
    except InputError as error:
        seen.append(str(error))
    feed.close()
    return seen


@seed(1)
@settings(max_examples=300, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    HEADERS,
    LINES,
    st.sampled_from([b"\n", b"\r\n", b"\r"]),
    st.sampled_from([1, 2, 3, 5, 50]),
    OPTIONS,
)
def test_blocks_give_the_same_items_lines_errors_and_positions(
    tmp_path, header, lines, ending, size, options
):
    path = tmp_path / "in.csv"
    path.write_bytes(ending.join([header, *lines]))
    options = options | {"delimiter": ",", "header_line": 1, "max_record_size": 64}
    assert chunks(CsvReader(path, **options), size) == chunks(InTurn(path, **options), size)
    in_blocks, in_turn = (
        chunks(MultiFileReader([path, path], partial(kind, **options)), size)
        for kind in (CsvReader, InTurn)
    )
    assert in_blocks == in_turn


def test_a_chunk_is_columns_though_it_opens_the_file_and_has_records_of_several_lines(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("x,y\n" + '1,"a\nb"\n' * 20)
    with closing(feed_of(CsvReader(path))) as feed:
        chunk = feed.take(10)
    assert isinstance(chunk.items, ItemColumns)
    assert (chunk.items.is_text, chunk.lines) == (True, [*range(2, 22, 2)])


def test_buffered_lines_count_as_no_progress(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("x,y\n" + f"1,{'a' * 100}\n" * 4000)
    with closing(feed_of(CsvReader(path))) as feed:
        feed.take(2000)
        assert feed.progress() < 0.7
        assert feed.take(2000).lines[-1] == 4001


def test_an_error_in_buffered_lines_waits_for_its_own_chunk(tmp_path):
    path = tmp_path / "in.csv.gz"
    path.write_bytes(gzip.compress(b"x,y\n" + b"1,a\n" * 9000)[:-9])
    feed = feed_of(CsvReader(path))
    assert feed.take(5000).record_count == 5000
    with pytest.raises(InputError, match=r"after line [5-9]\d{3}: cannot decompress"):
        feed.take(5000)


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
    assert [item["number"] for item in feed_of(Numbered(path)).take(9).items] == [*range(5)]


def test_an_archive_that_ends_inside_a_block_is_named(tmp_path):
    path = tmp_path / "in.csv.gz"
    path.write_bytes(gzip.compress(b"x,y\n" + b"1,a\n" * 9000)[:-9])
    with pytest.raises(InputError, match="cannot decompress"):
        feed_of(CsvReader(path)).take(10_000)


def test_any_reader_may_offer_blocks():
    class Numbers(Counting):
        @fast_path_for("read")
        def read_block(self, count):
            start, self.at = self.at, min(self.at + count, self.stop)
            blocks.append(count)
            return Block([*range(start, self.at)], size=0)

    blocks = []
    feed = feed_of(Numbers(9))
    chunk = feed.take(5)
    assert (chunk.items, chunk.lines) == ([0, 1, 2, 3, 4], [1, 2, 3, 4, 5])
    assert (blocks, feed.position) == ([4], 5)


class Semicolons(CsvReader):
    def __init__(self, file):
        super().__init__(file, delimiter=";")


@pytest.mark.parametrize(
    ("make", "files"), [(Semicolons, 1), (lambda path: MultiFileReader([path] * 3, Semicolons), 3)]
)
def test_a_subclass_and_several_files_are_read_in_blocks(tmp_path, make, files):
    path = tmp_path / "in.csv"
    path.write_text("x;y\n" + "1;a\n" * 500)
    chunk = feed_of(make(path)).take(5000)
    assert isinstance(chunk.items, ItemColumns)
    assert chunk.lines == [*range(2, 502)] * files


class Marking:
    def read(self, position):
        return ({"marked": True} for _ in super().read(position))


class MarkedCsv(Marking, CsvReader):
    pass


class MarkedFiles(Marking, MultiFileReader):
    pass


class Forwarding:
    def __init__(self, path):
        self.reader = CsvReader(path)

    def read(self, position):
        return ({"marked": True} for _ in self.reader.read(position))

    def __getattr__(self, name):
        return getattr(self.reader, name)


def patched(path):
    reader = CsvReader(path)
    records = reader.records
    reader.records = lambda position: (({"marked": True}, end) for _, end in records(position))
    return reader


@pytest.mark.parametrize(
    "make",
    [
        MarkedCsv,
        type("Grandchild", (MarkedCsv,), {}),
        Forwarding,
        patched,
        lambda path: MarkedFiles([path]),
        lambda path: MultiFileReader([path], MarkedCsv),
    ],
)
def test_an_override_of_reading_is_never_passed_over(tmp_path, make):
    path = tmp_path / "in.csv"
    path.write_text("x,y\n" + "1,a\n" * 50)
    assert list(feed_of(make(path)).take(99).items) == [{"marked": True}] * 50


def test_blocks_go_on_after_a_bad_record(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("x,y\n" + "1,a\n" * 5 + "bad\n" + "1,a\n" * 5000)
    with mock.patch.object(Header, "row", autospec=True, side_effect=Header.row) as singly:
        chunk = feed_of(CsvReader(path)).take(9000)
    assert (len(chunk.items), len(chunk.unreadable)) == (5005, 1)
    assert singly.call_count < 20


def test_a_failed_block_does_not_end_one_of_several_files(tmp_path):
    class FailsOnce(CsvReader):
        @fast_path_for("records")
        def read_block(self, count):
            if failures:
                self.close()
                raise failures.pop()
            return super().read_block(count)

    path, failures = tmp_path / "in.csv", [TimeoutError()]
    path.write_text("x,y\n" + "1,a\n" * 5)
    reader = MultiFileReader([path], FailsOnce)
    next(reader.read(None))
    with pytest.raises(TimeoutError):
        reader.read_block(9)
    assert len(list(reader.read(reader.position()))) == 4
