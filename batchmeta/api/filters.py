"""What the lists can be filtered by."""

import re
from datetime import datetime
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, QuerySet, TextField
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast
from django.db.models.lookups import Exact
from django_filters import CharFilter, ChoiceFilter, Filter
from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema_field

from batchmeta.api import limits
from batchmeta.definitions.statuses import BatchStatus, JobStatus
from batchmeta.models import JobParameter, clock
from batchmeta.reports import history

Rows = QuerySet[Any]
NAME = re.compile(r"[^\W\d][\w.-]*")


class MomentField(forms.Field):
    """Parses a time in ISO 8601."""

    def to_python(self, value: Any) -> datetime | None:
        if not value:
            return None
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            raise forms.ValidationError("Write a time as 2026-01-31T18:00:00Z.") from None
        if not 1900 <= moment.year <= 9000:
            raise forms.ValidationError("The year is out of range.")
        return clock.storable(moment)


class PairsField(forms.Field):
    """Parses repeated `NAME:VALUE` pairs."""

    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[list[str]]:
        if len(value) > limits.MAX_PARAMETER_FILTERS:
            raise forms.ValidationError(f"Give at most {limits.MAX_PARAMETER_FILTERS}.")
        pairs = [pair.split(":", 1) for pair in value]
        if not all(len(p) == 2 and NAME.fullmatch(p[0]) and "\0" not in p[1] for p in pairs):
            raise forms.ValidationError("Write it as NAME:VALUE.")
        return pairs


@extend_schema_field(
    {
        "type": "string",
        "format": "date-time",
        "description": "`_after` includes this moment, and `_before` does not.",
    }
)
class MomentFilter(Filter):  # type: ignore[misc]
    """Compares a column with a time."""

    field_class = MomentField


@extend_schema_field({"type": "integer", "format": "int64", "minimum": 0})
class IdFilter(Filter):  # type: ignore[misc]
    """Matches an id that fits in 64 bits."""

    field_class = forms.IntegerField

    def __init__(self, field_name: str) -> None:
        super().__init__(field_name, min_value=0, max_value=2**63 - 1)


def _pairs_schema(example: str) -> dict[str, Any]:
    return {
        "type": "array",
        "items": {"type": "string", "example": example},
        "maxItems": limits.MAX_PARAMETER_FILTERS,
        "description": "`NAME:VALUE`. Repeat it to require several.",
    }


@extend_schema_field(_pairs_schema("day:2026-01-31"))
class ParameterFilter(Filter):  # type: ignore[misc]
    """Matches parameters in history. `field_name` leads from a parameter to the filtered row."""

    field_class = PairsField

    def filter(self, rows: Rows, value: list[list[str]]) -> Rows:
        for name, text in value:
            rows = rows.filter(self.condition(name, text))
        return rows

    def condition(self, name: str, text: str) -> Any:
        """Return the condition that one parameter has this value."""
        matching = JobParameter.objects.filter(parameter_name=name, parameter_value=text)
        return Exists(matching.filter(**{self.field_name: OuterRef("pk")}))


class PayloadFilter(ParameterFilter):
    """Matches parameters in a job's payload."""

    def condition(self, name: str, text: str) -> Any:
        return Exact(Cast(KeyTextTransform(name, "payload"), TextField()), text)


@extend_schema_field(_pairs_schema("tenant:acme"))
class LabelFilter(Filter):  # type: ignore[misc]
    """Matches a job's labels."""

    field_class = PairsField

    def filter(self, rows: Any, value: list[list[str]]) -> Any:
        for name, text in value:
            rows = rows.labelled(**{name: text})
        return rows


def _text(field_name: str) -> Any:
    return CharFilter(field_name, strip=False)


def _status(choices: Any, **kwargs: Any) -> Any:
    return ChoiceFilter("status", choices=[(value, value) for value in choices.values], **kwargs)


class ChildFilter(FilterSet):  # type: ignore[misc]
    """The filters of a job's `children/`."""

    # The view applies it, since a job's row does not name its step.
    step = CharFilter(method=lambda rows, name, value: rows, strip=False)
    status = _status(JobStatus)


class JobFilter(FilterSet):  # type: ignore[misc]
    """The filters of `jobs/`."""

    type = _text("type")
    status = _status(JobStatus)
    queue = _text("queue")
    idempotency_key = _text("idempotency_key")
    concurrency_key = _text("concurrency_key")
    rate_key = _text("rate_key")
    fair_key = _text("fair_key")
    queued_after = MomentFilter("queued_at", "gte")
    queued_before = MomentFilter("queued_at", "lt")
    completed_after = MomentFilter("completion_time", "gte")
    completed_before = MomentFilter("completion_time", "lt")
    parameter = PayloadFilter("payload")
    label = LabelFilter()


class InstanceFilter(FilterSet):  # type: ignore[misc]
    """The filters of `instances/`."""

    name = _text("job_name")
    key = _text("job_key")
    status = _status(BatchStatus, method="by_last_status")
    parameter = ParameterFilter("job_execution__job_instance")

    def by_last_status(self, rows: Rows, name: str, value: str) -> Rows:
        """Keep the instances whose latest execution has this status."""
        last = history.latest_executions().filter(status=value)
        return rows.filter(pk__in=last.values("job_instance"))


class ExecutionFilter(FilterSet):  # type: ignore[misc]
    """The filters of `executions/`."""

    name = _text("job_instance__job_name")
    instance_id = IdFilter("job_instance")
    status = _status(BatchStatus)
    created_after = MomentFilter("create_time", "gte")
    created_before = MomentFilter("create_time", "lt")
    ended_after = MomentFilter("end_time", "gte")
    ended_before = MomentFilter("end_time", "lt")
    parameter = ParameterFilter("job_execution")


class StepFilter(FilterSet):  # type: ignore[misc]
    """The filters of `steps/`."""

    name = _text("step_name")
    execution_id = IdFilter("job_execution")
    instance_id = IdFilter("job_execution__job_instance")
    status = _status(BatchStatus)
    created_after = MomentFilter("create_time", "gte")
    created_before = MomentFilter("create_time", "lt")
