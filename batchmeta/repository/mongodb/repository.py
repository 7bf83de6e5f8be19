"""The half of MongoDB's repository that runs jobs."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

from bson import Int64
from pymongo import ReturnDocument
from pymongo.errors import OperationFailure, PyMongoError

from batchmeta import conf
from batchmeta.databases.mongodb.client import Document, database, outside_transaction
from batchmeta.databases.mongodb.transactions import TRANSIENT, MongoTransactions
from batchmeta.databases.transactions import Transactions, configured
from batchmeta.definitions.statuses import RUNNING, BatchStatus
from batchmeta.exceptions import OwnershipLost, Stopped
from batchmeta.repository import contexts
from batchmeta.repository.identity import Identity
from batchmeta.repository.mongodb import documents, schema
from batchmeta.repository.mongodb.queries import MongoQueries
from batchmeta.repository.mongodb.schema import EXECUTIONS, INSTANCES, SKIPS, STEPS, collection
from batchmeta.repository.records import Execution, StepRecord
from batchmeta.repository.rules import check_launch
from batchmeta.results.counters import Counters
from batchmeta.results.skips import Skipped


class MongoRepository(MongoQueries):
    """Keeps history in MongoDB. Each change raises a document's `version`. Use one per thread."""

    errors = (PyMongoError,)
    file_storage = "batchmeta.repository.mongodb.storage.GridFsStorage"

    def __init__(self, transactions: Transactions | None = None) -> None:
        database()  # Refuses a bad setting now, which a system check relies on.
        aliases = transactions.aliases if transactions else conf.get().BUSINESS_DATABASES
        self.transactions = MongoTransactions(configured(aliases))

    def transaction(self) -> AbstractContextManager[None]:
        return self.transactions.transaction()

    def launch(
        self,
        identity: Identity,
        *,
        restartable: bool = True,
        link: Callable[[Execution], None] | None = None,
    ) -> Execution:
        def create() -> Execution:
            instance_id = _lock_instance(identity)
            earlier = self.executions(instance_id=instance_id)
            check_launch(earlier, restartable=restartable)
            context = earlier[0].stored_context if earlier else contexts.join({}, {})
            document = {
                "jobExecutionId": schema.next_id(EXECUTIONS),
                "jobInstanceId": instance_id,
                "jobName": identity.name,
                "jobKey": identity.key,
                "jobParameters": [vars(parameter) for parameter in identity.parameters],
                "tenant": identity.tenant,
                "session": self.transactions.session.session_id,
                **documents.started("UNKNOWN", context),
            }
            collection(EXECUTIONS).insert_one(document)
            execution = documents.to_execution(document, [])
            if link:
                link(execution)
            return execution

        schema.prepare()
        return self.transactions.transact(create)

    def start_step(
        self, execution_id: int, name: str, *, context: str, job_context: str
    ) -> StepRecord:
        document = {
            "stepExecutionId": schema.next_id(STEPS),
            "jobExecutionId": Int64(execution_id),
            "name": name,
            "terminateOnly": False,
            **documents.from_counters(Counters()),
            **documents.started("EXECUTING", context),
        }
        with self.transaction(), _yielding_to_operators(execution_id):
            if not _update_execution(execution_id, RUNNING, documents.from_context(job_context)):
                raise OwnershipLost
            collection(STEPS).insert_one(document)
        return documents.to_step(document)

    def save_step(
        self, step: StepRecord, *, skips: Sequence[Skipped] = (), job_context: str | None = None
    ) -> StepRecord:
        changes = {
            **documents.state(step.status, step.exit_code, step.exit_message, step.end_time),
            **documents.from_counters(step),
            **documents.from_context(step.stored_context),
        }
        with _yielding_to_operators(step.execution_id):
            if job_context is not None:
                context = documents.from_context(job_context)
                _update(EXECUTIONS, {"jobExecutionId": step.execution_id}, context)
            saved = _update(STEPS, {"stepExecutionId": step.id, "version": step.version}, changes)
            if not saved:
                raise OwnershipLost
            if skips:
                place = {"stepExecutionId": Int64(step.id), "stepVersion": step.version}
                collection(SKIPS).insert_many(
                    {**place, "number": number, **skip.as_stored()}
                    for number, skip in enumerate(skips)
                )
        return documents.to_step(saved)

    def end_execution(
        self,
        execution_id: int,
        status: str,
        *,
        exit_code: str | None = None,
        exit_message: str = "",
        job_context: str | None = None,
    ) -> bool:
        def close() -> bool:
            self._abort_owner(execution_id)
            end = documents.state(status, exit_code or status, exit_message, documents.now())
            end |= documents.from_context(job_context)
            if not _update_execution(execution_id, RUNNING, end):
                return False
            _end_steps({"jobExecutionId": execution_id}, status, exit_message)
            return True

        return self.transactions.transact(close)

    def end_step(self, step_id: int, status: str, exit_message: str = "") -> None:
        _end_steps({"stepExecutionId": step_id}, status, exit_message)

    def change_status(self, execution_id: int, old: Collection[str], new: str) -> bool:
        return bool(_update_execution(execution_id, old, {"status": new}))

    def _abort_owner(self, execution_id: int) -> None:
        """A transaction outlives its process, and would hold its documents for a minute."""
        running = {"jobExecutionId": execution_id, "status": {"$in": RUNNING}}
        with outside_transaction():
            found = collection(EXECUTIONS).find_one(running, ["session"])
            if found and found["session"] != self.transactions.session.session_id:
                database().client.admin.command("killSessions", [found["session"]])


@contextmanager
def _yielding_to_operators(execution_id: int) -> Iterator[None]:
    """MongoDB aborts where SQL would wait. Say whether a stop or a recovery caused that."""
    try:
        yield
    except OperationFailure as error:
        if error.has_error_label(TRANSIENT):
            with outside_transaction():
                # A write, since a read would not wait for the operator's commit.
                execution = _update_execution(execution_id, RUNNING, {})
            if not execution:
                raise OwnershipLost from None
            if execution["status"] == BatchStatus.STOPPING:
                raise Stopped from None
        raise


def _lock_instance(identity: Identity) -> Int64:
    """Write to the instance, so that of two launches one conflicts and starts again."""
    named = {"jobName": identity.name, "jobKey": identity.key}
    if found := collection(INSTANCES).find_one_and_update(named, {"$inc": {"version": 1}}):
        return Int64(found["jobInstanceId"])
    id = schema.next_id(INSTANCES)
    collection(INSTANCES).insert_one({"jobInstanceId": id, **named, "version": 0})
    return id


def _touched(changes: Document) -> Document:
    return {"$set": {**changes, "lastUpdated": documents.now()}, "$inc": {"version": 1}}


def _update(name: str, which: Document, changes: Document) -> Document | None:
    after = ReturnDocument.AFTER
    return collection(name).find_one_and_update(which, _touched(changes), return_document=after)


def _update_execution(id: int, statuses: Collection[str], changes: Document) -> Document | None:
    return _update(EXECUTIONS, {"jobExecutionId": id, "status": {"$in": list(statuses)}}, changes)


def _end_steps(which: Document, status: str, exit_message: str) -> None:
    end = documents.state(status, status, exit_message, documents.now())
    collection(STEPS).update_many({**which, "status": {"$in": RUNNING}}, _touched(end))
