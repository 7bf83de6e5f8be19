import gzip
import json
from datetime import datetime
from decimal import Decimal
from functools import partial
from pathlib import Path

import pytest

from batchmeta.exceptions import OutputError
from batchmeta.readers import CsvReader
from batchmeta.writers import CsvWriter, JsonLinesWriter
from batchmeta.writers.base import FileWriter

pytestmark = pytest.mark.once

CHUNKS = [[{"n": 1, "text": "é\n"}], [{"text": "b", "n": 2}, {"n": 3}], [{"n": 4, "text": ""}]]
WRITERS = {
    "csv": CsvWriter,
    "utf-16": partial(CsvWriter, encoding="utf-16", columns=["text", "n"]),
    "jsonl": JsonLinesWriter,
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new [1]" / "out.txt"


@pytest.fixture(params=WRITERS)
def kind(request):
    return WRITERS[request.param]


@pytest.fixture
def start(kind, path):
    writers = []

    def start(execution, position=None, chunks=(), instance="step"):
        writers.append(writer := kind(path))
        writer.open(json.loads(json.dumps(position)), instance=instance, execution=execution)
        for chunk in chunks:
            writer(chunk)
        return writer

    yield start
    for writer in writers:
        writer.close(completed=False)


@pytest.fixture
def clean(kind, tmp_path):
    return written(kind(tmp_path / "clean"), [item for chunk in CHUNKS for item in chunk])


def finish(writer):
    writer.publish()
    writer.close(completed=True)
    return writer.path.read_bytes()


def written(writer, items):
    writer.open(None, instance="step", execution=1)
    writer(items)
    return finish(writer)


@pytest.mark.parametrize("committed", range(4))
def test_a_restart_keeps_exactly_what_was_committed(start, path, clean, committed):
    first = start(1, None, CHUNKS[:committed])
    assert isinstance(first, FileWriter)
    position = first.position()
    first([{"n": "never committed"}])
    first.position()
    start(2, position, CHUNKS[committed:]).position()
    assert not path.exists()
    assert finish(start(3, position, CHUNKS[committed:])) == clean
    assert list(path.parent.iterdir()) == [path]


def test_a_crash_between_publishing_and_the_commit(start, clean):
    first = start(1, None, CHUNKS)
    position = first.position()
    first.publish()
    assert finish(start(2, position)) == clean


@pytest.mark.parametrize("successor_finished", [False, True])
def test_a_stale_owner_can_neither_write_nor_publish(start, path, clean, successor_finished):
    stale = start(9, None, CHUNKS[:1])
    successor = start(10, stale.position(), CHUNKS[1:])
    successor.publish()
    if successor_finished:
        successor.close(completed=True)
    stale([{"n": "stale"}])
    with pytest.raises(OutputError):
        stale.publish()
    stale.close(completed=False)
    assert path.read_bytes() == clean


def test_an_owner_frozen_just_before_its_rename_publishes_nothing(start, path, clean, monkeypatch):
    stale = start(1, None, [[{"n": "stale"}]])

    def freeze(ready, target):
        monkeypatch.undo()
        start(2, None, CHUNKS).publish()
        ready.replace(target)

    monkeypatch.setattr(Path, "replace", freeze)
    with pytest.raises(OutputError):
        stale.publish()
    assert path.read_bytes() == clean


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda part: part.write_bytes(part.read_bytes()[:3]), "has only 3"),
        (lambda part: part.write_bytes(part.read_bytes()[::-1]), "has changed"),
        (lambda part: part.unlink(), "is missing"),
    ],
)
def test_a_damaged_part_refuses_to_resume(start, path, damage, message):
    position = start(1, None, CHUNKS).position()
    damage(*path.parent.iterdir())
    with pytest.raises(OutputError, match=f"Cannot resume .*{message}"):
        start(2, position)


def test_completing_leaves_the_parts_of_another_step(start, clean):
    position = start(1, None, CHUNKS, instance="other").position()
    finish(start(2))
    assert finish(start(3, position, instance="other")) == clean


def test_csv_cells(path):
    item = {"a": "=1+1", "b": -1, "c": None, "d": {"k": "é"}, "=e": Decimal("1.50")}
    text = written(CsvWriter(path), [item]).decode()
    assert text == 'a,b,c,d,\'=e\r\n\'=1+1,-1,,"{""k"": ""é""}",1.50\r\n'
    assert next(CsvReader(path).read(None))["a"] == "=1+1"
    plain = CsvWriter(path, columns=["b", "a"], delimiter=";", escape_formulas=False)
    assert written(plain, [item]) == b"b;a\r\n-1;=1+1\r\n"


def test_no_items_give_a_header_only_if_it_is_known(path):
    assert written(CsvWriter(path), []) == b""
    assert written(CsvWriter(path, columns=["a"]), []) == b"a\r\n"


def test_json_keeps_every_digit(path):
    item = {"at": datetime(2024, 1, 1, 0, 0, 0, 7), "sum": Decimal("1.10"), "tags": {"b", "a"}}
    assert json.loads(written(JsonLinesWriter(path), [item])) == {
        "at": "2024-01-01T00:00:00.000007",
        "sum": "1.10",
        "tags": ["a", "b"],
    }


@pytest.mark.parametrize(
    ("make", "item", "message"),
    [
        (CsvWriter, {"a": 1, "b": 2}, "lacks 'b'. Set columns="),
        (CsvWriter, ["a"], "takes dicts, not list"),
        (partial(CsvWriter, encoding="ascii"), {"a": "é"}, "'é' .* Set encoding="),
        (JsonLinesWriter, {"a": object()}, "as JSON"),
        (JsonLinesWriter, {"a": float("nan")}, "as JSON"),
    ],
)
def test_a_chunk_that_cannot_be_written_leaves_nothing(path, make, item, message):
    writer = make(path)
    writer.open(None, instance="step", execution=1)
    with pytest.raises(OutputError, match=message):
        writer([{"a": 1}, item])
    assert finish(writer) == b""


def test_a_path_that_cannot_be_written(tmp_path):
    with pytest.raises(OutputError, match="it is a directory"):
        written(CsvWriter(tmp_path), [])


def test_a_published_file_that_is_edited_before_the_commit_is_published_again(start, path, clean):
    first = start(1, None, CHUNKS)
    position = first.position()
    first.publish()
    path.write_bytes(b"edited")
    assert finish(start(2, position)) == clean


def test_a_later_part_serves_a_checkpoint_that_the_database_went_back_to(start, clean):
    position = start(1, None, CHUNKS[:1]).position()
    second = start(2, position, CHUNKS[1:])
    second.position()
    second.committed()
    assert finish(start(3, position, CHUNKS[1:])) == clean


def test_a_position_of_the_first_release_finishes_as_gzip(tmp_path):
    first, second = (CsvWriter(tmp_path / "out.csv.gz") for _ in range(2))
    first.open(None, instance="step", execution=1)
    first([{"n": 1}])
    position = {k: v for k, v in first.position().items() if k not in ("path", "format")}
    first.close(completed=False)
    assert next(tmp_path.iterdir()).read_bytes() == b"n\r\n1\r\n"
    second.open(position, instance="step", execution=2)
    second([{"n": 2}])
    assert gzip.decompress(finish(second)) == b"n\r\n1\r\n2\r\n"


def test_the_encoding_can_be_corrected_while_all_is_ascii(path):
    first, second = CsvWriter(path, encoding="ascii"), CsvWriter(path)
    first.open(None, instance="step", execution=1)
    first([{"a": "e"}])
    second.open(first.position(), instance="step", execution=2)
    first.close(completed=False)
    second([{"a": "é"}])
    assert finish(second).decode() == "a\r\ne\r\né\r\n"
