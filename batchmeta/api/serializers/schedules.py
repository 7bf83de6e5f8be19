"""Schedules, and the bodies that create and change one."""

from datetime import timedelta
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from batchmeta.api.serializers.fields import (
    SHOWN_STATUS,
    BaseSerializer,
    Labels,
    Moment,
    Object,
    Seconds,
)
from batchmeta.api.serializers.requests import Body
from batchmeta.definitions.cron import EXPRESSION_LENGTH, MAX_EXPECTED
from batchmeta.definitions.statuses import JobStatus
from batchmeta.models.schedules import NAME_LENGTH
from batchmeta.models.ticks import MOST_COUNTED


class Tick(BaseSerializer):
    """A past tick of a schedule, or a run of dropped ones."""

    scheduled_for = Moment()
    kind = serializers.CharField(help_text="`ENQUEUED`, `EXTRA`, `LEFT_OUT` or `DROPPED`.")
    count = serializers.IntegerField(
        allow_null=True, help_text=f"Of the ticks that it stands for. Null above {MOST_COUNTED}."
    )
    reason = serializers.CharField(help_text="Why it has no job.")
    job_id = serializers.UUIDField(allow_null=True)
    status = serializers.ChoiceField(
        JobStatus.values, allow_null=True, help_text="Of the job's latest attempt."
    )
    shown_status = serializers.CharField(allow_null=True, help_text=SHOWN_STATUS)
    pruned = serializers.BooleanField(help_text="Whether the job has been deleted.")
    completion_time = Moment(allow_null=True)
    took = Seconds(allow_null=True, help_text="From the tick until its job ended.")
    expect_within = Seconds(allow_null=True, help_text="As the schedule had it at this tick.")
    missed = serializers.BooleanField(help_text="It did not complete within that time.")
    late_by = Seconds(
        allow_null=True, help_text="How long past that time the job completed, or has been live."
    )


class Schedule(BaseSerializer):
    """A schedule, with its last and next ticks."""

    key = serializers.CharField(help_text="Stands for a name that several tenants have.")
    name = serializers.CharField()
    type = serializers.CharField()
    in_code = serializers.BooleanField(help_text="If so, it cannot be changed or deleted here.")
    expression = serializers.CharField()
    zone = serializers.CharField()
    params = Object()
    labels = Labels()
    expect_within = Seconds(allow_null=True)
    paused = serializers.BooleanField()
    next_tick = Moment(allow_null=True, help_text="Null while it is paused.")
    overdue = serializers.BooleanField(help_text="No worker has enqueued `next_tick`, now past.")
    last_tick = Moment(allow_null=True)
    last_job_id = serializers.UUIDField(allow_null=True)
    last_status = serializers.ChoiceField(
        JobStatus.values, allow_null=True, help_text="Of the last job's latest attempt."
    )
    last_tick_detail = Tick(allow_null=True, help_text="What became of `last_tick`.")
    refusal = serializers.CharField(help_text="Why the last tick has no job.")
    missed_tick = Moment(allow_null=True, help_text="It did not complete in `expect_within`.")
    missed_tick_detail = Tick(
        allow_null=True, help_text="That tick, unless no worker has got to it yet."
    )
    problem = serializers.CharField(help_text="Why the schedule cannot run.")


@extend_schema_field({"type": "number", "minimum": 0, "maximum": MAX_EXPECTED.total_seconds()})
class Expectation(serializers.JSONField):
    """A number of seconds."""

    def to_internal_value(self, data: Any) -> Any:
        if type(data) not in (int, float) or not 0 < data <= MAX_EXPECTED.total_seconds():
            raise serializers.ValidationError("It must be a number of seconds, up to a year.")
        return timedelta(seconds=data)


@extend_schema_field(
    {"type": "object", "additionalProperties": {"type": "string", "nullable": True}}
)
class LabelChanges(Object):
    """Labels to set or to remove."""


class ScheduleChange(Body):
    """What to change in a schedule. What is left out stays."""

    type = serializers.CharField(
        max_length=100, trim_whitespace=False, help_text="The name of a definition."
    )
    expression = serializers.CharField(max_length=EXPRESSION_LENGTH, help_text="As `0 3 * * *`.")
    zone = serializers.CharField(required=False, max_length=100, help_text="As `Asia/Tokyo`.")
    params = Object(required=False, help_text="All of them. A secret's mask keeps the secret.")
    labels = LabelChanges(required=False, help_text="Those to set. Null removes one.")
    expect_within = Expectation(
        required=False, allow_null=True, help_text="The seconds that a tick has to complete."
    )


class NewSchedule(ScheduleChange):
    """A schedule to create."""

    name = serializers.CharField(max_length=NAME_LENGTH, trim_whitespace=False)
    labels = Labels(required=False, help_text="For each of its jobs.")  # type: ignore[assignment]
