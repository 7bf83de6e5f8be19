"""`ModelWriter` leaves in every table what each app's own code does."""

from decimal import Decimal

import pytest
from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.utils import translation
from djmoney.money import Money
from oscar.core.loading import get_model
from treebeard.forms import movenodeform_factory

from batchmeta import Skip, Table, batch_job, operations, testing
from batchmeta.exceptions import OutputError
from batchmeta.writers import ModelWriter
from tests.packages import oracle
from tests.packages.store import models

pytestmark = [pytest.mark.django_db, pytest.mark.filterwarnings("ignore:Using .* is deprecated")]
NAMES = [
    {"code": "a", "name": "New"},
    {"code": "b", "name": "Added"},
    {"code": "c", "name": "x" * 21},
]


@pytest.fixture
def job(tmp_path):
    def define(model, rows, key="code", **options):
        (path := tmp_path / "in.csv").write_bytes(oracle.as_csv(rows))

        @batch_job
        def load(run):
            matching = {"on_conflict": "update", "unique_fields": [key]} if key else {}
            writer = ModelWriter(model, **matching, **options)
            skip = Skip(ValidationError, IntegrityError)
            run.chunks("load", reader=Table(path), writer=writer, skip=skip)

        return load

    return define


def save_each(model, rows, key="code", convert=lambda row: row):
    """The loop that the app's author would write. It returns how many rows it refuses."""
    refused = 0
    for row in rows:
        try:
            values = convert(dict(row))
            tags = values.pop("tags", None)
            instance = model.objects.filter(**{key: row[key]}).first() or model()
            for name, value in values.items():
                setattr(instance, name, value)
            instance.full_clean()
        except (ValidationError, model.DoesNotExist):
            refused += 1
            continue
        instance.save()
        if tags is not None:
            instance.tags.set(tags)
    return refused


def compare(load, by_hand):
    """Also check that a preview changes nothing, and foresees the counts."""
    before, refused, counts = oracle.tables(), [], []

    def run():
        [outcome] = operations.outcomes(testing.run(load).id)
        counts.extend([outcome.created_count, outcome.updated_count, outcome.skip_count])

    expected = oracle.after(lambda: refused.append(by_hand()))
    assert oracle.after(run) == expected != before
    assert refused == counts[2:]
    preview = load.using(preview=True).enqueue()
    testing.drain()
    report = preview.current().result["load"]
    assert ([report[name] for name in ("created", "updated", "skipped")], oracle.tables()) == (
        counts,
        before,
    )


@pytest.mark.parametrize("language", ["en", "de"])
@pytest.mark.parametrize(
    "model",
    [models.Tracked, models.Audited, models.Vehicle, models.Car, models.Translated, models.Article],
)
def test_names(job, model, language):
    model.objects.create(code="a", name="Old")
    rows = NAMES[:2] if model is models.Article else NAMES  # Only its form validates a translation.
    with translation.override(language):
        compare(job(model, rows), lambda: save_each(model, rows))


def with_parent(model):
    def convert(row):
        code = row.pop("parent__code")
        return row | {"parent": model.objects.get(code=code) if code else None}

    return convert


def tree(**parents):
    return [
        {"code": code, "name": code, "parent__code": parent} for code, parent in parents.items()
    ]


def test_mptt_inserts_and_moves(job):
    save = lambda rows: save_each(models.Genre, rows, convert=with_parent(models.Genre))  # noqa: E731
    save(tree(rock="", punk="rock", oi="punk", jazz="", bop="jazz"))
    rows = tree(ska="rock", punk="jazz", bop="oi", dub="ska", oi="", folk="none", rock="bop")
    compare(job(models.Genre, rows), lambda: save(rows))


def test_safedelete_neither_updates_nor_names_a_deleted_row(job):
    models.Folder.objects.create(code="gone", name="Old").delete()
    rows = tree(gone="", a="gone", b="", c="b")
    compare(
        job(models.Folder, rows),
        lambda: save_each(models.Folder, rows, convert=with_parent(models.Folder)),
    )


def test_money(job):
    models.Priced.objects.create(code="a", name="a", price=Money(5, "GBP"))
    cells = [("a", "7.50", "USD"), ("b", "2", "EUR"), ("c", "0.50", "EUR"), ("d", "3", "XYZ1")]
    rows = [
        {"code": c, "name": c, "price": price, "price_currency": in_} for c, price, in_ in cells[:3]
    ]

    def convert(row):
        return row | {"price": Money(Decimal(row["price"]), row.pop("price_currency"))}

    compare(job(models.Priced, rows), lambda: save_each(models.Priced, rows, convert=convert))
    ModelWriter(models.Priced)([{"code": "e", "name": "e", "price": Money(4, "CHF")}])
    assert models.Priced.objects.get(code="e").price == Money(4, "CHF")


@pytest.mark.parametrize("column", ["tags", "tags__name"])
def test_taggit(job, column):
    models.Tagged.objects.create(code="a", name="a").tags.set(["old", "red"])
    tags = {"a": ["red", "new wine"], "b": ["blue"], "c": []}
    rows = [{"code": code, "name": code, column: "|".join(each)} for code, each in tags.items()]
    by_hand = [{"code": code, "name": code, "tags": each} for code, each in tags.items()]
    compare(job(models.Tagged, rows), lambda: save_each(models.Tagged, by_hand))


def test_an_object_is_not_the_name_of_a_tag():
    with pytest.raises(ValidationError, match="is an object, not text"):
        ModelWriter(models.Tagged)([{"code": "a", "name": "a", "tags": [{"name": "red"}]}])


@pytest.mark.parametrize("key", [None, "code"])
def test_treebeard_is_refused_without_its_form(job, key):
    with pytest.raises(OutputError, match=r"needs a column for 'path', 'depth'.* form="):
        testing.run(job(models.Node, NAMES, key))
    assert not models.Node.objects.exists()


def test_treebeard_with_its_form(job):
    form, parents = movenodeform_factory(models.Node), {"a": "", "b": "a", "c": "b", "d": "a"}

    def by_hand():
        for code, parent in parents.items():
            node = models.Node.objects.filter(code=parent).first()
            data = {"treebeard_position": "first-child", "treebeard_ref_node": node and node.pk}
            bound = form({"code": code, "name": code, **data})
            assert bound.is_valid()
            bound.save()
        return 0

    rows = [{"code": c, "name": c, "treebeard_ref_node__code": p} for c, p in parents.items()]
    compare(job(models.Node, rows, form=form), by_hand)


def test_oscar_hides_the_children_of_a_hidden_category(job):
    category = get_model("catalogue", "Category")
    root = category.objects.add_root({"code": "a", "name": "A"})
    category.objects.add_child(root, {"code": "b", "name": "B"})
    rows = [
        {"code": "a", "name": "A", "is_public": False},
        {"code": "b", "name": "Renamed", "is_public": True},
    ]
    load = job(category, rows)
    compare(load, lambda: save_each(category, rows))
    testing.run(load)
    assert not category.objects.get(code="b").ancestors_are_public


def test_oscar_closes_a_stock_alert(job, stock_record):
    record, rows = type(stock_record), [{"partner_sku": "s", "num_in_stock": 50}]
    load = job(record, rows, "partner_sku", queryset=record.objects.all())
    compare(load, lambda: save_each(record, rows, "partner_sku"))
    testing.run(load)
    assert [alert.status for alert in stock_record.alerts.all()] == ["Closed"]


def test_sorted_links_are_changed_by_their_order_and_never_written_in_bulk():
    a, b = (models.Genre.objects.create(code=code, name=code) for code in "ab")
    (playlist := models.Playlist.objects.create(code="p", name="p")).genres.set([a, b])
    items = [{"code": "p", "name": "p", "genres__code": "b|a"}]
    options = {"on_conflict": "update", "unique_fields": ["code"]}
    ModelWriter(models.Playlist, skip_unchanged=True, **options)(items)
    assert [*playlist.genres.all()] == [b, a]
    with pytest.raises(OutputError, match="genres"):
        ModelWriter(models.Playlist, bulk=True, **options)(items)


def test_a_protected_state_refuses_only_another_value():
    models.Ticket.objects.create(code="a", name="Old")
    writer = ModelWriter(models.Ticket, on_conflict="update", unique_fields=["code"])
    writer([{"code": "a", "name": "New", "state": "new"}])
    with pytest.raises(ValidationError, match="Direct state modification"):
        writer([{"code": "a", "name": "Newer", "state": "done"}])
    assert models.Ticket.objects.values_list("name", "state").get() == ("New", "new")
