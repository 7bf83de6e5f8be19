"""What a row's context says about it: an open quote, a repeated key, a constraint."""

import pytest
from django import forms
from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError
from django.template.loader import render_to_string

from batchmeta import Skip, Table, batch_job, operations, testing
from batchmeta.readers import CsvReader
from batchmeta.writers import ModelWriter
from tests.catalog.models import Product
from tests.oracle.models import Kit, Person, Reading, Seat, Stock

pytestmark = pytest.mark.django_db
UPSERT = {"on_conflict": "update", "unique_fields": ["sku"]}
SWALLOWING = ["sku,name,stock", "A,Axe,1", 'B,"Big pipe,2', "C,Saw,3", 'D,Hose 5",4', "E,Awl,5"]


@pytest.fixture
def load(tmp_path):
    """Return a function that gives the outcome of loading some lines, or a preview's result."""

    def load(lines, writer, *, preview=False, reader=Table, **options):
        (path := tmp_path / "in.csv").write_text("\n".join(lines), encoding="utf-8")

        @batch_job(name=f"load{len(launched)}")
        def job(run):
            skip = Skip(ValidationError, IntegrityError, DataError, limit=None)
            run.chunks("load", reader=reader(path), writer=writer, skip=skip, **options)

        launched.append(job.using(preview=preview).enqueue())
        testing.drain()
        ended = launched[-1].current()
        return ended.result["load"] if preview else operations.outcomes(ended.execution_id)[0]

    launched = []
    return load


def form_of(model, *fields, **options):
    return forms.modelform_factory(model, fields=fields, **options)


@pytest.mark.once
@pytest.mark.parametrize("processor", [None, dict])
@pytest.mark.parametrize("form", [None, form_of(Product, "sku", "name", "stock")])
def test_an_open_quote_is_an_error_that_names_the_lines(load, form, processor):
    outcome = load(SWALLOWING, ModelWriter(Product, form=form), processor=processor)
    [skip] = outcome.skips
    assert "name: Lines 3 to 5 are read as one cell" in skip.error
    assert sorted(Product.objects.values_list("sku", flat=True)) == ["A", "E"]
    assert form or outcome.notes.ways == {"catalog.Product": None}


@pytest.mark.once
@pytest.mark.parametrize("why", ["TextField", "Textarea", "stored"])
def test_where_several_lines_may_be_meant_it_is_a_notice(load, why):
    lines, writer = SWALLOWING, ModelWriter(Product, **UPSERT)
    if why == "TextField":
        lines = ["number,remark,amount", '1,"Big pipe,2', "2,Saw,3", '3,Hose 5",4']
        writer = ModelWriter(Reading)
    elif why == "Textarea":
        form = form_of(Product, "sku", "name", "stock", widgets={"name": forms.Textarea})
        writer = ModelWriter(Product, form=form)
    else:
        Product.objects.create(sku="B", name="Big pipe,2\nC,Saw,3\nD,Hose 5")
    outcome = load(lines, writer)
    [notice] = outcome.notes.notices
    assert (outcome.skip_count, "are read as one cell of the column" in notice) == (0, True)


@pytest.mark.once
@pytest.mark.parametrize("name", ["Axe,\nlarge", "Axe, red, heavy\nlarge"], ids=ascii)
def test_a_line_break_that_holds_no_row_is_stored(load, name):
    outcome = load(["sku,name,stock", f'A,"{name}",1'], ModelWriter(Product))
    assert (Product.objects.get().name, outcome.notes.notices) == (name, [])


@pytest.mark.parametrize("chunk_size", [1, 4, 100])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"on_conflict": "ignore"},
        UPSERT,
        UPSERT | {"skip_unchanged": True},
        UPSERT | {"form": form_of(Stock, "sku", "stock")},
    ],
)
def test_a_preview_counts_a_repeated_key_as_the_import_does(load, options, chunk_size):
    lines = ["sku,stock", "a,1", "b,1", "c,x", "d,1", "e,1", "a,2", "b,1", "c,1", "d,x"]
    report = load(lines, ModelWriter(Stock, **options), preview=True, chunk_size=chunk_size)
    outcome = load(lines, ModelWriter(Stock, **options), chunk_size=chunk_size)
    counts = [report[name] for name in ("created", "updated", "unchanged", "skipped")]
    assert counts == [*outcome.row_counts().values(), outcome.skip_count]
    assert [each["error"] for each in report["errors"]] == [skip.error for skip in outcome.skips]
    new = [change["line"] for change in report["changes"] if change["action"] == "create"]
    assert sorted(new) == [2, 3, 5, 6, 9]
    said = ["Lines 2 and 7 have the same sku “a”", "Lines 3 and 8 have the same sku “b”"]
    assert [each.partition(".")[0] for each in report["notices"]] == (said if options else [])


@pytest.mark.once
def test_so_it_does_for_a_model_of_two_tables(load):
    report = load(["sku,parts", "a,1", "a,2"], ModelWriter(Kit, **UPSERT), preview=True)
    assert (report["created"], report["updated"], len(report["notices"])) == (1, 1, 1)


@pytest.mark.once
@pytest.mark.parametrize("keys", [("a b", "a\u00a0b"), ("\u00e9", "e\u0301")], ids=ascii)
@pytest.mark.parametrize("order", [1, -1])
def test_a_preview_names_keys_that_only_look_alike(load, keys, order):
    first, second = keys[::order]
    writer = ModelWriter(Stock, **UPSERT)
    lines = ["sku,stock", f"{first},1", "x y,1", f"{second},1"]
    [notice] = load(lines, writer, preview=True, chunk_size=2)["notices"]
    assert notice.startswith("Lines 2 and 4 seem to have the same sku")
    Stock.objects.create(sku=second)
    report = load(lines[:3], writer, preview=True)
    if Stock.objects.filter(sku=first).exists():  # MySQL's collation takes them for one key.
        assert (report["created"], report["updated"], report["notices"]) == (1, 1, [])
    else:
        [notice] = report["notices"]
        assert notice.startswith(f"Line 2 would add sku “{first}”, which differs from a stored one")


@pytest.mark.once
def test_the_page_shows_a_readers_notices_and_only_the_first_repeats(load):
    class Hiding(CsvReader):
        notices = ()

        def records(self, position):
            yield from super().records(position)
            self.notices = ["Row 3 is hidden."]

    lines, writer = ["sku,stock", *["a,1"] * 16], ModelWriter(Stock, **UPSERT)
    report = load(lines, writer, preview=True, reader=Hiding, chunk_size=4)
    page = render_to_string("admin/batchmeta/parts/preview.html", {"step": report})
    assert len(report["notices"]) == 12
    assert "Row 3 is hidden." in page
    assert "More lines that repeat a key: 5." in page


@pytest.mark.parametrize(
    ("model", "lines", "message"),
    [
        (Stock, ["sku,stock", "a,1", "a,2"], "There is already a stock with sku “a”."),
        (
            Seat,
            ["row,number", "1,2", "1,2"],
            "There is already a seat with row “1” and number “2”.",
        ),
        (
            Stock,
            ["sku,reserved", "a,1"],
            "The row breaks the rule “within stock”. Check stock and reserved “1”.",
        ),
        pytest.param(
            Person,
            ["name,desk", "a,1", "b,1"],
            "There is already a person with desk “1”.",
            marks=pytest.mark.db("postgresql", "sqlite"),
        ),
    ],
)
def test_a_databases_refusal_is_worded(load, model, lines, message):
    [skip] = load(lines, ModelWriter(model)).skips
    assert skip.error == f"IntegrityError: {message}"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"sku": None}, "A value that is required is missing. Check sku."),
        ({"stock": 2**70}, "A value is too large or too small to be stored."),
        pytest.param(
            {"sku": "too long"},
            "A text is too long to be stored.",
            marks=pytest.mark.db("postgresql", "mysql"),
        ),
    ],
)
def test_so_is_its_refusal_of_an_instance(values, message):
    with pytest.raises((IntegrityError, DataError), match=message):
        ModelWriter(Stock)([Stock(**{"sku": "a"} | values)])
