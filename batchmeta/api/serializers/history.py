"""Instances, executions and steps, from the repository's records."""

from typing import Any

from rest_framework import serializers

from batchmeta.api.serializers.fields import (
    SHOWN_STATUS,
    BaseSerializer,
    Context,
    HavingStatus,
    Long,
    Moment,
    Object,
    Seconds,
)
from batchmeta.definitions.statuses import BatchStatus
from batchmeta.reports import contexts
from batchmeta.repository.records import PARTITION, StepRecord


class Parameter(BaseSerializer):
    """A parameter of an execution, as history stores it."""

    name = serializers.CharField()
    type = serializers.CharField(help_text="The Java class by which Spring Batch knows it.")
    value = serializers.CharField()
    identifying = serializers.BooleanField()


class Counters(BaseSerializer):
    """How many items were read, written, filtered and skipped."""

    read_count = Long()
    write_count = Long()
    filter_count = Long()
    read_skip_count = Long()
    process_skip_count = Long()
    write_skip_count = Long()
    skip_count = Long()
    commit_count = Long()
    rollback_count = Long()
    created_count = Long(help_text="Of the items that a ModelWriter wrote: new rows.")
    updated_count = Long(help_text="Stored rows that it updated.")
    unchanged_count = Long(help_text="Items for which it changed nothing.")
    missing_count = Long(help_text="Rows that it deactivated or deleted, as the input lacked them.")


class BaseRecord(HavingStatus):
    """The fields that an execution and a step share."""

    id = Long()
    name = serializers.CharField()
    status = serializers.ChoiceField(BatchStatus.values)
    exit_code = serializers.CharField()
    exit_message = serializers.CharField()
    create_time = Moment()
    start_time = Moment(allow_null=True)
    end_time = Moment(allow_null=True)
    last_updated = Moment(allow_null=True)
    duration = Seconds(allow_null=True, help_text="In seconds.")


class Step(BaseRecord, Counters):
    """A step's share of one execution."""

    execution_id = Long()
    partition = serializers.SerializerMethodField(
        help_text="`STEP:KEY`, if it ran in a partition. Once those end, STEP repeats their counts."
    )
    context = Context()  # type: ignore[assignment]

    def get_partition(self, step: StepRecord) -> str | None:
        return contexts.checkpoint(step).get(PARTITION)


class PartitionOutcome(Counters):
    """The outcome of a partition's last step."""

    name = serializers.CharField()
    status = serializers.ChoiceField(BatchStatus.values)
    exit_code = serializers.CharField()
    context = Context()  # type: ignore[assignment]


class LeftOut(BaseSerializer):
    """The rows that an import has left out because earlier imports wrote them."""

    count = Long()
    changed = Long(help_text="Those that have other values now. `changed-rows/` has them.")
    lines = serializers.ListField(child=Long(), help_text="Where the first 10 of those are.")


class Outcome(PartitionOutcome):
    """A step's totals over all executions of the instance, up to this one."""

    partitions = serializers.DictField(
        child=PartitionOutcome(), help_text="The last step of each partition that began, by key."
    )
    left_out = LeftOut(required=False, help_text="Only among a job's outcomes, with `new_rows`.")


class Execution(BaseRecord):
    """One run of a batch job's instance."""

    name = serializers.CharField(source="instance.name")
    instance_id = Long(source="instance.id")
    job_id = serializers.UUIDField(allow_null=True, help_text="The attempt that made it.")
    parameters = Parameter(many=True)
    counters = Counters(help_text="Summed over its steps, counting each partition once.")


class ExecutionDetail(Execution):
    """An execution, with its context and its steps."""

    context = Context()  # type: ignore[assignment]
    steps = Step(many=True)


class Instance(BaseSerializer):
    """A batch job with one set of identifying parameters."""

    id = Long()
    name = serializers.CharField()
    key = serializers.CharField()
    last_execution_id = Long(allow_null=True)
    status = serializers.ChoiceField(
        BatchStatus.values, allow_null=True, help_text="Of its last execution."
    )
    shown_status = serializers.CharField(allow_null=True, help_text=SHOWN_STATUS)
    parameters = Parameter(many=True, help_text="The identifying ones.")


class SkippedItem(BaseSerializer):
    """An item that a step skipped, with where it was read and why it failed."""

    phase = serializers.ChoiceField(["read", "process", "write"])
    source = serializers.CharField()  # type: ignore[assignment]
    line = Long()
    item = serializers.JSONField(allow_null=True)
    error = serializers.CharField()

    def get_fields(self) -> dict[str, Any]:
        # Not an attribute, since every serializer has an `errors` of its own.
        errors = Object(help_text="Of a validation: each field's list of `code` and `message`.")
        return {**super().get_fields(), "errors": errors}
