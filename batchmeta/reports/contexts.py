"""Reads contexts for display. One that cannot be decoded must not hide the rest of a page."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeVar

from batchmeta.exceptions import InvalidContext
from batchmeta.repository.contexts import join
from batchmeta.repository.records import BaseRecord, Execution, StepRecord
from batchmeta.results.jsonable import jsonable

Record = TypeVar("Record", bound=BaseRecord)


def checkpoint(step: StepRecord) -> dict[str, Any]:
    """Return a step's checkpoint, or an empty one if it cannot be decoded."""
    return _decodable(step).checkpoint


def as_json(record: BaseRecord) -> Any:
    """Return a context as JSON values, or its stored text if it cannot be decoded."""
    try:
        return jsonable(record.context)
    except InvalidContext:
        return record.stored_context


def decodable(executions: Iterable[Execution]) -> list[Execution]:
    """Return copies in which a context that cannot be decoded holds its text as one value."""
    return [replace(_decodable(e), steps=list(map(_decodable, e.steps))) for e in executions]


def _decodable(record: Record) -> Record:
    try:
        _ = record.checkpoint
    except InvalidContext:
        wrapped: Any = join({"undecodable": record.stored_context}, {})
        return replace(record, stored_context=wrapped)
    return record
