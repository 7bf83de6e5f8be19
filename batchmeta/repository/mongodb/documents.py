"""Records as documents with Spring Batch's field names, and back."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import bson
from django.conf import settings
from django.utils import timezone
from pydantic.alias_generators import to_camel

from batchmeta.databases.mongodb.client import Document
from batchmeta.definitions.statuses import BatchStatus
from batchmeta.repository.records import Execution, Instance, Parameter, StepRecord
from batchmeta.results.counters import COUNTERS, Counters

TIMES = ("create_time", "start_time", "end_time", "last_updated")


def now() -> datetime:
    """Return the current time in milliseconds, which is what BSON keeps."""
    moment = datetime.now(UTC)
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000)


def started(exit_code: str, context: str) -> Document:
    """Return the fields of an execution or a step that starts now."""
    return {
        "version": 0,
        **dict.fromkeys(["createTime", "startTime", "lastUpdated"], now()),
        **state(BatchStatus.STARTED.value, exit_code, "", None),
        **from_context(context),
    }


def state(status: str, exit_code: str, exit_message: str, end_time: datetime | None) -> Document:
    """Return the fields that hold a status and how it ended."""
    if end_time and timezone.is_naive(end_time):
        end_time = timezone.make_aware(end_time, timezone.get_default_timezone())
    exit_status = {"exitCode": exit_code, "exitDescription": exit_message}
    return {"status": status, "exitStatus": exit_status, "endTime": end_time}


def from_counters(counters: Counters) -> Document:
    """Return counters as fields."""
    return {to_camel(name): bson.Int64(count) for name, count in counters.counts().items()}


def from_context(text: str | None) -> Document:
    """Embed the members, or the text where BSON would change them, as it would a huge number."""
    if text is None:
        return {}
    context = {"map": {}, "dirty": False, "text": text}
    with suppress(bson.InvalidDocument, OverflowError, UnicodeError):
        members = json.loads(text or "{}")
        if bson.decode(bson.encode({"map": members}))["map"] == members:
            context = {"map": members, "dirty": False}
    return {"executionContext": context}


def to_context(document: Document) -> str:
    """Return a document's context as encoded text."""
    context = document["executionContext"]
    return context.get("text") or json.dumps(context["map"], separators=(",", ":"))


def to_instance(document: Document) -> Instance:
    """Return an instance's record."""
    return Instance(int(document["jobInstanceId"]), document["jobName"], document["jobKey"])


def to_execution(document: Document, steps: list[StepRecord]) -> Execution:
    """Return an execution's record, with these steps."""
    parameters = (Parameter(**parameter) for parameter in document["jobParameters"])
    return Execution(
        id=int(document["jobExecutionId"]),
        instance=to_instance(document),
        parameters=tuple(sorted(parameters, key=lambda parameter: parameter.name)),
        steps=steps,
        **_common_fields(document),
    )


def to_step(document: Document) -> StepRecord:
    """Return a step's record."""
    counts: dict[str, Any] = {name: int(document[to_camel(name)]) for name in COUNTERS}
    return StepRecord(
        id=int(document["stepExecutionId"]),
        execution_id=int(document["jobExecutionId"]),
        name=document["name"],
        **counts,
        **_common_fields(document),
    )


def _common_fields(document: Document) -> dict[str, Any]:
    return {
        "version": document["version"],
        "status": document["status"],
        "exit_code": document["exitStatus"]["exitCode"],
        "exit_message": document["exitStatus"]["exitDescription"],
        "stored_context": to_context(document),
        **{name: _like_now(document[to_camel(name)]) for name in TIMES},
    }


def _like_now(moment: datetime | None) -> datetime | None:
    if moment is None:
        return None
    if settings.USE_TZ:
        return moment.astimezone(UTC)
    return timezone.make_naive(moment, timezone.get_default_timezone())
