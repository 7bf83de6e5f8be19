"""Fields that read and write alike on every site."""

from datetime import UTC, datetime, timedelta
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from batchmeta.models import clock
from batchmeta.reports import contexts, statuses
from batchmeta.repository.records import BaseRecord

SHOWN_STATUS = "For people, as the admin has it: such as `LOST` or `UNDONE`. More may be added."


class BaseSerializer(serializers.Serializer[Any]):
    """A serializer of any kind of object."""


class WithStatuses(serializers.ListSerializer[Any]):
    """Works out the shown statuses of a whole list at once."""

    def to_representation(self, data: Any) -> list[Any]:
        rows = list(data)
        vars(self.child)["shown"] = dict(zip(map(id, rows), statuses.of_each(rows), strict=True))
        return super().to_representation(rows)


class HavingStatus(BaseSerializer):
    """A serializer of attempts, executions or steps."""

    shown_status = serializers.SerializerMethodField(help_text=SHOWN_STATUS)

    class Meta:
        list_serializer_class = WithStatuses

    def get_shown_status(self, subject: Any) -> str:
        return vars(self).get("shown", {}).get(id(subject)) or statuses.of(subject)


@extend_schema_field({"type": "integer", "format": "int64"})
class Long(serializers.IntegerField):
    """A 64-bit integer. Without the format, generated clients use 32 bits."""


class Moment(serializers.DateTimeField):
    """A time in UTC, with or without USE_TZ."""

    def to_representation(self, value: datetime) -> str:
        return clock.aware(value).astimezone(UTC).isoformat().replace("+00:00", "Z")


@extend_schema_field({"type": "number"})
class Seconds(serializers.ReadOnlyField):
    """A duration as a number of seconds."""

    def to_representation(self, value: timedelta) -> float:
        return value.total_seconds()


@extend_schema_field({"type": "object", "additionalProperties": {}})
class Object(serializers.JSONField):
    """A JSON object with any members."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict):
            raise serializers.ValidationError("It must be an object.")
        return data


@extend_schema_field({"type": "object", "additionalProperties": {"type": "string"}})
class Labels(Object):
    """A job's labels."""


@extend_schema_field(
    {"oneOf": [{"type": "object", "additionalProperties": {}}, {"type": "string"}]}
)
class Context(serializers.Field[Any, Any, Any, Any]):
    """The context of an execution or a step."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(
            source="*", help_text="The stored text, if it cannot be decoded.", **kwargs
        )

    def to_representation(self, value: BaseRecord) -> Any:
        return contexts.as_json(value)
