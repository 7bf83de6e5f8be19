"""The bodies of requests."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from batchmeta.api import limits
from batchmeta.api.serializers.fields import BaseSerializer, Labels, Object
from batchmeta.definitions import rate
from batchmeta.definitions.messages import NAME_LENGTH
from batchmeta.definitions.options import MAX_CONCURRENCY


def _key(help_text: str) -> serializers.CharField:
    return serializers.CharField(
        required=False, allow_null=True, max_length=255, trim_whitespace=False, help_text=help_text
    )


# With the format "date-time" in a union, generated Java does not compile.
@extend_schema_field({"oneOf": [{"type": "number"}, {"type": "string"}]})
class RunAfter(serializers.JSONField):
    """A delay in seconds, or a time."""

    def to_internal_value(self, data: Any) -> Any:
        if type(data) not in (int, float, str):
            raise serializers.ValidationError("It must be a number of seconds or a time.")
        # A form sends its number as text, which would pass for a Unix time.
        with suppress(ValueError, OverflowError):
            return timedelta(seconds=float(data))
        if not isinstance(data, str):
            raise serializers.ValidationError("The delay is too long.")
        with suppress(ValueError):
            return datetime.fromisoformat(data)
        raise serializers.ValidationError("Write a time as 2026-01-31T18:00:00Z.")


class Body(BaseSerializer):
    """A request's body, in which an unknown field is an error."""

    def to_internal_value(self, data: Any) -> Any:
        if unknown := [name for name in data if name not in self.fields]:
            raise serializers.ValidationError(
                {name: ["There is no such field."] for name in unknown}
            )
        return super().to_internal_value(data)


class Rate(Body):
    """How many jobs may start in any stretch of time."""

    limit = serializers.IntegerField(min_value=1, max_value=rate.MAX_LIMIT)
    per = serializers.FloatField(required=False, help_text="In seconds. By default, 1.")
    key = _key("Jobs with this key share the limit. By default, the job's name.")

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict):
            raise serializers.ValidationError("It must be an object.")
        try:
            return rate.Rate(**super().to_internal_value(data))
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from None

    def run_validators(self, value: Any) -> None:
        """There are none, and those of a serializer would expect a dict."""


class Launch(Body):
    """A job to enqueue. An option that is left out takes the definition's default."""

    type = serializers.CharField(
        max_length=100, trim_whitespace=False, help_text="The name of a definition."
    )
    payload = Object(required=False, help_text="Parameters that fit the definition's `schema`.")
    queue = serializers.CharField(required=False, max_length=100, trim_whitespace=False)
    priority = serializers.IntegerField(
        required=False, min_value=-(2**31), max_value=2**31 - 1, help_text="Higher runs first."
    )
    run_after = RunAfter(
        required=False,
        allow_null=True,
        help_text="Seconds from now, or a time such as 2026-01-31T18:00:00Z.",
    )
    idempotency_key = _key("A repeat with this key gets the first request's job.")
    concurrency_key = _key("Jobs that share this key run one at a time, or `concurrency`.")
    concurrency = serializers.IntegerField(
        required=False, allow_null=True, min_value=1, max_value=MAX_CONCURRENCY
    )
    rate = Rate(required=False, allow_null=True)
    fair_key = _key("At equal priority, jobs with different fair keys take turns.")
    if_active = serializers.ChoiceField(
        ["wait", "reject"],
        required=False,
        help_text="For when another job has the concurrency key.",
    )
    labels = Labels(required=False, help_text="Added to the definition's. `user` is reserved.")
    preview = serializers.BooleanField(
        required=False, help_text="Write nothing, and report in `result` what the job would do."
    )
    webhook = _key(
        "The name of an endpoint in the site's settings, and never a URL. "
        "A `WebhookEvent` is posted there when the job ends."
    )
    earlier_import = serializers.CharField(
        required=False,
        help_text="What to do if an earlier import has rows of the file: `new_rows`, `all_rows`, "
        "`resume` or `replace`. Not in a list of jobs.",
    )


class Restart(Body):
    """The options of a restart."""

    payload = Object(
        required=False, help_text="Corrected files, and parameters that do not identify."
    )
    accept_changes = serializers.BooleanField(
        default=False, help_text="Resume even if a corrected file differs in what is committed."
    )


class BulkLaunch(Body):
    """Jobs to enqueue together."""

    jobs = serializers.ListField(child=Launch(), max_length=limits.MAX_BULK_JOBS)


@extend_schema_field({"type": "string", "format": "binary"})
class Content(serializers.FileField):
    """The bytes of an upload."""


class Upload(Body):
    """A file to store."""

    file = Content(allow_empty_file=True)


class Message(Body):
    """A message to a batch job."""

    name = serializers.CharField(
        max_length=NAME_LENGTH, trim_whitespace=False, help_text="The name that the job waits for."
    )
    value = serializers.JSONField(required=False, allow_null=True, help_text="Any JSON value.")


class Undo(Body):
    """The options of an undo."""

    preview = serializers.BooleanField(default=False, help_text="Only report what it would do.")


class Recovery(Body):
    """The options of a recovery."""

    force = serializers.BooleanField(default=False, help_text="Even while its lease is valid.")
