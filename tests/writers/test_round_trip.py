"""What a writer exports, its reader and `ModelWriter` import as the same value."""

import csv
import enum
import io
import json
import re
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from itertools import product

import pytest
from django.conf import settings as site
from django.contrib.postgres import fields as postgres
from django.core.exceptions import ValidationError
from django.db import connection, models
from django.db.backends.postgresql.psycopg_any import NumericRange, Range
from django.test.utils import isolate_apps
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from batchmeta import batch_job, testing
from batchmeta.exceptions import OutputError
from batchmeta.readers import CsvReader, JsonLinesReader, QuerySetReader
from batchmeta.results.skips import Skipped, Skips, storable_item
from batchmeta.tables.export_values import to_cell
from batchmeta.tables.spreadsheet import escape_formula
from batchmeta.writers import CsvWriter, JsonLinesWriter, ModelWriter
from tests.catalog.models import Specimen
from tests.readers.driving import read_all
from tests.writers.test_files import written
from tests.writers.validating import validate

NULL = r"\N"
EXAMPLES = settings(max_examples=20, suppress_health_check=list(HealthCheck))


class Size(models.IntegerChoices):
    SMALL = -1


class Colour(enum.Enum):
    RED = "r"


LOOKALIKES = ["", " ", "42", "true", "True", "null", "[1]", '{"a": 1}', '"a"', "=1", "'=1", "a;b"]
TEXT = st.sampled_from(LOOKALIKES) | st.text("a1é😀 ,;|\t\"'=-\r\n\ufeff\u2028\x85\\", max_size=6)
FLOATS = st.floats(allow_nan=False, allow_infinity=False)
JSON = st.recursive(
    TEXT | st.booleans() | st.integers() | FLOATS,
    lambda inner: (
        st.lists(inner | st.none(), max_size=2) | st.dictionaries(TEXT, inner, max_size=2)
    ),
    max_leaves=3,
)
DECIMALS = st.decimals(-(10**20), 10**20, places=8) | st.sampled_from(
    [Decimal("1E+3"), Decimal("1E-8"), Decimal("1.234")]
)
OFFSETS = [UTC, timezone(timedelta(hours=-3.5)), timezone(timedelta(minutes=9, seconds=21))]
MOMENTS = st.datetimes(
    datetime(2, 1, 1),
    datetime(9998, 1, 1),
    timezones=st.sampled_from(OFFSETS) if site.USE_TZ else st.none(),
)
DURATIONS = st.timedeltas(timedelta(days=-40_000), timedelta(days=40_000)) | st.timedeltas(
    timedelta(days=-2), timedelta(days=2)
)
BYTES = st.binary(max_size=8) | st.sampled_from([b"abcd", memoryview(b"\xff")])
FILES = st.sampled_from(["a b.txt", "=dir/é.txt"])


@pytest.fixture(autouse=True)
def _no_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)


def whole(bits, signed=True):
    return st.integers(-(2 ** (bits - 1)) * signed, 2 ** (bits - 1) - 1)


def lists(members):
    return st.lists(members | st.none(), max_size=3)


def ranges(bounds):
    ends = st.lists(bounds, min_size=2, max_size=2).map(sorted)
    return st.just(Range(empty=True)) | st.builds(
        lambda ends, marks, endless: Range(ends[0], None if endless else ends[1], marks),
        ends,
        st.sampled_from(["[)", "()"]),
        st.booleans(),
    )


def optional(kind, *args, **options):
    return kind(*args, null=True, blank=True, **options)


FIELDS = {
    "char": (optional(models.CharField, max_length=20), TEXT),
    "text": (optional(models.TextField), TEXT),
    "slug": (optional(models.SlugField), st.sampled_from(["-a", "1", "a_b"])),
    "email": (optional(models.EmailField), st.just("+a@example.com")),
    "url": (optional(models.URLField), st.just("https://example.com/a,b?c=d")),
    "path": (optional(models.FilePathField), FILES),
    "file": (optional(models.FileField), FILES),
    "small": (optional(models.SmallIntegerField), whole(16)),
    "integer": (optional(models.IntegerField), whole(32)),
    "big": (optional(models.BigIntegerField), whole(64)),
    "positive": (optional(models.PositiveBigIntegerField), whole(64, signed=False)),
    "choice": (optional(models.IntegerField, choices=Size), st.just(Size.SMALL)),
    "float": (optional(models.FloatField), FLOATS),
    "decimal": (optional(models.DecimalField, max_digits=30, decimal_places=8), DECIMALS),
    "boolean": (optional(models.BooleanField), st.booleans()),
    "date": (optional(models.DateField), st.dates()),
    "datetime": (optional(models.DateTimeField), MOMENTS),
    "time": (optional(models.TimeField), st.times()),
    "duration": (optional(models.DurationField), DURATIONS),
    "uuid": (optional(models.UUIDField), st.uuids()),
    "address": (optional(models.GenericIPAddressField), st.sampled_from(["10.0.0.1", "::1"])),
    "binary": (optional(models.BinaryField), BYTES),
    "json": (optional(models.JSONField), JSON),
    "texts": (optional(postgres.ArrayField, optional(models.TextField)), lists(TEXT)),
    "moments": (optional(postgres.ArrayField, optional(models.DateTimeField)), lists(MOMENTS)),
    "spans": (optional(postgres.ArrayField, optional(models.DurationField)), lists(DURATIONS)),
    "blobs": (optional(postgres.ArrayField, optional(models.BinaryField)), lists(BYTES)),
    "documents": (optional(postgres.ArrayField, optional(models.JSONField)), lists(JSON)),
    "grid": (
        optional(postgres.ArrayField, postgres.ArrayField(models.FloatField())),
        st.lists(st.lists(FLOATS, min_size=2, max_size=2), max_size=2),
    ),
    "hstore": (optional(postgres.HStoreField), st.dictionaries(TEXT, TEXT | st.none(), max_size=2)),
    "integers": (optional(postgres.IntegerRangeField), ranges(whole(16))),
    "decimals": (optional(postgres.DecimalRangeField), ranges(DECIMALS)),
    "dates": (optional(postgres.DateRangeField), ranges(st.dates())),
    "period": (optional(postgres.DateTimeRangeField), ranges(MOMENTS)),
}

with isolate_apps("tests.catalog"):
    attributes = {name: field for name, (field, _) in FIELDS.items()}
    Everything = type(
        "Everything", (models.Model,), attributes | {"__module__": Specimen.__module__}
    )


def by_csv(path, items):
    is_json = {"json"} & items[0].keys()
    written(CsvWriter(path, null_value=NULL, json_columns=is_json), items)
    rows = read_all(CsvReader(path, strip=False))
    return rows, {"null_values": [NULL]}


def by_json_lines(path, items):
    written(JsonLinesWriter(path), items)
    return read_all(JsonLinesReader(path)), {}


def by_skips(path, items, source="in.jsonl"):
    stored = json.loads(json.dumps(list(map(storable_item, items))))
    skips = [Skipped(phase="write", line=1, item=each, error="E", source=source) for each in stored]
    Skips(len(skips), skips.__iter__).write_csv(path)
    return read_all(CsvReader(path, strip=False)), {}


def comparable(value):
    """Keep True apart from 1, and bytes alike whatever holds them."""
    if isinstance(value, list):
        return list(map(comparable, value))
    if isinstance(value, dict):
        return {key: comparable(each) for key, each in value.items()}
    if isinstance(value, memoryview):
        return comparable(bytes(value))
    return value, isinstance(value, bool)


def imported(rows, options):
    results = validate(ModelWriter(Everything, **options), rows)
    assert not [each for each in results if isinstance(each, Exception)]
    return [comparable(each.values) for each in results]


@pytest.mark.once
@pytest.mark.django_db
@pytest.mark.parametrize("name", FIELDS)
@EXAMPLES
@given(data=st.data())
def test_every_field_comes_back_the_same(tmp_path, name, data):
    values = data.draw(st.lists(FIELDS[name][1] | st.none(), min_size=1, max_size=4))
    beside = data.draw(st.sampled_from([{}, {"integer": None}, {"integer": 1}]))
    items = [beside | {name: value} for value in values]
    for export in (by_csv, by_json_lines, by_skips):
        assert imported(*export(tmp_path / "out", items)) == comparable(items), export


@pytest.mark.once
def test_a_header_over_rows_with_one_value_is_not_taken_for_a_title(tmp_path):
    items = [{"x": "", "y": "a,b"}, {"x": "", "y": "c,d"}]
    written(CsvWriter(path := tmp_path / "out", delimiter=";"), items)
    assert read_all(CsvReader(path)) == items


@pytest.mark.once
@settings(EXAMPLES, max_examples=150)
@given(st.integers(1, 3), st.sampled_from(",;\t|"), st.data())
def test_no_row_of_text_is_lost_or_split(tmp_path, width, delimiter, data):
    cells = st.sampled_from(["", " ", "\n", "a;b", "a,b", "a|b", "a\tb"]) | TEXT
    rows = st.fixed_dictionaries(dict.fromkeys("xyz"[:width], cells))
    items = data.draw(st.lists(rows, min_size=1, max_size=4))
    written(CsvWriter(path := tmp_path / "out", delimiter=delimiter), items)
    assert read_all(CsvReader(path, strip=False)) == items
    assert len(read_all(CsvReader(path))) == len(items)


@pytest.mark.once
@pytest.mark.parametrize("in_blocks", [False, True])
def test_text_like_a_formula_comes_back_by_default(tmp_path, db, in_blocks):
    texts = ["+44 20", "-5 kg", "@name", "=1", "'=1", "''-a", "'tis", "'", "'+44", "+44 ", "-"]
    texts += map("".join, product("' \t=1", repeat=4))
    items = [{"@id": str(number), "+/-": text} for number, text in enumerate(texts)]
    lines = written(CsvWriter(path := tmp_path / "out.csv"), items).decode().splitlines()
    assert not [cell for row in csv.reader(lines) for cell in row if re.match(r"\s*[=+@\t-]", cell)]

    rows = []
    if in_blocks:
        testing.run(
            batch_job(name="read")(
                lambda run: run.chunks("read", reader=CsvReader(path), writer=rows.extend)
            )
        )
    assert (rows or read_all(CsvReader(path))) == [
        item | {"+/-": item["+/-"].strip()} for item in items
    ]


@pytest.mark.once
@settings(EXAMPLES, max_examples=150)
@given(st.integers(1, 3), st.sampled_from(",;-1"), st.sampled_from(["", "-?"]), st.data())
def test_columns_are_written_as_each_row_would_be(tmp_path, width, delimiter, null, data):
    kinds = [TEXT, st.just("a"), st.integers(), st.floats(), st.booleans(), st.dates(), MOMENTS]
    kinds += [DECIMALS, st.none() | st.integers(), st.none() | TEXT, JSON.filter(bool), BYTES]
    columns = {key: data.draw(st.sampled_from(kinds)) for key in "xyz"[:width]}
    items = data.draw(st.lists(st.fixed_dictionaries(columns), min_size=1, max_size=3))
    expected = io.StringIO()
    for values in [items[0], *([item[key] for key in items[0]] for item in items)]:
        cells = [escape_formula(null if v is None else to_cell(v)) for v in values]
        misleads = not "".join(cells).strip() or (width == 1 and {*cells[0]} & {*",;\t|"})
        quoting = csv.QUOTE_ALL if misleads else csv.QUOTE_MINIMAL
        csv.writer(expected, delimiter=delimiter, quoting=quoting).writerow(cells)
    writer = CsvWriter(tmp_path / "out", delimiter=delimiter, null_value=null)
    assert written(writer, items).decode() == expected.getvalue()


@pytest.mark.django_db
@pytest.mark.parametrize("export", [by_json_lines, "csv"])
@EXAMPLES
@given(
    st.lists(
        st.fixed_dictionaries(
            {"text": TEXT, "data": TEXT | st.booleans() | whole(32) | st.lists(TEXT, max_size=1)}
            | {"blob": BYTES, "span": DURATIONS, "time": st.times(), "flag": st.booleans()}
        ),
        min_size=1,
        max_size=3,
    )
)
def test_a_table_comes_back_from_its_queryset(tmp_path, export, items):
    table = Specimen.objects.order_by("key").values("key", *items[0])
    Specimen.objects.all().delete()
    Specimen.objects.bulk_create(Specimen(key=key, **item) for key, item in enumerate(items))
    before, path = read_all(QuerySetReader(table)), tmp_path / "out"
    if export == "csv":
        written(CsvWriter(path), before)
        rows = read_all(CsvReader(path, strip=False))
    else:
        rows, _ = export(path, before)
    Specimen.objects.all().delete()
    ModelWriter(Specimen)(rows)
    assert comparable(list(table.all())) == comparable(before)


@pytest.mark.db("postgresql")
@pytest.mark.django_db
@pytest.mark.parametrize("export", [by_csv, by_json_lines])
def test_postgresql_stores_the_arrays_and_ranges_that_come_back(tmp_path, export):
    with isolate_apps("tests.catalog"), connection.schema_editor() as editor:
        names = ["texts", "spans", "blobs", "documents", "decimals"]
        fields = {name: FIELDS[name][0].clone() for name in names}
        model = type("Arrays", (models.Model,), fields | {"__module__": Specimen.__module__})
        editor.create_model(model)
    values = [["", None, "a"], [timedelta(-400, 1)], [b"\xff"], ["42", 42]]
    values.append(NumericRange(Decimal("1.5")))
    model.objects.create(**dict(zip(names, values, strict=True)))
    rows, options = export(tmp_path / "out", list(model.objects.values(*names)))
    ModelWriter(model, **options)(rows)
    first, second = model.objects.values(*names)
    assert first == second


@pytest.mark.once
@pytest.mark.django_db
class TestSpecialValues:
    @pytest.mark.parametrize("export", [by_csv, by_json_lines, by_skips])
    def test_enums_and_files(self, tmp_path, export):
        item = {"char": Colour.RED, "file": Everything(file="a/b.txt").file}
        expected = {"char": "r", "file": "a/b.txt"}
        assert imported(*export(tmp_path / "out", [item])) == comparable([expected])

    @pytest.mark.parametrize("export", [by_csv, by_json_lines])
    @pytest.mark.parametrize(
        "item",
        [
            {"text": "a\0b"},
            {"text": "\ud800"},
            {"float": float("inf")},
            {"float": float("nan")},
            {"json": [float("nan")]},
            {"decimal": Decimal("NaN")},
            {"time": datetime(2024, 1, 1, tzinfo=OFFSETS[1]).timetz()},
            {"binary": "no Base64!"},
        ],
        ids=ascii,
    )
    def test_what_cannot_come_back_is_an_error(self, tmp_path, export, item):
        def load():
            rows, options = export(tmp_path / "out", [item])
            ModelWriter(Everything, **options)(rows)

        with pytest.raises((OutputError, ValidationError)):
            load()

    def test_a_json_number_keeps_its_sixteenth_digit(self):
        expected = [{"decimal": Decimal("12345678901234.56")}]
        assert imported([{"decimal": 12345678901234.56}], {}) == comparable(expected)

    def test_text_that_is_the_null_value_is_refused(self, tmp_path):
        with pytest.raises(OutputError, match="Choose another null_value="):
            by_csv(tmp_path / "out", [{"text": NULL}])

    def test_a_first_cell_longer_than_the_sample_is_no_table(self, tmp_path):
        items = [{"char": "a", "text": "x\n" + "b;c\n" * 200}]
        assert by_csv(tmp_path / "out", items)[0] == items

    def test_skipped_items_still_lack_the_keys_that_they_lacked(self, tmp_path):
        items = [{"text": "a"}, {"float": 1.5}]
        assert imported(*by_skips(tmp_path / "out", items)) == comparable(items)

    def test_skipped_items_take_corrections_and_can_be_skipped_again(self, tmp_path):
        by_skips(path := tmp_path / "out", [{"char": None, "json": "42", "float": 1.5}])
        path.write_text(path.read_text().replace("\n,42,1.5", "\n007,42,2.5"))
        again = by_skips(path, read_all(CsvReader(path)), source="out.csv")
        assert imported(*again) == comparable([{"char": "007", "json": "42", "float": 2.5}])

    def test_skipped_rows_of_a_csv_file_need_no_types(self, tmp_path):
        rows, _ = by_csv(tmp_path / "in.csv", [{"json": {"a": "1"}, "char": "42"}])
        again = by_skips(tmp_path / "out", rows, source="in.csv")
        assert "_types" not in again[0][0]
        assert imported(*again) == comparable([{"json": {"a": "1"}, "char": "42"}])
