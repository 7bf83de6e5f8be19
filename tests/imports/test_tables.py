import csv
import io
import json
from datetime import date, datetime
from decimal import Decimal

import pytest
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from openpyxl import Workbook

from batchmeta import Skip, Table, batch_job, operations, testing
from batchmeta.exceptions import InputError, InvalidParameters, ReadError
from batchmeta.imports import samples
from batchmeta.readers import GroupedReader
from batchmeta.tables.cells.kinds import as_read
from batchmeta.tables.cells.notation import Notation
from batchmeta.tables.xlsx.writing import write_workbook
from batchmeta.writers import ModelWriter
from tests.imports.files import GOOD, SAVED, SKUS, content, finish, skus, uploaded
from tests.imports.models import Article

pytestmark = pytest.mark.django_db


@pytest.fixture
def lenient():
    @batch_job
    def lenient(run, table: Table):
        skip = Skip(ReadError, ValidationError, limit=None)
        run.chunks("load", reader=table, writer=ModelWriter(Article), skip=skip)

    return lenient


def test_the_options_reach_the_reader_and_the_writer_and_do_not_identify(articles, tmp_path):
    file = tmp_path / "in.CSV"
    file.write_bytes("Nr;Preis;Ab;Notiz\nÄ1;1.234,50;31.01.26;x\nÄ2;2;n/a;y\n".encode("cp1252"))
    failed = finish(articles.enqueue(table=file))
    table = Table(
        file,
        encoding="cp1252",
        date_format="DMY",
        decimal_separator=",",
        null_values=["n/a"],
        columns={"Nr": "sku", "Preis": "price", "Ab": "launched"},
    )
    done = finish(articles.enqueue(table=table))
    assert (failed.status, done.status) == ("FAILED", "COMPLETED")
    assert failed.instance_key == done.instance_key
    assert list(Article.objects.order_by("pk").values_list("sku", "price", "launched")) == [
        ("Ä1", Decimal("1234.50"), date(2026, 1, 31)),
        ("Ä2", 2, None),
    ]


def test_the_options_reach_a_writer_that_the_jobs_own_function_calls(tmp_path):
    @batch_job
    def load(run, table: Table):
        run.chunks("load", reader=table, writer=lambda rows: ModelWriter(Article)(rows))

    (file := tmp_path / "in.csv").write_text("sku;price;launched\nA;1,5;01.02.26\nB;2;n/a\n")
    options = {"date_format": "DMY", "decimal_separator": ",", "null_values": ["n/a"]}
    testing.run(load, table=Table(file, **options))
    assert list(Article.objects.order_by("pk").values_list("price", "launched")) == [
        (Decimal("1.5"), date(2026, 2, 1)),
        (2, None),
    ]
    with pytest.raises(ValidationError, match="Set decimal_separator="):
        ModelWriter(Article)([{"sku": "C", "price": "1,500"}])


def test_a_failed_import_goes_on_without_its_totals(articles):
    file = uploaded([*GOOD, "Summe,25 Artikel,337.50,"])
    job = finish(articles.enqueue(table=file))
    assert "line 27" in operations.follow(job.job_id).error
    assert len(skus()) == 20
    assert finish(articles.enqueue(table=Table(file, footer_rows=1))).status == "COMPLETED"
    assert skus() == SKUS


def test_the_writer_tells_the_reader_its_fields_and_texts_for_null(tmp_path):
    @batch_job
    def load(run, table: Table):
        writer = ModelWriter(Article, ignore_unknown=True, null_values=["#N/A"])
        run.chunks("load", reader=table, writer=writer)

    workbook = Workbook()
    for row in (["From", "ACME"], ["sku", "price", "launched", "x", "x"], ["A", 1, "#N/A"]):
        workbook.active.append(row)
    workbook.save(tmp_path / "in.xlsx")
    testing.run(load, table=tmp_path / "in.xlsx")
    assert list(Article.objects.values_list("sku", "launched")) == [("A", None)]


def test_a_sample_shows_the_last_rows_unless_they_are_far_away(monkeypatch):
    table = Table(uploaded(GOOD), footer_rows=1)
    rows = samples.sample(table).rows
    assert [row.line for row in rows] == [*range(2, 10), 23, 24, 25, 26]
    assert (rows[8].after_gap, rows[-2].is_footer, rows[-1].is_footer) == (True, False, True)
    monkeypatch.setattr(samples, "MAX_CELLS_READ", 50)
    sample = samples.sample(table)
    assert (len(sample.rows), "too long" in sample.notices[0]) == (8, True)


def test_the_extension_chooses_the_kind(articles, tmp_path):
    import pyarrow
    import pyarrow.parquet

    (tmp_path / "a.jsonl").write_text(json.dumps({"Nr": "J", "price": 1, "other": 2}))
    pyarrow.parquet.write_table(pyarrow.table({"Nr": ["P"], "price": [1]}), tmp_path / "a.parquet")
    with (tmp_path / "a.xlsx").open("wb") as stream:
        write_workbook([["Nr", "price"], ["X", 1]], stream)
    for kind in ("jsonl", "parquet", "xlsx"):
        table = Table(tmp_path / f"a.{kind}", columns={"Nr": "sku", "price": "price"})
        testing.run(articles, table=table)
    assert skus() == ["J", "P", "X"]
    with pytest.raises(InputError, match=r"a\.pdf is not a kind of file .* Save it as \.xlsx"):
        testing.run(articles, table=tmp_path / "a.pdf")


@pytest.mark.parametrize(
    "bad",
    [
        *({"encoding": each} for each in ("latin-99", "rot13", None, "\0")),
        *({"date_format": each} for each in ("dd.mm.yyyy", 5, [1])),
        *({"columns": each} for each in (["sku"], {"a": None})),
        *({"delimiter": ";;"}, {"header_line": True}, {"null_values": "n/a"}, {"colour": "red"}),
    ],
)
def test_a_bad_option_is_refused_at_once(articles, bad):
    with pytest.raises(InvalidParameters, match="table"):
        articles.enqueue(table={"file": "a.csv", **bad})


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        ("sku,price\né,1".encode("cp1252"), "Choose its encoding"),
        ((SAVED / "products.xlsx").read_bytes(), "give it the extension .xlsx"),
        (b"sku,Preis\na,1", "Match it to one of id, sku, name, price, launched, or ignore it"),
        (b"sku\na", "needs a column for 'price'"),
        (b'sku,price\na,"1,500"', "Choose the decimal separator"),
        (b"sku,price,launched\na,1,01/02/2026", "Choose the date order"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_error_speaks_to_whoever_has_the_file(articles, data, advice):
    file = operations.upload(ContentFile(data, "my list (2).csv"))
    error = operations.follow(finish(articles.enqueue(table=file, limit=0)).job_id).error
    assert advice in error
    assert not any(jargon in error for jargon in ("=", "storage:", "Error", "Reader"))


@pytest.mark.parametrize(
    ("order", "text", "meant"),
    [
        ("DMY", "1.2.2026", datetime(2026, 2, 1)),
        ("DMY", "01/02/69 7:05", datetime(1969, 2, 1, 7, 5)),
        ("MDY", "1/2/26 12:30:01 AM", datetime(2026, 1, 2, 0, 30, 1)),
        ("MDY", "2026-03-04", datetime(2026, 3, 4)),
        ("YMD", "2026. 3. 4.", datetime(2026, 3, 4)),
        *(("MDY", text, text) for text in ("31/01/2026", "1/2/202", "1/2/26 13:00 PM")),
    ],
)
def test_a_date_order(order, text, meant):
    assert as_read(Notation(order, None), text) == meant


def test_a_skip_has_its_errors_by_field(lenient):
    job = finish(lenient.enqueue(table=uploaded([",,free,"])))
    [skip] = operations.follow(job.job_id).skips
    assert skip.errors == {
        "sku": [{"code": "blank", "message": "This field cannot be blank."}],
        "price": [{"code": "invalid", "message": "“free” is not a number."}],
    }


RAGGED = ["007,Crème,1,50,2026-01-01", "=B,Kurz", 'C,"x"y,2,', "+44 D,Dé,free,"]


def test_every_skipped_row_can_be_corrected_in_its_own_columns(lenient):
    launch = operations.follow(finish(lenient.enqueue(table=uploaded(RAGGED))).job_id)
    text = launch.skips_response("csv").getvalue().decode()
    assert text.startswith("\ufeffsku,name,price,launched,_extra,_item,_source")
    rows = list(csv.DictReader(io.StringIO(text[1:])))
    assert [(row["sku"], row["_extra"], row["_source"]) for row in rows[:2]] == [
        ("007", "2026-01-01", "products.csv"),
        ("'=B", "(cells were missing)", "products.csv"),
    ]

    def load(name, changes):
        file = io.StringIO()
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | changes for row in rows)
        stored = operations.upload(ContentFile(file.getvalue().encode(), name))
        return operations.follow(finish(lenient.enqueue(table=stored)).job_id)

    assert "_extra still has a value" in load("as it was.csv", {"launched": ""}).skips[0].error
    Article.objects.all().delete()
    load("fixed.csv", {"price": "1.5", "launched": "", "_extra": ""})
    assert skus() == ["007", "=B", "C", "+44 D"]


def test_skipped_rows_that_libreoffice_has_corrected_and_saved(lenient):
    """The download of RAGGED as a workbook, with a price in each row."""
    testing.run(lenient, table=SAVED / "skipped.xlsx")
    assert skus() == ["007", "=B", "C", "+44 D"]
    assert Article.objects.first().name == "Crème"


def test_the_rows_that_broke_the_limit_are_kept_until_a_restart(articles):
    rows = [*GOOD[:11], *(f"B{n},,free," for n in range(6))]
    job = finish(articles.enqueue(table=uploaded(rows)))
    launch = operations.follow(job.job_id)
    assert [item["line"] for item in launch.over_limit] == [13, 14, 15, 16]
    assert (len(launch.skips), launch.steps[0].record_count) == (0, 10)
    finish(operations.restart(job.execution_id, {"limit": 6}))
    launch = operations.follow(job.job_id)
    assert (launch.over_limit, len(launch.skips)) == ([], 6)


class TestGroups:
    ROWS = ("1,a", "1,b", "2,c", "3,d", "3,e", "4,f")

    @pytest.fixture
    def run(self, tmp_path):
        self.written, file = [], tmp_path / "orders.csv"

        @batch_job
        def orders(run):
            def refuse_x(order):
                assert "x" not in [line["sku"] for line in order["lines"]]
                return "".join(line["sku"] for line in order["lines"])

            run.chunks(
                "load",
                reader=GroupedReader(Table(file), by="number", into="lines"),
                processor=refuse_x,
                writer=self.written.extend,
                chunk_size=2,
                skip=Skip(ReadError, AssertionError),
            )

        def run(rows):
            file.write_bytes(content(rows, "Number,SKU"))
            return operations.outcomes(testing.run(orders).id)[0]

        return run

    def test_a_restart_goes_on_between_groups(self, run):
        with testing.crash_after(1):
            run(self.ROWS)
        assert (run(self.ROWS).read_count, self.written) == (4, ["ab", "c", "de", "f"])

    @pytest.mark.parametrize("bad", ["3,x", "3,e,!", ",e"])
    def test_a_bad_row_takes_its_whole_group_along(self, run, bad):
        outcome = run([*self.ROWS[:4], bad, *self.ROWS[5:]])
        assert (self.written, outcome.skips[0].line) == (["ab", "c", "f"], 5)
        header, *rows = outcome.skips.rows()
        assert [row[:2] for row in (header, *rows)] == [
            ["number", "sku"],
            ["3", "d"],
            bad.split(",")[:2],
        ]
