"""Fields that read and write alike on every site."""

from datetime import UTC, datetime, timedelta
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from batchmeta.models import clock
from batchmeta.reports import contexts
from batchmeta.repository.records import Lifetime


class FieldMapping(serializers.Serializer[Any]):
    pass


@extend_schema_field({"type": "integer", "format": "int64"})
class Long(serializers.IntegerField):
    """Without the format, generated clients make do with 32 bits."""


class Moment(serializers.DateTimeField):
    """In UTC, with or without USE_TZ."""

    def to_representation(self, value: datetime) -> str:
        return clock.aware(value).astimezone(UTC).isoformat().replace("+00:00", "Z")


@extend_schema_field({"type": "number"})
class Seconds(serializers.ReadOnlyField):
    def to_representation(self, value: timedelta) -> float:
        return value.total_seconds()


@extend_schema_field({"type": "object", "additionalProperties": {}})
class Object(serializers.JSONField):
    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict):
            raise serializers.ValidationError("It must be an object.")
        return data


@extend_schema_field(
    {"oneOf": [{"type": "object", "additionalProperties": {}}, {"type": "string"}]}
)
class Context(serializers.Field[Any, Any, Any, Any]):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(
            source="*", help_text="The stored text, if it cannot be decoded.", **kwargs
        )

    def to_representation(self, value: Lifetime) -> Any:
        return contexts.as_json(value)
