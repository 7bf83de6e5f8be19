"""What every reader of a file promises about positions."""

import gzip
import json
import tracemalloc
from dataclasses import dataclass

import pytest
from openpyxl import Workbook

from batchmeta.exceptions import InputChanged, InputError, ReadError
from batchmeta.files import File
from batchmeta.readers import CsvReader, JsonLinesReader, XlsxReader
from tests.readers.driving import position_after, read_all

pytestmark = pytest.mark.once

BAD = object()


def as_csv(names):
    rows = ("bad,bad,bad" if name is BAD else f'"{name}",x' for name in names)
    return "\ufeffTitle\r\nName,Note\r\n" + "".join(f"{row}\r\n" for row in rows)


def save_jsonl(path, names):
    lines = ("{" if name is BAD else json.dumps({"name": name}) for name in names)
    path.write_bytes(("\ufeff" + "\n".join(lines)).encode())


def save_xlsx(path, names):
    workbook = Workbook()
    for name in ["Name", *names]:
        workbook.active.append(["#N/A" if name is BAD else name, "note"])
    workbook.save(path)


FORMATS = {
    "in.csv": (CsvReader, lambda path, names: path.write_bytes(as_csv(names).encode())),
    "in.csv.gz": (
        CsvReader,
        lambda path, names: path.write_bytes(gzip.compress(as_csv(names).encode())),
    ),
    "in.jsonl": (JsonLinesReader, save_jsonl),
    "in.xlsx": (XlsxReader, save_xlsx),
}


@dataclass
class Source:
    path: object

    def save(self, names):
        FORMATS[self.path.name][1](self.path, names)

    def reader(self):
        return FORMATS[self.path.name][0](self.path)

    def names(self, position):
        return [row["name"] for row in read_all(self.reader(), position)]


@pytest.fixture(params=FORMATS)
def source(request, tmp_path):
    return Source(tmp_path / request.param)


@pytest.mark.parametrize("count", [1, 2, 149, 150])
def test_positions_are_record_boundaries_and_the_header_survives(source, count):
    names = [f"é{n}\nsecond line" for n in range(150)]
    source.save(names)
    assert source.names(position_after(source.reader(), count)) == names[count:]


def test_lines_are_counted_the_same_after_a_restart(source):
    source.save(["a\nb", "c", "d"])
    whole, resumed = source.reader(), source.reader()
    read_all(whole)
    read_all(resumed, position_after(source.reader(), 1))
    assert resumed.line == whole.line >= 3
    assert resumed.position() == whole.position()
    assert resumed.progress() == 1


def test_the_failed_line_can_be_corrected(source):
    source.save(["a", "b", BAD, "d"])
    with pytest.raises(ReadError):
        list(source.reader().read(None))
    position = position_after(source.reader(), 2)
    source.save(["a", "b", "corrected", "d"])
    assert source.names(position) == ["corrected", "d"]


@pytest.mark.parametrize("names", [["a", "B", "c"], ["a"], ["new", "a", "b", "c"], ["a", "bb"]])
def test_a_changed_committed_part_refuses_to_resume(source, names):
    source.save(["a", "b", "c"])
    position = position_after(source.reader(), 2)
    source.save(names)
    with pytest.raises(InputChanged, match="has changed at or before line"):
        source.names(position)


def test_rows_may_be_appended(source):
    source.save(["a"])
    position = position_after(source.reader(), 1)
    source.save(["a", "b"])
    assert source.names(position) == ["b"]


def test_going_on_after_a_bad_record_does_not_reopen(source, monkeypatch):
    source.save(["a", BAD, BAD, "b"])
    opened, original = [], File.open
    monkeypatch.setattr(File, "open", lambda file: opened.append(original(file)) or opened[-1])
    reader = source.reader()
    assert opened == []
    assert [type(each) is ReadError for each in read_all(reader)] == [False, True, True, False]
    assert [stream.closed for stream in opened] == [True]


def test_an_open_reader_can_go_back(source):
    source.save(["a", "b", "c"])
    reader = source.reader()
    items = reader.read(None)
    next(items)
    position = reader.position()
    next(items)
    assert [row["name"] for row in reader.read(position)] == ["b", "c"]


def test_a_committed_last_line_may_not_grow(write):
    position = position_after(CsvReader(write("a,b\n1,2")), 1)
    with pytest.raises(InputChanged):
        read_all(CsvReader(write("a,b\n1,25\n")), position)


def test_an_undecodable_line_stops_the_reader_at_that_line_each_time(write):
    reader = CsvReader(write(b"a,b\n1,2\n\xff,4\n"))
    items = reader.read(None)
    assert next(items) == {"a": "1", "b": "2"}
    position = reader.position()
    with pytest.raises(InputError, match="line 3"):
        next(items)
    assert reader.position() == position
    with pytest.raises(InputError, match="line 3"):
        next(reader.read(position))


def test_memory_does_not_grow_with_the_file(write):
    path = write("a,b\n" + f"1,{'x' * 500}\n" * 10_000)
    tracemalloc.start()
    try:
        assert sum(1 for _ in CsvReader(path).read(None)) == 10_000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 5
    finally:
        tracemalloc.stop()
