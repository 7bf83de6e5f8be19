import sys
from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.core.exceptions import ImproperlyConfigured

from batchmeta.exceptions import InputChanged, InputError
from batchmeta.readers import ParquetReader, parquet
from batchmeta.readers.stable_file import StableFile
from tests.readers.driving import position_after, read_all
from tests.readers.test_blocks import chunks, feed_of

pytestmark = pytest.mark.once


@pytest.fixture
def save(tmp_path):
    def save(columns, **options):
        pq.write_table(pa.table(columns), path := tmp_path / "in.parquet", **options)
        return path

    return save


@pytest.mark.parametrize(
    ("kind", "stored", "expected"),
    [
        (pa.uint64(), 2**64 - 1, 2**64 - 1),
        (pa.float32(), 0.1, 0.1),
        (pa.decimal128(20, 8), Decimal("-1E-8"), Decimal("-1E-8")),
        (pa.large_string(), " é ", " é "),
        (pa.dictionary(pa.int8(), pa.string()), "a", "a"),
        (pa.binary(), b"\xff", b"\xff"),
        (pa.date32(), date(1, 1, 1), date(1, 1, 1)),
        (pa.date64(), date(2024, 2, 29), date(2024, 2, 29)),
        (pa.timestamp("ms"), -1, datetime(1969, 12, 31, 23, 59, 59, 999000)),
        (pa.timestamp("ns", "Asia/Tokyo"), 1999, datetime(1970, 1, 1, 0, 0, 0, 1, UTC)),
        (pa.time64("ns"), 1999, time(microsecond=1)),
        (pa.duration("s"), -90, timedelta(seconds=-90)),
        (pa.list_(pa.int8()), [1, None], [1, None]),
        (pa.map_(pa.string(), pa.int8()), [("a", 1)], {"a": 1}),
        (pa.struct({"a": pa.bool_()}), {"a": True}, {"a": True}),
    ],
    ids=str,
)
def test_values_keep_their_types(save, kind, stored, expected):
    rows = read_all(ParquetReader(save({"Unit Price": pa.array([stored, None], kind)})))
    assert repr(rows) == repr([{"unit_price": expected}, {"unit_price": None}])
    assert rows[0]["Unit Price"] == expected


def test_columns_choose_and_rename(save):
    path = save({"A": [1], "b.c": [2], "far": pa.array([10**7], pa.date32())})
    assert read_all(ParquetReader(path, columns={"b.c": "y", "a": "x"})) == [{"x": 1, "y": 2}]
    with pytest.raises(InputError, match="lacks 'd', which columns= names"):
        read_all(ParquetReader(path, columns=["d"]))
    with pytest.raises(InputError, match="column far: Python cannot hold a value"):
        read_all(ParquetReader(path))


@pytest.mark.parametrize(("names", "message"), [(["a", "A"], "also heads"), ([""], "no name")])
def test_each_column_needs_a_name_of_its_own(save, names, message):
    with pytest.raises(InputError, match=message):
        read_all(ParquetReader(save(pa.table([[1]] * len(names), names))))


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: bytes(50) + data[50:]]
)
def test_a_damaged_file_is_named(save, damage):
    path = save({"a": range(100)})
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=r"in\.parquet is not a readable Parquet file"):
        read_all(ParquetReader(path))


@pytest.mark.parametrize("size", [1, 4, 7, 100])
def test_blocks_give_the_same_items_lines_and_positions(save, size):
    class InTurn(ParquetReader):
        pass

    path = save({"n": range(20), "text": ["é", None] * 10}, row_group_size=7)
    assert chunks(ParquetReader(path), size) == chunks(InTurn(path), size)


def test_a_restart_takes_a_corrected_end_in_any_layout_but_no_other_beginning(save):
    position = position_after(ParquetReader(save({"a": [1, 2, 3], "b": list("xyz")})), 2)
    path = save({"b": list("xyZw"), "a": [1, 2, 3, 4]}, row_group_size=1, compression="zstd")
    reader = ParquetReader(path)
    assert read_all(reader, position) == [{"a": 3, "b": "Z"}, {"a": 4, "b": "w"}]
    assert (reader.line, reader.progress()) == (4, 1)
    for other in ({"a": [1, 2, 3], "b": list("xYz")}, {"a": [1], "b": ["x"]}, {"a": [1, 2, 3]}):
        with pytest.raises(InputChanged, match="at or before row 2"):
            read_all(ParquetReader(save(other)), position)


def test_a_read_that_fails_in_a_block_loses_no_row(save, monkeypatch):
    monkeypatch.setattr(parquet, "BUFFER", 1000)
    reader = ParquetReader(save({"n": range(90_000)}, row_group_size=1000))
    next(reader.read(None))
    failing = mock.patch.object(StableFile, "readinto", side_effect=TimeoutError)
    with failing, pytest.raises(TimeoutError):
        list(iter(lambda: reader.read_block(1000), None))
    position = reader.position()
    with closing(reader):
        assert next(reader.read(position)) == {"n": position[0]}


def test_large_rows_end_a_chunk_early(save):
    path = save({"text": [f"{n}" + "x" * 1_000_000 for n in range(60)]})
    with closing(feed_of(ParquetReader(path))) as feed:
        assert feed.take(1000).record_count < 45


def test_without_pyarrow_it_names_the_package(save, monkeypatch):
    path = save({"a": [1]})
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ImproperlyConfigured, match="install the Python package pyarrow"):
        read_all(ParquetReader(path))
