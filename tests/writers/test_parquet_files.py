import json
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from django.utils import timezone as site_time

from batchmeta import batch_job, testing
from batchmeta.exceptions import OutputError
from batchmeta.readers import ParquetReader
from batchmeta.writers import ModelWriter, ParquetWriter
from batchmeta.writers.files import parquet
from tests.catalog.models import Specimen
from tests.readers.driving import read_all
from tests.writers.test_files import finish, written
from tests.writers.test_round_trip import Colour, Size

pytestmark = pytest.mark.once


@pytest.fixture
def start(tmp_path):
    writers = []

    def start(execution=1, position=None, **options):
        writers.append(writer := ParquetWriter(tmp_path / "out.parquet", **options))
        writer.open(json.loads(json.dumps(position)), instance="step", execution=execution)
        return writer

    yield start
    for writer in writers:
        writer.close(completed=False)


def table_of(writer):
    finish(writer)
    return pq.read_table(writer.path)


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        ([None, 1, Size.SMALL], pa.int64(), None),
        ([Decimal("1.5"), None, Decimal("-100.125")], pa.decimal128(38, 3), None),
        ([Decimal("1" * 30), Decimal("1E-20")], pa.decimal256(50, 20), None),
        ([None, None], pa.null(), None),
        ([b"a", memoryview(b"\xff")], pa.binary(), None),
        ([date(2024, 1, 31)], pa.date32(), None),
        ([time(1, 2)], pa.time64("us"), None),
        ([timedelta(-1, 1)], pa.duration("us"), None),
        ([datetime(2024, 1, 31)], pa.timestamp("us"), None),
        (
            [datetime(2024, 1, 1, tzinfo=zone) for zone in (timezone(timedelta(hours=2)), UTC)],
            pa.timestamp("us", "UTC"),
            None,
        ),
        (
            ["=1", Colour.RED, UUID(int=0), {"a": [1]}],
            pa.string(),
            ["=1", "r", str(UUID(int=0)), '{"a": [1]}'],
        ),
    ],
    ids=lambda each: str(each) if isinstance(each, pa.DataType) else "",
)
def test_a_columns_type_depends_neither_on_chunks_nor_on_restarts(start, values, kind, expected):
    whole = start()
    whole([{"a": value} for value in values])
    table, position = table_of(whole), None
    assert (table.schema.types, table["a"].to_pylist()) == ([kind], expected or values)
    for execution, value in enumerate(values, 1):
        writer = start(execution, position)
        writer([{"a": value}])
        position = writer.position()
        writer([{"a": None}])  # It never commits.
    assert table_of(start(9, position)) == table


@pytest.mark.parametrize(
    "values",
    [
        [1, "1"],
        [1, 1.5],
        [True, 1],
        [date(2024, 1, 1), datetime(2024, 1, 1, 3)],
        [datetime(2024, 1, 1), datetime(2024, 1, 1, tzinfo=UTC)],
        [None, time(1, tzinfo=UTC)],
        [None, Decimal("NaN")],
        [1, 2**63],
        ["a", "\ud800"],
    ],
    ids=ascii,
)
def test_values_with_no_one_type_fail_their_own_chunk(start, values):
    items = [{"a": value} for value in values]
    with pytest.raises(OutputError, match="the column 'a'"):
        start()(items)
    (first := start(2))(items[:1])
    with pytest.raises(OutputError, match="the column 'a'"):
        start(3, first.position())(items[1:])


def test_declared_types_lose_nothing(start):
    types = {"a": pa.float64(), "b": pa.list_(pa.int8()), "c": pa.int8()}
    writer = start(types=types, columns=list("abcd"), json_columns=["d"])
    writer([{"a": 1, "b": [1], "d": "x"}, {"a": 1.5, "d": 1}])
    for lossy in (1.5, 300):
        with pytest.raises(OutputError, match="the column 'c'"):
            writer([{"c": lossy}])
    table = table_of(writer)
    assert table.schema.types == [*types.values(), pa.string()]
    assert table.to_pydict() == {
        "a": [1, 1.5],
        "b": [[1], None],
        "c": [None] * 2,
        "d": ['"x"', "1"],
    }


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        (1e300, pa.float32()),
        ([{"x": 1, "y": 2}], pa.list_(pa.struct([("x", pa.int8())]))),
        (datetime(2024, 1, 1), pa.timestamp("us", "Europe/Berlin")),
    ],
)
def test_a_loss_that_pyarrow_allows_is_refused(start, value, kind):
    with pytest.raises(OutputError, match="the column 'a'"):
        start(types={"a": kind})([{"a": value}])


def test_bad_options_and_items_are_named(start):
    with pytest.raises(TypeError, match="types= takes pyarrow types"):
        start(types={"a": int})
    with pytest.raises(OutputError, match="types= names 'b'"):
        start(types={"b": pa.int8()})([{"a": 1}])
    with pytest.raises(OutputError, match="ParquetWriter takes dicts, not tuple"):
        start(2)([(1,)])
    (first := start(3))([{"a": 1}])
    with pytest.raises(OutputError, match="its types has changed"):
        start(4, first.position(), types={"a": pa.int8()})


def test_a_part_that_was_changed_is_not_published(start):
    (writer := start())([{"a": 1}])
    writer.position()
    [part] = writer.path.parent.iterdir()
    part.write_bytes(part.read_bytes()[::-1])
    with pytest.raises(OutputError, match="has changed since"):
        writer.publish()


@pytest.mark.parametrize("columns", [None, ["a"]])
def test_no_items_give_a_file_with_no_rows(tmp_path, columns):
    written(ParquetWriter(path := tmp_path / "out", columns=columns), [])
    assert pq.read_schema(path).names == (columns or [])
    assert read_all(ParquetReader(path)) == []


@pytest.mark.django_db
def test_a_table_comes_back_through_two_crashes(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "GROUP_ROWS", 4)
    values = {"text": " é", "amount": Decimal("1.5"), "moment": site_time.now(), "blob": b"\xff"}
    values |= {"ratio": 0.1, "flag": True, "day": date(2024, 2, 29), "time": time(1), "note": None}
    Specimen.objects.bulk_create(
        Specimen(key=key, data=["42", 42, {"a": 1}][key % 3], **values) for key in range(10)
    )
    table = Specimen.objects.order_by("key").values("key", "data", "span", "token", *values)
    before, path = list(table.all()), tmp_path / "out.parquet"

    @batch_job
    def out_and_in(run):
        writer = ParquetWriter(path, json_columns=["data"])
        run.chunks("out", reader=table, writer=writer, chunk_size=3)
        run.step("clear", lambda step: Specimen.objects.all().delete())
        run.chunks("in", reader=ParquetReader(path), writer=ModelWriter(Specimen), chunk_size=3)

    for chunk in (2, 3):
        with testing.crash_after(chunk):
            testing.run(out_and_in)
    assert Specimen.objects.count() == 3
    testing.run(out_and_in)
    assert list(table.all()) == before
    assert (pq.read_metadata(path).num_row_groups, [*tmp_path.iterdir()]) == (2, [path])
