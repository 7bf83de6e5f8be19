"""A small file that stands for very much data is read in little memory, or is refused."""

import json
import os
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from batchmeta.exceptions import InputError
from batchmeta.readers import GroupedReader, ParquetReader
from batchmeta.tables.parquet import memory
from batchmeta.tables.parquet.pages import Page
from tests.readers.driving import read_all
from tests.support.memory import measured
from tests.support.processes import ROOT

pytestmark = pytest.mark.once

LONG = "x" * 500_000


def repeated(value, count):
    return pa.DictionaryArray.from_arrays(pa.array([0] * count), [value])


def small_then_huge():
    return pa.chunked_array([pa.repeat("s", 50_000), *[pa.repeat(LONG, 10)] * 30])


def saved(path, column, **options):
    defaults = {"compression": "zstd", "store_schema": False, "write_statistics": False}
    pq.write_table(pa.table({"a": column}), path, **defaults | options)
    return path


@measured
@pytest.mark.slow
def test_parquet_files_under_512_megabytes(tmp_path):
    plain = {"use_dictionary": False}
    many = pa.nulls(10_000_000, pa.int8())
    files = [
        saved(tmp_path / "dictionary.parquet", repeated(LONG, 600)),
        saved(tmp_path / "plain.parquet", small_then_huge(), write_batch_size=1, **plain),
        saved(
            tmp_path / "prefixes.parquet",
            small_then_huge(),
            column_encoding="DELTA_BYTE_ARRAY",
            **plain,
        ),
        saved(tmp_path / "list.parquet", pa.ListArray.from_arrays([0, len(many)], many)),
        saved(tmp_path / "texts.parquet", pa.ListArray.from_arrays([0, 600], repeated(LONG, 600))),
        saved(tmp_path / "page.parquet", pa.repeat(LONG, 150), data_page_size=1 << 30, **plain),
    ]
    command = [sys.executable, "-m", "tests.readers.peak_memory", *files]
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}
    results = json.loads(subprocess.check_output(command, cwd=ROOT, env=environment))
    outcomes, peaks = zip(*results.values(), strict=True)
    assert max(peaks) < 512, results
    assert outcomes[:3] == (600, 50_300, 50_300)
    assert all("needs too much memory" in outcome for outcome in outcomes[3:])


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("compression", ["none", "snappy", "gzip", "brotli", "lz4", "zstd"])
def test_the_longest_row_is_found_in_any_layout(tmp_path, monkeypatch, compression, version):
    rows = [[[f"word {n}"] * (n % 3), None][: n % 4] if n % 7 else None for n in range(3000)]
    rows[2500] = [["y" * 400] * 50] * 20
    for encoding in ({}, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}):
        options = {"compression": compression, "data_page_version": version, **encoding}
        path = saved(tmp_path / "in.parquet", rows, data_page_size=2000, **options)
        monkeypatch.setattr(memory, "MAX_ROW_BYTES", 600_000)
        assert [row["a"] for row in read_all(ParquetReader(path))] == rows
        monkeypatch.setattr(memory, "MAX_ROW_BYTES", 500_000)
        with pytest.raises(InputError, match="a row may take"):
            read_all(ParquetReader(path))


def test_a_null_list_of_a_fixed_size_counts_in_full(tmp_path):
    column = pa.nulls(2, pa.list_(pa.int8(), 1_000_000))
    with pytest.raises(InputError, match="a row may take"):
        read_all(ParquetReader(saved(tmp_path / "in.parquet", column, store_schema=True)))


def test_lz4_in_the_frames_of_hadoop():
    packed = pa.compress(b"abc" * 9, "lz4_raw", asbytes=True)
    frame = (27).to_bytes(4) + len(packed).to_bytes(4) + packed
    assert Page(0, 54, 0, {}, None, 0, "LZ4_HADOOP")._unpacked(frame * 2, 54) == b"abc" * 18


def test_a_group_of_large_rows_is_refused():
    rows = ({"id": n, "order": 1, "text": LONG} for n in range(1000))
    with pytest.raises(InputError, match="rows of one order take over"):
        read_all(GroupedReader(rows, by="order", into="lines"))
