"""A CSV export that PostgreSQL prints has the bytes of one that Python prints."""

import random
from datetime import date
from decimal import Decimal
from unittest import mock

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from batchmeta import batch_job, testing
from batchmeta.readers import QuerySetReader
from batchmeta.writers import CsvWriter
from tests.catalog.models import Brand, Product, Specimen
from tests.engine.jobs import one_step
from tests.imports.test_edited_exports_property import VALUES

pytestmark = [pytest.mark.django_db, pytest.mark.db("postgresql")]
ODD = {"text": ["\x1f", "a\x1fb", "\x1d"], "note": ["\x1e", "%s"], "day": [date.min]}
PLAIN = ["key", "text", "note", "big", "ratio", "amount", "flag", "day", "moment", "time", "token"]


@pytest.fixture
def compare(tmp_path):
    """Export both ways, and return whether the database did any of the printing."""
    given = {}

    @batch_job(repeatable=True)
    def export(run, name: str):
        writer = CsvWriter(tmp_path / name, **given["options"])
        processor = dict if name == "plain" else None
        run.chunks("out", reader=given["rows"], processor=processor, writer=writer, chunk_size=7)

    def compare(rows, **options):
        given.update(rows=rows, options=options)
        testing.run(export, name="plain")
        with CaptureQueriesContext(connection) as queries:
            testing.run(export, name="fast")
        assert (tmp_path / "fast").read_bytes() == (tmp_path / "plain").read_bytes()
        return any(") AS page (" in query["sql"] for query in queries)

    return compare


def test_any_columns_in_any_order_give_the_same_bytes(compare):
    rng = random.Random(1)
    values = {name: each + ODD.get(name, []) for name, each in VALUES.items()}
    for key in range(40):
        Specimen.objects.create(key=key, **{n: rng.choice(each) for n, each in values.items()})
    for _ in range(20):
        rows = Specimen.objects.filter(key__gte=rng.randrange(44))
        rows = rows.order_by(rng.choice(["pk", "-pk", "-key", "note"]))
        rows = rows.values(*rng.sample(PLAIN, rng.randrange(1, 7)))
        options = {"delimiter": rng.choice(",;-"), "null_value": rng.choice(["", "\\N"])}
        reader = QuerySetReader(rows, page_size=rng.choice([3, 1000]))
        assert compare(reader, escape_formulas=rng.random() < 0.7, **options) or not rows


@pytest.mark.parametrize("delimiter", ",-")
def test_one_awkward_cell_among_rows_that_are_written_whole(compare, delimiter):
    awkward = [None, "", " ", "=1", " @a", "'+a", "-1", "-1a", "\uff1d", 'a"', "a,b", "a\nb", "\r"]
    awkward += ["\ta", "\x1d", "\x1e", "\x1f", "\x1c=", "\xa0"]
    # Each is alone in its chunk, and comes with a filled neighbour and with an empty one.
    cells = [each for note in awkward for each in [*["ok"] * 6, note]]
    rows = [(note, text) for text in ("a", "") for note in ["ok"] * 7 + cells]
    Specimen.objects.bulk_create(Specimen(key=n, note=r[0], text=r[1]) for n, r in enumerate(rows))
    for names in (["note", "text"], ["text", "note"]):
        reader = QuerySetReader(Specimen.objects.order_by("pk").values(*names), page_size=7)
        assert compare(reader, delimiter=delimiter)


def test_ordinary_rows_are_not_split_into_cells(tmp_path):
    Specimen.objects.bulk_create(
        Specimen(key=-n, text="a b", note=None, day=date.min) for n in range(30)
    )
    rows = Specimen.objects.order_by("pk").values("key", "text", "note", "day")
    writer = CsvWriter(tmp_path / "out.csv")
    with mock.patch.object(CsvWriter, "_lines", autospec=True, side_effect=CsvWriter._lines) as spy:
        testing.run(one_step(reader=rows, writer=writer, chunk_size=10))
    assert spy.call_count == 2  # The header, and the chunk that gives it.
    assert (tmp_path / "out.csv").read_bytes().endswith(b"\r\n-29,a b,,0001-01-01\r\n")


def test_more_columns_than_a_function_takes(compare):
    Specimen.objects.bulk_create(Specimen(key=n) for n in range(20))
    assert compare(Specimen.objects.values(**{f"n{n}": F("key") for n in range(210)}))


def test_columns_of_related_rows_and_rows_that_a_join_repeats(compare):
    brand = Brand.objects.create(code="007")
    for sku, of in [("a", brand), ("b", None), ("c", brand)]:
        Product.objects.create(sku=sku, price=Decimal(-1), brand=of)
    assert compare(Product.objects.values("brand", "brand__code", "price", "active"))
    assert compare(Brand.objects.filter(product__price__lt=0).order_by("pk").values("code"))
    assert not compare(Product.objects.none().values("sku"))


def test_what_is_not_only_printed_is_left_to_python(compare):
    Specimen.objects.create(key=1, words=["a"])
    assert not any(compare(Specimen.objects.values(name)) for name in ("data", "span", "words"))
    assert not compare(Specimen.objects.values("key"), json_columns=["key"])
