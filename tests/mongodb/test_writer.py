import pytest
from pymongo.errors import DuplicateKeyError

from batchmeta import testing
from batchmeta.exceptions import OutputError
from batchmeta.writers.mongodb import CollectionWriter
from tests.engine.jobs import one_step

pytestmark = [pytest.mark.db("mongodb"), pytest.mark.usefixtures("mongodb")]


def load(items, **options):
    testing.run(one_step(reader=items, writer=CollectionWriter("items", **options), chunk_size=10))


def stored(mongodb):
    return list(mongodb.items.find(projection={"_id": False}).sort("sku"))


def test_it_inserts_and_leaves_the_items_alone(mongodb):
    items = [{"sku": 1, "No.": "$5"}, {"sku": 2}]
    load(items)
    assert stored(mongodb) == items


def test_a_duplicate_fails_the_whole_chunk(mongodb):
    with pytest.raises(DuplicateKeyError, match=r"^E11000 .* dup key: \{ _id: 1 \}"):
        load([{"_id": 1}, {"_id": 2}, {"_id": 1}])
    assert stored(mongodb) == []


@pytest.mark.parametrize(
    ("on_conflict", "expected"),
    [
        ("update", [{"sku": 1, "price": 6, "stock": 9}, {"sku": 2, "price": 8}]),
        ("ignore", [{"sku": 1, "price": 5, "stock": 9}, {"sku": 2, "price": 7}]),
    ],
)
@pytest.mark.parametrize("key", ["_id", "sku"])
def test_items_with_one_key_act_in_turn(mongodb, on_conflict, expected, key):
    mongodb.items.insert_one({"_id": 1, "sku": 1, "price": 5, "stock": 9})
    items = [{"sku": 1, "price": 6}, {"sku": 2, "price": 7}, {"sku": 2, "price": 8}]
    items = [{"_id": item["sku" if key == "_id" else "price"], **item} for item in items]
    load(items, on_conflict=on_conflict, unique_fields=[key])
    assert stored(mongodb) == expected


def test_a_key_that_looks_like_an_operator_matches_nothing(mongodb):
    mongodb.items.insert_one({"sku": 1, "price": 5})
    load([{"sku": {"$ne": 0}, "price": 0}], on_conflict="update", unique_fields=["sku"])
    assert stored(mongodb) == [{"sku": 1, "price": 5}, {"sku": {"$ne": 0}, "price": 0}]


@pytest.mark.parametrize(
    ("item", "error", "message"),
    [
        (7, OutputError, "takes dicts"),
        ({"sku": 1}, ValueError, "has no '_id'"),
        ({"_id": 1, "a.b": 1}, ValueError, "no dot"),
    ],
)
def test_bad_items(item, error, message):
    with pytest.raises(error, match=message):
        load([item], on_conflict="update")


@pytest.mark.parametrize(
    "options", [{"on_conflict": "replace"}, {"unique_fields": "sku"}, {"unique_fields": []}]
)
def test_bad_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        CollectionWriter("items", **options)


def test_it_refuses_to_write_where_nothing_could_roll_it_back(mongodb):
    with pytest.raises(OutputError, match="MongoRepository"):
        CollectionWriter("items")([{"sku": 1}])
    assert stored(mongodb) == []
