"""`CollectionWriter`. It needs the `mongodb` extra."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

# First, since it says what to install if pymongo is missing.
from batchmeta.databases.mongodb import database, trace  # isort: skip

from pymongo import InsertOne, UpdateOne
from pymongo.errors import BulkWriteError, DuplicateKeyError, WriteError

from batchmeta.exceptions import OutputError

__all__ = ["CollectionWriter"]

DUPLICATE_KEY = 11000


class CollectionWriter:
    """Writes dicts to a collection of MONGODB_URL's database, in the chunk's transaction.

    It inserts; with `on_conflict` it updates or keeps the documents that match on `unique_fields`.
    """

    def __init__(
        self,
        collection: str,
        *,
        on_conflict: Literal["update", "ignore"] | None = None,
        unique_fields: Iterable[str] = ("_id",),
    ) -> None:
        if not isinstance(collection, str):
            raise TypeError(f"CollectionWriter takes a collection's name, not {collection!r}.")
        if on_conflict not in (None, "update", "ignore"):
            raise ValueError(f"on_conflict is 'update' or 'ignore', not {on_conflict!r}.")
        self.collection = collection
        self.on_conflict = on_conflict
        self.unique_fields = tuple(unique_fields)
        if isinstance(unique_fields, str) or not self.unique_fields:
            raise ValueError(f"unique_fields takes a list of names, not {unique_fields!r}.")

    def __call__(self, items: list[Any]) -> None:
        """Write the items with one bulk write, and raise the error of the first that fails."""
        if not trace.current.get():
            raise OutputError(
                "CollectionWriter commits with the checkpoint, so it writes only in a step's "
                "transaction, with REPOSITORY set to batchmeta.repository.mongodb.MongoRepository."
            )
        if not items:
            return
        try:
            database()[self.collection].bulk_write([self._operation(item) for item in items])
        except BulkWriteError as error:
            # Its own message buries the reason among counters.
            first = error.details["writeErrors"][0]
            kind = DuplicateKeyError if first["code"] == DUPLICATE_KEY else WriteError
            raise kind(first["errmsg"], first["code"]) from None

    def _operation(self, item: Any) -> InsertOne[dict[str, Any]] | UpdateOne:
        if not isinstance(item, Mapping):
            raise OutputError(f"CollectionWriter takes dicts, not a {type(item).__name__}.")
        # A copy, since pymongo adds an _id.
        document = dict(item)
        if not self.on_conflict:
            return InsertOne(document)
        if missing := [name for name in self.unique_fields if document.get(name) is None]:
            raise ValueError(f"An item has no {missing[0]!r}, which is one of unique_fields.")
        if paths := [name for name in map(str, document) if "." in name or name.startswith("$")]:
            raise ValueError(f"With on_conflict, a key has no dot or leading $: {paths[0]!r}.")
        # $eq, so that a value that looks like an operator is only a value.
        key = {name: {"$eq": document[name]} for name in self.unique_fields}
        if self.on_conflict == "ignore":
            return UpdateOne(key, {"$setOnInsert": document}, upsert=True)
        fixed = {"_id": document.pop("_id")} if "_id" in document else {}
        return UpdateOne(key, {"$set": document, "$setOnInsert": fixed}, upsert=True)
