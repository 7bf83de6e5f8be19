"""`scope`, `fields`, `related`, many-to-many columns and `clean`."""

from functools import partial

import pytest
from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.db import IntegrityError, transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from batchmeta.exceptions import OutputError
from batchmeta.writers import ModelWriter
from tests.imports.models import Brand, Product, Tag
from tests.writers.conftest import either_path  # noqa: F401

pytestmark = pytest.mark.usefixtures("either_path")
BY_SKU = {"on_conflict": "update", "unique_fields": ["shop", "sku"]}


@pytest.fixture
def ours(shops):
    return partial(ModelWriter, Product, scope={"shop_id": shops[0].pk})


@pytest.fixture
def theirs(shops):
    brand = Brand.objects.create(shop=shops[1], code="ac", name="Theirs")
    return Product.objects.create(shop=shops[1], sku="A", name="Theirs", barcode="1", brand=brand)


def write(writer, *items):
    with transaction.atomic():
        return writer.write_each(items, lambda e: isinstance(e, ValidationError | IntegrityError))


def tags_of(sku):
    return sorted(Product.objects.get(sku=sku).tags.values_list("name", flat=True))


@pytest.mark.parametrize(
    "options",
    [
        {"on_conflict": "update"},
        {"on_conflict": "update", "unique_fields": ["barcode"]},
        {"on_conflict": "ignore", "unique_fields": ["barcode"]},
        {"update_fields": ["name"], "unique_fields": ["barcode"]},
    ],
)
@pytest.mark.parametrize("make", [dict, Product])
def test_no_key_reaches_a_row_outside_the_scope(ours, theirs, options, make):
    before = list(Product.objects.values())
    item = make(id=theirs.pk, barcode="1", sku="A", name="Ours", shop_id=theirs.shop_id)
    assert list(write(ours(**options), item, item).refused) == [0, 1]
    assert list(Product.objects.values()) == before


def test_the_scope_is_set_on_every_row_whatever_the_file_says(ours, theirs, shops):
    write(ours(**BY_SKU), {"sku": "A", "name": "Ours", "shop": theirs.shop_id})
    assert dict(Product.objects.values_list("shop", "name")) == {
        shops[0].pk: "Ours",
        shops[1].pk: "Theirs",
    }


def test_neither_an_id_nor_a_code_names_a_row_of_another_scope(ours, theirs, shops):
    names = [{"brand_id": theirs.brand_id}, {"brand__code": "ac"}, {"brand": theirs.brand}]
    names += [{"replaces": theirs.pk}, {"replaces__barcode": "1"}]
    items = [{"sku": f"N{n}", "name": "x", **each} for n, each in enumerate(names)]
    assert len(write(ours(), *items).refused) == len(items)
    own = Brand.objects.create(shop=shops[0], code="ac", name="Ours")
    write(ours(), items[1])
    assert Product.objects.get(sku="N1").brand == own


def test_a_refused_parent_does_not_lend_its_id(ours, theirs):
    parent = {"id": theirs.pk, "sku": "P", "name": "x", "replaces": None}
    child = parent | {"id": theirs.pk + 1, "sku": "C", "replaces": theirs.pk}
    assert len(write(ours(on_conflict="update"), parent, child).refused) == 2


def test_related_says_what_may_be_named(ours, theirs):
    Brand.objects.create(shop=None, code="all", name="Shared")
    writer = ours(related={"brand": Brand.objects.filter(shop=None)})
    items = [{"sku": code, "name": "x", "brand__code": code} for code in ("ac", "all")]
    assert list(write(writer, *items).refused) == [0]
    with pytest.raises(ImproperlyConfigured, match="a queryset of what brand points to"):
        ours(related={"brand": Tag.objects.all()})


@pytest.mark.parametrize("column", ["price", "id", "brand__name", "brand_id", "tags"])
def test_fields_is_all_that_a_file_may_set(ours, column):
    options = {"fields": ["name", "brand__code"], **BY_SKU}
    item = {"sku": "A", "name": "x", "brand__code": "", column: "999"}
    with pytest.raises(OutputError, match=f"nothing in fields= for '{column}'"):
        write(ours(**options), item)
    assert not write(ours(ignore_unknown=True, **options), item).refused
    assert Product.objects.exclude(pk=999).get().price == 0


class TestManyToMany:
    @pytest.fixture(autouse=True)
    def _tags(self, db):
        Tag.objects.bulk_create(Tag(name=name) for name in ("red", "blue", "a|b"))

    def test_cells_set_the_links_and_count_as_changes(self, ours):
        writer = ours(natural_keys={"tags": "name"}, skip_unchanged=True, **BY_SKU)

        def counts(**cells):
            report = write(writer, *({"sku": k, "name": "x", "tags": v} for k, v in cells.items()))
            return [*report.counters.row_counts().values(), len(report.refused)]

        assert counts(A="red | blue|red", B='["a|b"]', C="", D="green") == [3, 0, 0, 1]
        assert [*map(tags_of, "ABC")] == [["blue", "red"], ["a|b"], []]
        assert counts(A=["blue", "red"], B="", C="red") == [0, 2, 1, 0]
        assert [*map(tags_of, "ABC")] == [["blue", "red"], [], ["red"]]

    def test_rows_with_no_key_get_their_links_by_id(self, ours):
        red = Tag.objects.get(name="red")
        write(ours(), *({"sku": s, "name": "x", "tags": t} for s, t in [("A", ""), ("B", red.pk)]))
        assert (tags_of("A"), tags_of("B")) == ([], ["red"])

    def test_links_that_the_file_cannot_name_stay(self, ours):
        write(ours(), {"sku": "A", "name": "x", "tags__name": "red|blue"})
        writer = ours(related={"tags": Tag.objects.exclude(name="red")}, **BY_SKU)
        assert write(
            writer, {"sku": "A", "tags__name": "red"}, {"sku": "A", "tags__name": ""}
        ).refused
        assert tags_of("A") == ["red"]

    def test_ignore_unknown_passes_over_a_column_that_no_option_names(self, ours):
        assert not write(ours(ignore_unknown=True), {"sku": "A", "name": "x", "tags": "?"}).refused


def test_clean_sees_the_stored_row_with_the_items_changes(ours):
    writer = ours(clean=True, **BY_SKU)
    write(writer, {"sku": "A", "name": "Two  words", "price": 5}, {"sku": "B", "name": "Gift"})
    report = write(writer, {"sku": "A", "name": "Gift"}, {"sku": "B", "barcode": "7"})
    assert report.refused[0].error_dict["price"][0].code == "gift"
    assert list(Product.objects.order_by("sku").values_list("name", "price", "barcode")) == [
        ("Two words", 5, None),
        ("Gift", 0, "7"),
    ]


ITEMS = st.fixed_dictionaries(
    {"sku": st.sampled_from("ABC"), "barcode": st.sampled_from("123")},
    optional={
        "name": st.sampled_from(["Gift", "a  b"]),
        "price": st.sampled_from("01"),
        "tags__name": st.sampled_from(["", "red", "red|blue", "green"]),
    },
)


@pytest.mark.once
@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(ITEMS, min_size=2, max_size=7),
    st.sampled_from(["update", "ignore"]),
    st.sampled_from([["shop", "sku"], ["barcode"]]),
    st.booleans(),
)
@pytest.mark.slow
def test_a_batch_gives_what_one_item_at_a_time_does(ours, theirs, items, conflict, key, clean):
    def result(batches):
        writer, refused = ours(on_conflict=conflict, unique_fields=key, clean=clean), []
        with transaction.atomic():
            Tag.objects.bulk_create(Tag(name=name) for name in ("red", "blue"))
            for batch in batches:
                report = write(writer, *batch)
                refused += [place in report.refused for place in range(len(batch))]
            columns = ("shop", "sku", "name", "price", "barcode", "tags__name")
            rows = list(Product.objects.order_by("pk", "tags__name").values_list(*columns))
            transaction.set_rollback(True)
        return refused, rows

    assert result([items]) == result([item] for item in items)
