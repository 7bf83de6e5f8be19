import json
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from io import StringIO
from uuid import uuid4

import pytest
from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.core.management import call_command
from django.db import connection
from django.db.models import signals
from django.test.utils import CaptureQueriesContext

from batchmeta import batch_job, operations, testing
from batchmeta.exceptions import IllegalTransition, InputChanged, JobAbandoned
from batchmeta.models import Job, JournalRow
from batchmeta.writers import Missing, ModelWriter
from batchmeta.writers.model.journal.stored_rows import StoredRows
from tests.catalog import models as catalog
from tests.imports.loading import finish, kept, load, loader, tables, undo
from tests.imports.models import Article, Brand, Order, OrderLine, Product, Tag
from tests.oracle.models import Employee, Kit, Node, Note, Page, Person, Seat, Stock
from tests.support.marks import not_on_contrary_site

pytestmark = pytest.mark.django_db
EDITED = "It has been edited since the import."
EVERYTHING = Missing(delete=True, limit=1.0)


@pytest.fixture
def receiver(request):
    def connect(signal, sender):
        def decorate(function):
            signal.connect(function, sender, weak=False)
            request.addfinalizer(lambda: signal.disconnect(function, sender))

        return decorate

    return connect


def stock(*skus, **values):
    return [{"sku": sku, "stock": 5, **values} for sku in skus]


def test_it_removes_what_was_created_and_restores_what_was_changed(shops):
    red, blue = (Tag.objects.create(name=name) for name in ("red", "blue"))
    for sku in "AB":
        Product.objects.create(shop=shops[0], sku=sku, name=" Old\r\n", price=1).tags.set([red])
    before = tables()
    rows = [{"sku": sku, "name": sku, "tags": [blue.pk]} for sku in "ACD"]
    imported = load(Product, rows, ["shop", "sku"], scope={"shop": shops[0]})
    assert undo(imported).job.result == {"removed": 2, "restored": 1, "kept": 0}
    assert tables() == before


@not_on_contrary_site
@pytest.mark.parametrize("missing", [None, EVERYTHING], ids=["changed", "deleted"])
def test_every_kind_of_value_comes_back_exactly(missing):
    catalog.Specimen.objects.create(
        **{"key": 1, "text": " a\r\n\\ ", "note": "", "big": 2**62, "ratio": 0.1 + 0.2},
        **{"amount": Decimal("1.500"), "flag": False, "day": date(1, 1, 1), "token": uuid4()},
        **{"moment": datetime(2026, 10, 25, 1, 30, 0, 123456, UTC), "time": time(1, 2, 3, 4)},
        **{"span": timedelta(-1, 2, 3), "address": "::1", "data": {"a": [1.5, None, "é"]}},
        **{"blob": b"\0\xff", "words": ["two", "words"], "rank": 9},
    )
    catalog.Specimen.objects.create(key=2, note=None, blob=b"", data="text", words=[])
    before = tables()
    values = {"text": "x", "note": "n", "big": 1, "ratio": 1, "amount": 1, "flag": True}
    values |= {"day": "2020-01-01", "moment": "2020-01-01T00:00Z", "time": "01:00", "rank": 1}
    values |= {"span": timedelta(1), "token": uuid4(), "address": "1.1.1.1", "data": [1]}
    values |= {"blob": b"x", "words": ["one"]}
    rows = [{"key": key, **values} for key in ((3,) if missing else (1, 2))]
    imported = load(catalog.Specimen, rows, ["key"], missing=missing)
    assert not imported.skips
    assert undo(imported).job.result["restored"] == 2
    assert tables() == before


def test_the_journal_holds_a_value_as_its_field_stores_it():
    catalog.Specimen.objects.create(key=1, words=["as", "stored"])
    load(catalog.Specimen, [{"key": 1, "words": ["new"]}], ["key"])
    assert json.loads(JournalRow.objects.get().entry)["old"][0][2] == {"words": "as stored"}


@pytest.mark.parametrize(
    ("model", "key", "rows"),
    [
        (Seat, ["pk"], [{"row": 1, "number": n, "holder": f"h{n}"} for n in range(4)]),
        (catalog.Article, ["pk"], [{"id": uuid4(), "title": title} for title in "abcd"]),
        (Kit, ["sku"], [{"sku": sku, "parts": 1} for sku in "abcd"]),
    ],
    ids=["a composite key", "a UUID", "several tables"],
)
def test_other_kinds_of_table(model, key, rows):
    load(model, rows[:3], key)
    before, last = tables(), [*rows[0]][-1]
    changed = [{**row, last: type(row[last])(7 + n)} for n, row in enumerate(rows)]
    imported = load(model, changed[1:], key, missing=EVERYTHING)
    assert undo(imported).job.result == {"removed": 1, "restored": 3, "kept": 0}
    assert tables() == before


def test_later_edits_are_kept_and_listed():
    Stock.objects.bulk_create(Stock(sku=sku, stock=1) for sku in "ABC")
    imported = load(Stock, stock(*"ABCDEFG"))
    Stock.objects.filter(sku__in="AD").update(reserved=2)
    Stock.objects.filter(sku__in="BE").delete()
    Stock.objects.get(sku="F").save()
    undone = undo(imported)
    assert undone.job.result == {"removed": 2, "restored": 1, "kept": 3}
    assert sorted(skip.error for skip in undone.skips) == [
        "It has been deleted since the import.",
        *[EDITED] * 2,
    ]
    assert [*Stock.objects.order_by("sku").values_list("sku", "stock")] == [
        *(("A", 5), ("C", 1), ("D", 5))
    ]


def test_a_new_row_is_kept_while_something_refers_to_it():
    imported = load(Person, [{"name": name} for name in "abc"], ["name"])
    Page.objects.create(code="p", hidden=True).readers.add(Person.objects.get(name="a"))
    imported_stock = load(Stock, stock("A", "B"))
    Note.objects.create(stock=Stock.objects.get(sku="A"))
    assert [skip.error for skip in undo(imported).skips] == ["It is in use by pages."]
    assert [skip.error for skip in undo(imported_stock).skips] == ["It is in use by notes."]
    assert (Person.objects.get().name, Stock.objects.get().sku) == ("a", "A")
    assert Note.objects.count() == Page._base_manager.get().readers.count() == 1


def test_a_link_that_was_added_since_is_an_edit(shops):
    imported = load(Product, [{"sku": "A", "name": "A"}], None, scope={"shop": shops[0]})
    Product.objects.get().tags.create(name="later")
    assert kept(undo(imported)) == {"A": EDITED}


def test_a_parent_is_kept_with_its_edited_child():
    rows = [{"code": each[0], "parent__code": each[1:]} for each in ["a", "ba", "cb", "d"]]
    imported = load(catalog.Category, rows, ["code"], step={"chunk_size": 2})
    catalog.Category.objects.filter(code="c").update(code="C")
    assert kept(undo(imported)).keys() == {"a", "b", "C"}
    assert catalog.Category.objects.count() == 3


@pytest.mark.parametrize(("model", "parent"), [(Employee, "manager"), (Node, "parent")])
def test_rows_that_name_each_other(model, parent):
    pairs = ["ab", "bc", "ca", "dd", "ea"]
    imported = load(model, [{"code": c, f"{parent}__code": p} for c, p in pairs], ["code"])
    assert model.objects.count() == 5
    if connection.vendor == "mysql" and model is Node:
        # MySQL checks each DELETE at once, so nothing can delete such rows.
        assert undo(imported).job.result == {"removed": 1, "restored": 0, "kept": 4}
    else:
        assert undo(imported).job.result == {"removed": 5, "restored": 0, "kept": 0}
    connection.check_constraints()


def test_a_unique_value_goes_back_once_its_new_holder_has_gone():
    Person.objects.create(name="a", email="x@example.com")
    before = tables()
    rows = [{"name": "a", "email": "y@example.com"}, {"name": "b", "email": "x@example.com"}]
    assert undo(load(Person, rows, ["name"])).job.result["kept"] == 0
    assert tables() == before


def test_a_value_that_another_row_has_taken_since_stays():
    Person.objects.create(name="a", email="x@example.com")
    imported = load(Person, [{"name": "a", "email": "y@example.com"}], ["name"])
    Person.objects.create(name="b", email="x@example.com")
    assert undo(imported).job.result == {"removed": 0, "restored": 0, "kept": 1}


def test_a_former_related_row_that_is_gone_keeps_the_row(shops):
    old, new = (Brand.objects.create(code=code, shop=shops[0]) for code in "on")
    Product.objects.create(shop=shops[0], sku="A", name="A", brand=old)
    rows = [{"sku": "A", "brand": new.pk}]
    imported = load(Product, rows, ["shop", "sku"], scope={"shop": shops[0]})
    old.delete()
    assert kept(undo(imported)) == {"A": "Its former brand has been deleted since the import."}


def test_what_the_sites_code_added_goes_too_unless_it_was_edited(receiver):
    @receiver(signals.post_save, Order)
    def add_line(instance, created, **kwargs):
        if created:
            instance.lines.create(sku="fee", quantity=1)

    imported = load(Order, [{"number": n, "customer": "c"} for n in "123"], ["number"])
    OrderLine.objects.filter(order__number="1").update(quantity=2)
    Order.objects.get(number="2").lines.create(sku="later", quantity=1)
    assert kept(undo(imported)).keys() == {"1", "2"}
    assert OrderLine.objects.count() == 3


def test_an_old_row_that_the_sites_code_attached_is_never_deleted(receiver):
    Order.objects.create(number="0", customer="c").lines.create(sku="old", quantity=1)

    @receiver(signals.post_save, Order)
    def adopt(instance, **kwargs):
        OrderLine.objects.update(order=instance)

    assert undo(load(Order, [{"number": "1", "customer": "c"}], ["number"])).job.result["kept"] == 1
    assert OrderLine.objects.count() == 1


@pytest.mark.parametrize("bulk", [False, True])
def test_it_goes_through_the_sites_code_as_the_import_did(monkeypatch, bulk):
    Stock.objects.bulk_create(Stock(sku=sku, stock=1) for sku in "AB")
    calls, save, delete = [], Stock.save, Stock.delete

    def own_save(row):
        if (row.sku, row.stock) == ("B", 1):
            raise ValidationError("Stock cannot go down.")
        calls.append(f"save {row.sku}")
        save(row)

    monkeypatch.setattr(Stock, "save", own_save)
    monkeypatch.setattr(Stock, "delete", lambda row: (calls.append(row.sku), delete(row)))
    imported = load(Stock, stock(*"ABC"), bulk=bulk)
    calls.clear()
    errors = [skip.error for skip in undo(imported).skips]
    assert (calls, errors) == (([], []) if bulk else (["save A", "C"], ["Stock cannot go down."]))


def test_plain_rows_take_a_few_statements():
    Stock.objects.bulk_create(Stock(sku=f"{n}") for n in range(400))
    imported = load(Stock, stock(*map(str, range(800))))
    with CaptureQueriesContext(connection) as queries:
        assert undo(imported).job.result == {"removed": 400, "restored": 400, "kept": 0}
    assert sum("oracle_" in query["sql"] for query in queries) < 40


def test_imports_can_be_undone_the_newest_first():
    first, second = (load(catalog.Product, [{"sku": "A", "name": name}]) for name in "12")
    assert [undo(each).job.result["kept"] for each in (second, first)] == [0, 0]
    assert not catalog.Product.objects.exists()


def test_an_undo_that_had_to_keep_every_row_can_be_tried_again():
    first, second = (load(catalog.Product, [{"sku": "A", "name": name}]) for name in "12")
    assert [undo(each).job.result["kept"] for each in (first, first, second, first)] == [1, 1, 0, 0]
    assert not catalog.Product.objects.exists()
    with pytest.raises(IllegalTransition, match="undone already"):
        undo(first)


def test_the_same_parameters_can_run_again_but_the_undo_cannot():
    definition = loader(Article, [{"sku": "A", "price": 1}], None)
    imported = finish(definition.enqueue())
    waiting = operations.undo(imported.execution.id)
    assert operations.undo(imported.execution.id) == waiting
    testing.drain()
    again = finish(definition.enqueue())
    assert (again.status, Article.objects.count()) == ("COMPLETED", 1)
    with pytest.raises(IllegalTransition, match="undone already"):
        operations.undo(imported.execution.id)
    assert undo(again).job.result["removed"] == 1


def test_a_failed_import_is_undone_and_cannot_be_resumed():
    rows = [{"sku": "A", "price": price} for price in (1, 2, "x")]
    definition = loader(Article, rows, None, {"chunk_size": 2, "skip": None})
    imported = finish(definition.enqueue(), raise_errors=False)
    assert undo(imported).job.result["removed"] == 2
    with pytest.raises(JobAbandoned):
        operations.restart(imported.execution.id)
    rows[2]["price"] = 3
    finish(definition.enqueue())
    assert Article.objects.count() == 3


def test_it_is_refused_while_the_import_is_under_way_or_without_a_record():
    imported = load(Stock, stock("A"), undoable=False)
    with pytest.raises(IllegalTransition, match="nothing to undo"):
        operations.undo(imported.execution.id)
    definition = loader(Stock, [*stock("B"), {"sku": ""}], step={"chunk_size": 1, "skip": None})
    failed = finish(definition.enqueue(), raise_errors=False)
    operations.restart(failed.execution.id)
    with pytest.raises(IllegalTransition, match="under way"):
        operations.undo(failed.execution.id)


def test_a_step_that_began_without_a_record_cannot_be_undone():
    options, rows = {}, [*stock("A"), {"sku": ""}]

    @batch_job
    def changing(run):
        run.chunks("load", reader=rows, writer=ModelWriter(Stock, **options), chunk_size=1)

    failed = finish(changing.enqueue(), raise_errors=False)
    options["undoable"], rows[1]["sku"] = True, "B"
    resumed = finish(operations.restart(failed.execution.id))
    with pytest.raises(IllegalTransition, match="nothing to undo"):
        operations.undo(resumed.execution.id)


def test_several_steps_and_a_writer_of_the_jobs_own():
    @batch_job
    def orders(run):
        writer, rows = ModelWriter(Order, undoable=True), [{"number": "1", "customer": "c"}]
        run.chunks("orders", reader=rows, writer=lambda items: writer(items) and None)
        lines = [{"order__number": "1", "sku": "a", "quantity": 1}]
        run.chunks("lines", reader=lines, writer=ModelWriter(OrderLine, undoable=True))
        run.chunks("stock", reader=stock("A"), writer=ModelWriter(Stock))

    imported = finish(orders.enqueue())
    [report] = finish(operations.undo(imported.execution.id, preview=True)).job.result.values()
    assert report["notices"] == ["The step “stock” has kept no record, so what it did stays."]
    assert (report["removed"], Order.objects.count()) == (2, 1)
    assert undo(imported).job.result == {"removed": 2, "restored": 0, "kept": 0}


def test_outside_a_step_nothing_could_be_recorded():
    with pytest.raises(ImproperlyConfigured, match="only in the steps of"):
        ModelWriter(Stock, undoable=True)(stock("A"))
    assert not Stock.objects.exists()


def test_a_column_that_was_added_or_removed_since():
    imported = load(Stock, stock("A", "B"))
    entry = json.loads(JournalRow.objects.get().entry)
    JournalRow.objects.update(entry=json.dumps(entry | {"columns": [*entry["columns"], "gone"]}))
    with pytest.raises(InputChanged, match="no longer has the field gone"):
        undo(imported)

    earlier = StoredRows(Stock, "default", ["id", "sku", "stock"])
    digests = [*earlier.digests(entry["created"]).values()]
    JournalRow.objects.update(
        entry=json.dumps(entry | {"columns": earlier.columns, "digests": digests})
    )
    Stock.objects.filter(sku="A").update(reserved=1)
    assert undo(imported).job.result == {"removed": 1, "restored": 0, "kept": 1}


def test_the_journal_is_pruned_with_the_instance():
    load(Stock, stock("A"))
    assert JournalRow.objects.exists()
    operations.prune(timedelta(microseconds=1))
    assert not JournalRow.objects.exists()


def test_the_command_previews_and_confirms():
    imported, output = load(Stock, stock("A")), StringIO()
    call_command("batch", "undo", str(imported.execution.id), "--preview", stdout=output)
    testing.drain()
    assert Stock.objects.exists()
    call_command("batch", "confirm", str(Job.objects.latest("pk").job_id), stdout=output)
    testing.drain()
    assert not Stock.objects.exists()
