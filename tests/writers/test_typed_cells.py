"""A typed file's values reach fields of another type as their author means them."""

import csv
import json
from datetime import UTC, date, datetime, time
from decimal import Decimal
from math import inf, nan

import pytest
from django.core.exceptions import ValidationError

from batchmeta import Skip, testing
from batchmeta.readers import CsvReader
from batchmeta.tables.spreadsheet import TableRow
from batchmeta.writers import ModelWriter
from tests.catalog.models import Brand, Product, Specimen
from tests.engine.jobs import one_step, outcome
from tests.support.marks import not_on_contrary_site

pytestmark = pytest.mark.django_db
LATE = datetime(2024, 1, 31, 23, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("name", "cell", "stored"),
    [
        ("text", 4711.0, "4711"),
        ("text", 0.5, "0.5"),
        ("text", {"on": True}, '{"on": true}'),
        ("amount", Decimal("4.500000000000000000"), Decimal("4.5")),
        ("big", "1E+3", 1000),
        ("big", "4.006381333931E+12", 4006381333931),
        pytest.param("day", LATE, date(2024, 2, 1), marks=not_on_contrary_site),
        pytest.param("time", LATE, time(0, 30), marks=not_on_contrary_site),
    ],
)
def test_what_is_stored(settings, name, cell, stored):
    settings.TIME_ZONE = "Europe/Berlin"
    ModelWriter(Specimen)([TableRow({"key": 1, name: cell})])
    assert getattr(Specimen.objects.get(), name) == stored


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        *(("text", nan), ("ratio", nan), ("ratio", inf), ("data", [nan])),
        *(("amount", Decimal("4.500100")), ("amount", Decimal("1E+40")), ("big", "4.00638E+12")),
    ],
)
def test_what_is_refused(name, cell):
    with pytest.raises(ValidationError, match=name):
        ModelWriter(Specimen)([TableRow({"key": 1, name: cell})])


def test_a_whole_float_names_a_related_row():
    brand = Brand.objects.create(code="7", name="Seven")
    ModelWriter(Product)([TableRow(sku="a", name="a", brand__code=7.0)])
    assert Product.objects.get().brand == brand


def test_json_text_in_a_plain_dict_is_a_string():
    ModelWriter(Specimen)([{"key": 0, "data": "[not JSON"}, {"key": 1, "data": "[1]"}])
    assert list(Specimen.objects.order_by("key").values_list("data", flat=True)) == [
        "[not JSON",
        "[1]",
    ]


@pytest.mark.parametrize(
    "copy", [lambda row: row, lambda row: {**row}, lambda row: {k: v + "" for k, v in row.items()}]
)
@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_copy_of_a_row_gives_what_the_row_does(tmp_path, copy, is_wrapped):
    (path := tmp_path / "in.csv").write_text('key,data\n1,"{""a"": 1}"\n2,42\n3,"""x"""\n4,\n5,x\n')
    writer = ModelWriter(Specimen)
    how = {"writer": writer, "processor": copy}
    if is_wrapped:
        how = {"writer": lambda rows: writer([*map(copy, rows)])}
    testing.run(one_step(reader=CsvReader(path), skip=Skip(ValidationError), **how))
    stored = Specimen.objects.order_by("key").values_list("data", flat=True)
    assert (list(stored), outcome().skip_count) == ([{"a": 1}, 42, "x", None], 1)


@pytest.mark.parametrize("name", ["ratio", "amount"])
@pytest.mark.parametrize("chunk_size", [1, 1000])
@pytest.mark.parametrize("bulk", [False, True])
@pytest.mark.parametrize(
    ("cells", "stored"),
    [
        (["1.234", "7", "1,5"], [1234, 7, 1.5]),
        (["1,5", "7", "1.234"], [1.5, 7, 1234]),
        (["1.234", "7", "2.500"], [1.234, 7, 2.5]),
        (["0.5", "1.234"], [0.5, 1.234]),
        (["1.234", "7", "1.234.567"], [1234, 7, 1234567]),
        (["1.234.567", "7", "1.234"], [1234567, 7, 1234]),
        (["0.5", "1.234", "1,5"], [0.5, 1.5]),
    ],
)
def test_a_point_may_group_thousands_in_a_file_with_decimal_commas(
    tmp_path, name, chunk_size, bulk, cells, stored
):
    lines = [f"key;{name}", *(f"{key};{cell}" for key, cell in enumerate(cells))]
    (path := tmp_path / "in.csv").write_text("\n".join(lines))
    reader, writer = CsvReader(path, delimiter=";"), ModelWriter(Specimen, bulk=bulk)
    skip = Skip(ValidationError)
    testing.run(one_step(reader=reader, writer=writer, chunk_size=chunk_size, skip=skip))
    assert [*map(float, Specimen.objects.order_by("key").values_list(name, flat=True))] == stored
    assert all("depends on the locale" in skip.error for skip in outcome().skips)


@pytest.mark.parametrize("rename", [None, lambda row: {"amount": row.pop("price"), **row}])
@pytest.mark.parametrize("later", ["7", "2,5"])
def test_only_a_number_column_casts_doubt_on_a_point(tmp_path, rename, later):
    lines = f"key;text;{'price' if rename else 'amount'}\n1;1,5;1.234\n2;x;{later}\n"
    (path := tmp_path / "in.csv").write_text(lines)
    how = {"processor": rename, "chunk_size": 1, "skip": Skip(ValidationError)}
    testing.run(one_step(reader=CsvReader(path), writer=ModelWriter(Specimen), **how))
    if later == "7":
        assert Specimen.objects.get(key=1).amount == Decimal("1.234")
    elif not rename:
        assert Specimen.objects.get(key=1).amount == 1234
    else:
        assert "since another cell has “2,5”" in outcome().skips[0].error


def _parsed_in_place(row):
    row["data"] = json.loads(row["data"])
    return row


@pytest.mark.parametrize(
    "process",
    [
        lambda row: {**row, "data": json.loads(row["data"])},
        _parsed_in_place,
        lambda row: {**row},
        lambda row: {key: cell.strip() for key, cell in row.items()},
    ],
)
@pytest.mark.parametrize("values", [["42", 42, "hello", "[1]", {"a": 1}], ["1", 1, "x", "", 0]])
@pytest.mark.parametrize("how", ["processor", "skipping", "writer"])
@pytest.mark.parametrize("blank_line", [False, True])
def test_a_json_cell_is_parsed_once(tmp_path, process, values, how, blank_line):
    rows = [[key, json.dumps(value), "x"] for key, value in enumerate(values)]
    with (path := tmp_path / "in.csv").open("w") as file:
        csv.writer(file).writerows(
            [["key", "data", "text"], rows[0], *[[]] * blank_line, *rows[1:]]
        )
    writer = ModelWriter(Specimen)
    step = {
        "writer": writer,
        "processor": process,
        "skip": Skip(KeyError) if how == "skipping" else None,
    }
    if how == "writer":
        step = {"writer": lambda items: writer([*map(process, items)])}
    testing.run(one_step(reader=CsvReader(path), **step))
    assert list(Specimen.objects.order_by("key").values_list("data", flat=True)) == values
