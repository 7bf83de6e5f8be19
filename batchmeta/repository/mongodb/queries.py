"""The half of MongoDB's repository that reads and deletes."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from batchmeta.databases.mongodb.client import Document
from batchmeta.databases.mongodb.transactions import MongoTransactions
from batchmeta.repository.base import JobRepository, name_pattern
from batchmeta.repository.mongodb import documents
from batchmeta.repository.mongodb.schema import (
    EXECUTIONS,
    INSTANCES,
    SKIP_ORDER,
    SKIPS,
    STEPS,
    collection,
)
from batchmeta.repository.records import Execution, Instance, StepRecord
from batchmeta.results.skips import Skipped


class MongoQueries(JobRepository):
    """The methods of `MongoRepository` that read and delete."""

    transactions: MongoTransactions

    def status(self, execution_id: int) -> str | None:
        found = collection(EXECUTIONS).find_one({"jobExecutionId": execution_id}, ["status"])
        return found["status"] if found else None

    def job_names(self) -> list[str]:
        return sorted(collection(INSTANCES).distinct("jobName"))

    def instances(self, name: str = "*", *, start: int = 0, count: int = 100) -> list[Instance]:
        found = collection(INSTANCES).find(_named(name)).sort("jobInstanceId", -1)
        return [documents.to_instance(each) for each in found[start : start + count]]

    def instance_count(self, name: str) -> int:
        return collection(INSTANCES).count_documents({"jobName": name})

    def instance(self, instance_id: int) -> Instance | None:
        found = collection(INSTANCES).find_one({"jobInstanceId": instance_id})
        return documents.to_instance(found) if found else None

    def find_instance(self, name: str, key: str) -> Instance | None:
        found = collection(INSTANCES).find_one({"jobName": name, "jobKey": key})
        return documents.to_instance(found) if found else None

    def executions(
        self,
        *,
        instance_id: int | None = None,
        name: str | None = None,
        statuses: Collection[str] | None = None,
        parameters: Mapping[str, str] | None = None,
        limit: int | None = None,
    ) -> list[Execution]:
        which = _named(name or "*")
        if instance_id is not None:
            which["jobInstanceId"] = instance_id
        if statuses is not None:
            which["status"] = {"$in": list(statuses)}
        if parameters:
            each = [{"$elemMatch": {"name": k, "value": v}} for k, v in parameters.items()]
            which["jobParameters"] = {"$all": each}
        return _executions(which, limit)

    def execution(self, execution_id: int) -> Execution | None:
        return next(iter(_executions({"jobExecutionId": execution_id})), None)

    def knows_tenant(self, execution_id: int) -> bool:
        which = {"jobExecutionId": execution_id, "tenant": {"$exists": True}}
        return bool(collection(EXECUTIONS).count_documents(which))

    def step(self, step_id: int) -> StepRecord | None:
        found = collection(STEPS).find_one({"stepExecutionId": step_id})
        return documents.to_step(found) if found else None

    def skips(self, step_ids: Sequence[int]) -> Iterator[Skipped]:
        which = {"stepExecutionId": {"$in": list(step_ids)}}
        with collection(SKIPS).find(which).sort(SKIP_ORDER) as found:
            yield from map(Skipped.from_stored, found)

    def delete_step(self, step_id: int) -> None:
        self.transactions.transact(lambda: _delete_steps({"stepExecutionId": step_id}))

    def delete_execution(self, execution_id: int) -> None:
        self.transactions.transact(lambda: _delete_executions({"jobExecutionId": execution_id}))

    def delete_instance(self, instance_id: int) -> None:
        def delete() -> None:
            _delete_executions({"jobInstanceId": instance_id})
            collection(INSTANCES).delete_one({"jobInstanceId": instance_id})

        self.transactions.transact(delete)


def _executions(which: Document, limit: int | None = None) -> list[Execution]:
    found = list(collection(EXECUTIONS).find(which).sort("jobExecutionId", -1)[:limit])
    theirs = {"jobExecutionId": {"$in": [each["jobExecutionId"] for each in found]}}
    steps = defaultdict(list)
    for step in collection(STEPS).find(theirs).sort(["jobExecutionId", "stepExecutionId"]):
        steps[step["jobExecutionId"]].append(documents.to_step(step))
    return [documents.to_execution(each, steps[each["jobExecutionId"]]) for each in found]


def _delete_executions(which: Document) -> None:
    ids = collection(EXECUTIONS).distinct("jobExecutionId", which)
    _delete_steps({"jobExecutionId": {"$in": ids}})
    collection(EXECUTIONS).delete_many(which)


def _delete_steps(which: Document) -> None:
    ids = collection(STEPS).distinct("stepExecutionId", which)
    collection(SKIPS).delete_many({"stepExecutionId": {"$in": ids}})
    collection(STEPS).delete_many(which)


def _named(name: str) -> Document:
    if name == "*":
        return {}
    return {"jobName": {"$regex": name_pattern(name)} if "*" in name else name}
