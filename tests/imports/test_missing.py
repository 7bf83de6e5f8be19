import re
from datetime import date

import pytest
from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.db import models

from batchmeta import Table, batch_job, operations, partition, signals, testing
from batchmeta.exceptions import BadItems, TooManyMissing, Unsupported
from batchmeta.writers import Missing, ModelWriter
from tests.catalog import models as catalog
from tests.imports.files import uploaded
from tests.imports.loading import SKIP, finish, load, loader, tables, undo
from tests.imports.models import Order, OrderLine, Product
from tests.oracle.models import Offer, Page, Person, Price

pytestmark = pytest.mark.django_db
DEACTIVATE = Missing(set={"active": False})
DELETE = Missing(delete=True, limit=1.0)
SKUS = [f"P{number}" for number in range(20)]


@pytest.fixture
def products():
    catalog.Product.objects.bulk_create(catalog.Product(sku=sku, name="old") for sku in SKUS)


def items(skus):
    return [{"sku": sku, "name": "new"} for sku in skus]


def feed(rows, missing=DEACTIVATE, **options):
    return load(catalog.Product, rows, missing=missing, **options)


def inactive():
    return sorted(catalog.Product.objects.filter(active=False).values_list("sku", flat=True))


def notices(launch):
    return launch.steps[0].notes.notices


@pytest.mark.parametrize("undoable", [False, True])
@pytest.mark.parametrize("atomic", [False, True])
def test_the_rows_that_the_file_lacks_are_deactivated(products, undoable, atomic):
    launch = feed(items([*SKUS[2:], "new"]), undoable=undoable, step={"atomic": atomic})
    assert (launch.steps[0].missing_count, inactive()) == (2, ["P0", "P1"])
    assert feed(items([*SKUS[3:], "new"])).steps[0].missing_count == 1


@pytest.mark.parametrize(("limit", "allowed"), [(0.1, False), (0.15, True), (2, False), (3, True)])
def test_past_the_limit_none_is_removed(products, limit, allowed):
    missing = Missing(set={"active": False}, limit=limit)
    if allowed:
        assert feed(items(SKUS[3:]), missing).steps[0].missing_count == 3
        return
    with pytest.raises(TooManyMissing, match="3 of the 20 products are missing, and at most 2"):
        feed(items(SKUS[3:]), missing)
    assert (inactive(), catalog.Product.objects.filter(name="new").count()) == ([], 17)


def test_neither_new_nor_inactive_rows_widen_the_limit(products):
    catalog.Product.objects.filter(sku__in=SKUS[10:]).update(active=False)
    with pytest.raises(TooManyMissing, match="2 of the 10"):
        feed(items([*SKUS[2:10], *map(str, range(50))]))


def test_an_empty_file_removes_nothing(products):
    with pytest.raises(TooManyMissing):
        feed([])


def test_an_atomic_step_that_lacks_too_many_or_has_a_bad_row_writes_nothing(products):
    before = tables()
    with pytest.raises(TooManyMissing):
        feed(items(SKUS[5:]), step={"atomic": True})
    with pytest.raises(BadItems):
        feed([*items(SKUS[1:]), {"sku": "x", "name": ""}], step={"atomic": True, "skip": None})
    assert tables() == before


def test_a_download_that_was_cut_off_is_restarted_with_the_whole_one(products):
    @batch_job
    def prices(run, table: Table):
        matching = {"on_conflict": "update", "unique_fields": ["sku"]}
        run.chunks(
            "load",
            reader=table,
            writer=ModelWriter(catalog.Product, **matching, missing=DEACTIVATE),
        )

    lines = [f"{sku},new" for sku in SKUS[1:]]
    failed = finish(
        prices.enqueue(table=uploaded(lines[:9], header="sku,name")), raise_errors=False
    )
    finish(operations.restart(failed.execution.id, {"table": uploaded(lines, header="sku,name")}))
    assert inactive() == ["P0"]


def test_a_skipped_row_is_not_missing(products):
    launch = feed([{"sku": "P0", "name": "x" * 99}, *items(SKUS[2:])])
    assert (launch.steps[0].skip_count, inactive()) == (1, ["P1"])


@pytest.mark.parametrize("column", ["sku", "Artikel"])
@pytest.mark.parametrize("size", [1, 100])
def test_nor_is_one_that_a_processor_filters_or_refuses(products, column, size):
    def process(row):
        if row["state"] == "bad":
            raise ValidationError("Bad.")
        return None if row["state"] == "filtered" else {"sku": row[column].upper(), "name": "new"}

    states = {"P4": "bad", "P5": "filtered"}
    rows = [{column: sku.lower(), "state": states.get(sku, "")} for sku in SKUS[1:]]
    feed(rows, step={"processor": process, "chunk_size": size})
    assert inactive() == ["P0"]


@pytest.mark.parametrize("filtered", [1, 9])
def test_nothing_is_removed_if_a_filtered_item_has_no_known_key(products, filtered):
    def process(row):
        return None if row["sku"] == filtered else {"sku": f"P{row['sku']}", "name": "new"}

    launch = feed([{"sku": n} for n in range(1, 20)], step={"processor": process, "chunk_size": 1})
    assert inactive() == []
    assert "it cannot be told which row line" in notices(launch)[0]


@pytest.mark.parametrize("line", ["P0,too,many", ",no key", f"{'P' * 30},a long key"])
def test_nor_if_a_record_could_be_any_row(products, line):
    table = Table(
        uploaded(
            [*(f"{sku},new" for sku in SKUS[1:9]), line, *(f"{sku},new" for sku in SKUS[9:])],
            header="sku,name",
        )
    )
    launch = feed(table)
    assert (launch.status, launch.steps[0].skip_count) == ("COMPLETED", 1)
    assert inactive() == ([] if "long" not in line else ["P0"])


def test_nor_if_the_file_is_a_download_of_skipped_rows(products):
    skipped = feed([{"sku": "P0", "name": ""}, *items(SKUS[1:])]).skips_response().getvalue()
    mended = operations.upload(ContentFile(skipped.replace(b"P0,,", b"P0,new,"), "mended.csv"))
    launch = feed(Table(mended), DELETE)
    assert (launch.steps[0].updated_count, catalog.Product.objects.count()) == (1, 20)


@pytest.mark.parametrize("model", [catalog.Product, catalog.Article], ids=["ids", "UUIDs"])
def test_a_row_that_somebody_adds_meanwhile_is_not_missing(model, request):
    def add(**kwargs):
        if not model.objects.filter(**{name: "other"}).exists():
            model.objects.create(**{name: "other"})

    name = "sku" if model is catalog.Product else "title"
    model.objects.create(**{name: "gone"})
    signals.after_chunk.connect(add)
    request.addfinalizer(lambda: signals.after_chunk.disconnect(add))
    rows = [{name: "a", "name": "a"}, {name: "b", "name": "b"}]
    options = {"queryset": model.objects.all(), "ignore_unknown": True, "missing": DELETE}
    with testing.crash_after(1):
        load(model, rows, [name], {"chunk_size": 1}, **options)
    assert sorted(model.objects.values_list(name, flat=True)) == ["a", "b", "other"]


def test_only_rows_in_scope_can_be_missing(shops):
    for shop in shops:
        Product.objects.bulk_create(Product(shop=shop, sku=sku, name=sku) for sku in "AB")
    load(Product, items("A"), ["shop", "sku"], scope={"shop": shops[0]}, missing=DELETE)
    assert [shop.product_set.count() for shop in shops] == [1, 2]


def test_a_key_of_several_parts_names_only_its_own_rows():
    Price.objects.bulk_create(Price(sku=s, region=r, amount=1) for s in "ab" for r in "xy")
    rows = [{"sku": "a", "region": "x", "amount": "?"}, {"sku": "b", "region": "y", "amount": 2}]
    load(Price, rows, ["sku", "region"], missing=DELETE, queryset=Price.objects.all())
    assert sorted(Price.objects.values_list("sku", "region")) == [("a", "x"), ("b", "y")]


def test_a_skipped_row_whose_key_names_no_related_row_could_be_any(shops):
    Product.objects.bulk_create(Product(shop=shops[0], sku=sku, name=sku) for sku in "AB")
    rows = [{"shop__name": "staff0", "sku": "A"}, {"shop__name": "mistyped", "sku": "B"}]
    assert load(Product, rows, ["shop", "sku"], missing=DELETE).steps[0].skip_count == 1
    assert Product.objects.count() == 2


def test_a_date_of_removal_is_set_only_once(products):
    for day in (1, 2):
        feed(items(SKUS[1:]), Missing(set={"active": False, "launched": date(2026, 1, day)}))
    assert catalog.Product.objects.get(active=False).launched == date(2026, 1, 1)


def test_a_crash_while_removing_neither_repeats_nor_resets_the_limit(monkeypatch, products):
    monkeypatch.setattr("batchmeta.engine.chunks.missing_rows.ROWS_PER_ENTRY", 2)
    before, deleted, delete = tables(), [], catalog.Product.delete
    monkeypatch.setattr(
        catalog.Product, "delete", lambda row: (deleted.append(row.sku), delete(row))
    )
    with testing.crash_after(2):
        launch = feed(items(SKUS[5:]), Missing(delete=True, limit=5))
    assert (launch.steps[0].missing_count, sorted(deleted)) == (5, SKUS[:5])
    undo(launch)
    assert tables() == before


@pytest.mark.parametrize("on_delete", [models.PROTECT, models.RESTRICT, models.DO_NOTHING])
def test_a_protected_row_stays_and_is_named(monkeypatch, on_delete):
    monkeypatch.setattr(Offer.price.field.remote_field, "on_delete", on_delete)
    prices = Price.objects.bulk_create(Price(sku=sku, amount=1) for sku in "ab")
    Offer.objects.create(price=(used := Price.objects.get(sku="a")))
    launch = load(Price, [], ["sku"], missing=DELETE, queryset=Price.objects.all())
    assert (launch.steps[0].missing_count, Price.objects.count()) == (len(prices) - 1, 1)
    assert notices(launch) == [f"“{used}” is missing, but stays. It is in use by offers."]


def test_a_cascade_never_takes_a_row_that_the_file_has():
    rows = [{"code": c[0], "parent__code": c[1:]} for c in ["a", "ba", "cb", "d", "ed", "fe"]]
    load(catalog.Category, rows, ["code"])
    before = tables()
    launch = load(catalog.Category, [{"code": "c"}], ["code"], missing=DELETE)
    assert sorted(catalog.Category.objects.values_list("code", flat=True)) == [*"abc"]
    assert undo(launch).job.result == {"removed": 0, "restored": 3, "kept": 0}
    assert tables() == before


def test_undo_restores_the_links_from_and_to_a_deleted_row():
    people = [Person.objects.create(name=name) for name in "ab"]
    first, second = (Page.objects.create(code=code) for code in "12")
    first.readers.set(people)
    first.twins.add(second)
    before = tables()
    for model, row in ((Person, {"name": "b"}), (Page, {"code": "2"})):
        undo(load(model, [row], [*row], missing=DELETE))
        assert tables() == before


def test_a_preview_lists_what_would_go_and_what_would_cascade():
    for number in "123":
        Order.objects.create(number=number, customer="c").lines.create(sku="a", quantity=1)
    definition = loader(Order, [{"number": "1"}], ["number"], missing=DELETE)
    report = finish(definition.using(preview=True).enqueue()).job.result["load"]
    assert (report["missing"], sorted(report["missing_rows"])) == (2, ["2", "3"])
    assert report["notices"] == [
        "Deleted together with the missing rows: order lines (2). Undo does not restore that."
    ]
    assert OrderLine.objects.count() == 3


def test_a_preview_says_that_too_many_are_missing(products):
    definition = loader(catalog.Product, items(SKUS[:5]), missing=DEACTIVATE)
    report = finish(definition.using(preview=True).enqueue()).job.result["load"]
    assert (report["missing"], len(report["missing_rows"])) == (0, 15)
    assert "15 of the 20 products are missing" in report["failure"]


@pytest.mark.django_db(transaction=True)
def test_a_dry_run_counts_them(products, capsys):
    definition = loader(catalog.Product, items(SKUS[1:]), missing=DEACTIVATE)
    call_command("batch", "run", definition.name, "--dry-run")
    assert re.search(r"(?is)missing.*\s19\s+0\s+1\s", capsys.readouterr().out)
    assert inactive() == []


def whole_list():
    return ModelWriter(catalog.Product, on_conflict="update", unique_fields=["sku"], missing=DELETE)


def a_part_of_the_list(run):
    run.chunks("load", reader=items("A"), writer=whole_list())


def test_it_is_refused_where_the_step_would_not_know_every_item(products):
    writer, part = whole_list(), partition(a_part_of_the_list)

    @batch_job
    def split(run):
        run.partitions("parts", part, [{}])

    @batch_job
    def wrapped(run):
        run.chunks("load", reader=items("A"), writer=lambda rows: writer(rows), skip=SKIP)

    with pytest.raises(Unsupported, match="only a part of the input"):
        testing.run(split)
    with pytest.raises(ImproperlyConfigured, match="has to be the writer of"):
        testing.run(wrapped)
    assert catalog.Product.objects.count() == 20


@pytest.mark.parametrize(
    "options",
    [{}, {"set": {"a": 1}, "delete": True}, {"delete": True, "limit": 1.5}, {"set": ["a"]}],
)
def test_mistakes_in_missing(options):
    with pytest.raises(ValueError, match="takes"):
        Missing(**options)


def test_mistakes_in_the_writer():
    with pytest.raises(ImproperlyConfigured, match="needs unique_fields"):
        ModelWriter(catalog.Product, missing=DELETE)
    for values in ({"activ": False}, {"sku": "x"}, {"active": "maybe"}):
        with pytest.raises(ImproperlyConfigured, match="Missing"):
            ModelWriter(
                catalog.Product,
                on_conflict="update",
                missing=Missing(set=values),
                unique_fields=["sku"],
            )
