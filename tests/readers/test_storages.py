"""Files in S3, through django-storages and a server on loopback."""

import gzip
import tracemalloc

import pytest

from batchmeta.readers import CsvReader
from batchmeta.utils import any_storage
from tests.readers.driving import position_after, read_all
from tests.support.s3 import server, upload  # noqa: F401

pytestmark = pytest.mark.once


def test_one_row_does_not_take_the_size_of_the_file_in_memory(upload, monkeypatch):
    monkeypatch.setattr(any_storage, "MAX_DOWNLOAD_IN_MEMORY", 100_000)
    read_all(CsvReader(upload("small.csv", b"a,b\n1,2\n")))
    reader = CsvReader(upload("large.csv", b"a,b\n" + b"1,2\n" * 10_000_000))
    tracemalloc.start()
    try:
        assert next(reader.read(None)) == {"a": "1", "b": "2"}
        assert tracemalloc.get_traced_memory()[0] < 4_000_000
    finally:
        tracemalloc.stop()
        reader.close()


@pytest.mark.parametrize("headers", [{}, {"ContentEncoding": "gzip"}])
def test_a_gz_reads_whether_or_not_the_storage_decompresses_it(upload, headers):
    file = upload("in.csv.gz", gzip.compress(b"a,b\n1,2\n3,4\n"), **headers)
    assert read_all(CsvReader(file), position_after(CsvReader(file), 1)) == [{"a": "3", "b": "4"}]
