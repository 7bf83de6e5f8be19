"""Spring Batch's four collections, one for skipped items, and their indexes."""

from bson import CodecOptions, Int64
from pymongo import IndexModel, ReturnDocument
from pymongo.collection import Collection

from batchmeta import conf
from batchmeta.databases.mongodb import trace
from batchmeta.databases.mongodb.client import Document, database, outside_transaction
from batchmeta.databases.mongodb.transactions import MAJORITY
from batchmeta.exceptions import Unsupported

INSTANCES = "job_instance"
EXECUTIONS = "job_execution"
STEPS = "step_execution"
SEQUENCES = "sequences"
SKIPS = "skipped_item"

SKIP_ORDER = ["stepExecutionId", "stepVersion", "number"]
INDEXES = {
    INSTANCES: [
        IndexModel("jobInstanceId", unique=True),
        IndexModel(["jobName", "jobKey"], unique=True),
        IndexModel(["jobName", "jobInstanceId"]),
    ],
    EXECUTIONS: [
        IndexModel("jobExecutionId", unique=True),
        IndexModel(["jobInstanceId", "jobExecutionId"]),
        IndexModel(["jobName", "jobExecutionId"]),
        IndexModel(["status", "jobExecutionId"]),
    ],
    STEPS: [
        IndexModel("stepExecutionId", unique=True),
        IndexModel(["jobExecutionId", "stepExecutionId"]),
    ],
    SKIPS: [IndexModel(SKIP_ORDER)],
}


def collection(name: str) -> Collection[Document]:
    """Return one of the collections, under TABLE_PREFIX."""
    return database().get_collection(
        conf.table(name).upper(),
        CodecOptions(tz_aware=True),
        # A transaction has its own.
        write_concern=None if trace.current.get() else MAJORITY,
    )


def prepare() -> None:
    """Make what is missing. Without the unique index, two first launches would both succeed."""
    with outside_transaction():
        server = database().command("hello")
        if "setName" not in server and server.get("msg") != "isdbgrid":
            raise Unsupported(
                "This MongoDB is a standalone server, which has no transactions. "
                "Make it a replica set; one node is enough."
            )
        for name, indexes in INDEXES.items():
            present = collection(name).index_information()
            if missing := [index for index in indexes if index.document["name"] not in present]:
                collection(name).create_indexes(missing)


def next_id(name: str) -> Int64:
    """Draw an id for a collection. In a transaction, unrelated launches would conflict here."""
    with outside_transaction():
        counter = collection(SEQUENCES).find_one_and_update(
            {"_id": conf.table(f"{name}_seq").upper()},
            {"$inc": {"count": Int64(1)}},
            upsert=True,
            return_document=ReturnDocument.AFTER,
        )
    assert counter
    return Int64(counter["count"])
