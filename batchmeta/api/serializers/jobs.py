"""Rows of the queue. `secrets` and `parameters` hold secrets in the clear, and are never here."""

from typing import Any

from rest_framework import serializers

from batchmeta.api.serializers.fields import (
    BaseSerializer,
    HavingStatus,
    Labels,
    Long,
    Moment,
    Object,
)
from batchmeta.api.serializers.requests import Rate
from batchmeta.definitions.results import split_result
from batchmeta.definitions.statuses import FINISHED, JobStatus
from batchmeta.models import Job as Row
from batchmeta.reports import waiting
from batchmeta.reports.schedules import of_job

NOT_STORED = "Why the result was not stored. If this is set, `result` is null and means nothing."


class Result(serializers.JSONField):
    """What a job returned, or null if that was not stored."""

    def to_representation(self, value: Any) -> Any:
        return split_result(value)[0]


class ResultError(serializers.CharField):
    """Why a job's result was not stored, or null."""

    def to_representation(self, value: Any) -> Any:
        return split_result(value)[1]


class Progress(BaseSerializer):
    """The progress that a job last reported."""

    done = Long()
    total = Long(allow_null=True)
    message = serializers.CharField()


class Attempt(HavingStatus):
    """What differs between the attempts of a job."""

    job_id = serializers.UUIDField()
    attempt_number = serializers.IntegerField()
    status = serializers.ChoiceField(JobStatus.values, help_text="Of this attempt alone.")
    queued_at = Moment()
    not_before = Moment(allow_null=True)
    execution_time = Moment(
        allow_null=True, help_text="When the attempt started, or resumed after a wait."
    )
    completion_time = Moment(allow_null=True)
    worker_id = serializers.CharField(allow_null=True)
    lease_expires_at = Moment(allow_null=True)
    execution_id = Long(
        allow_null=True, help_text="Of a batch job. Its partitions have none of their own."
    )
    result = Result(allow_null=True)
    result_error = ResultError(source="result", allow_null=True, help_text=NOT_STORED)
    progress = Progress(allow_null=True)
    error_type = serializers.CharField()
    reason = serializers.CharField(help_text="The error in one line.")
    error = serializers.CharField()


class Job(Attempt):
    """One attempt to run a definition."""

    root_job_id = serializers.UUIDField(help_text="The `job_id` of the job's first attempt.")
    type = serializers.CharField()
    payload = Object(help_text="The parameters, with secrets masked.")
    queue = serializers.CharField()
    priority = serializers.IntegerField()
    idempotency_key = serializers.CharField(allow_null=True)
    concurrency_key = serializers.CharField(allow_null=True)
    concurrency = serializers.IntegerField()
    rate = Rate(allow_null=True)
    fair_key = serializers.SerializerMethodField()
    debounce_key = serializers.CharField(
        allow_null=True, help_text="Until it starts, a launch with this key gets this job."
    )
    on_finish = serializers.ListField(
        source="hook_names",
        child=serializers.CharField(),
        help_text="The jobs that its end queues.",
    )
    webhooks = serializers.ListField(
        child=serializers.CharField(), help_text="The endpoints that are told of its end."
    )
    caused_by = serializers.UUIDField(
        allow_null=True, help_text="The `job_id` of the attempt whose end queued it."
    )
    scheduled_for = Moment(allow_null=True)
    parent_job_id = serializers.UUIDField(
        source="parent.job_id",
        allow_null=True,
        help_text="Of a partition or a child job: the attempt that queued it.",
    )
    partition = serializers.SerializerMethodField(help_text="Of a partition: `STEP:KEY`.")
    labels = Labels(help_text="`user` is the primary key of the user who launched it.")

    def get_fair_key(self, job: Row) -> str | None:
        return job.fair_key or None

    def get_partition(self, job: Row) -> str | None:
        return job.partition or None


class Wait(BaseSerializer):
    """A sleep, or a wait for a message."""

    step = serializers.CharField(source="step_name")
    message = serializers.SerializerMethodField(help_text="The name to send. A sleep has none.")
    until = Moment(source="deadline", allow_null=True)

    def get_message(self, wait: Any) -> str | None:
        return wait.name or None


class SentMessage(BaseSerializer):
    """A message that has been accepted."""

    name = serializers.CharField()
    sent_at = Moment()
    awaited = serializers.BooleanField(
        source="is_awaited",
        help_text="Whether it ends the job's present wait. If not, it is kept for a later one.",
    )


class JobSchedule(BaseSerializer):
    """The schedule that enqueued a job."""

    key = serializers.CharField()
    name = serializers.CharField()


class JobDetail(Job):
    """A job, and the state of its latest attempt."""

    state = serializers.ChoiceField(
        JobStatus.values,
        source="latest.status",
        help_text="The latest attempt's status: COMPLETED, FAILED or CANCELLED once `finished`.",
    )
    finished = serializers.SerializerMethodField(help_text="Whether the job has ended for good.")
    result = Result(source="latest.result", allow_null=True, help_text="What the job returned.")
    result_error = ResultError(source="latest.result", allow_null=True, help_text=NOT_STORED)
    progress = Progress(source="latest.progress", allow_null=True)
    wait = Wait(allow_null=True, help_text="The sleep or the wait that the job is in now.")
    schedule = JobSchedule(source="enqueued_by", allow_null=True)
    latest = Attempt(help_text="The job's latest attempt, with its error and its execution.")

    def to_representation(self, instance: Row) -> dict[str, Any]:
        # One read, so that the state and the result belong together.
        vars(instance)["latest"] = latest = instance.current()
        vars(instance)["enqueued_by"] = of_job(instance)
        vars(instance)["wait"] = waiting.wait_of(latest)
        return super().to_representation(instance)

    def get_finished(self, job: Any) -> bool:
        return job.latest.status in FINISHED


class EarlierImport(BaseSerializer):
    """How a job's file stands to an earlier import."""

    case = serializers.CharField(help_text="`under_way`, `imported`, `overlaps` or `unfinished`.")
    safe = serializers.CharField(allow_null=True, help_text="The choice that doubles no row.")
    choices = serializers.ListField(child=serializers.CharField())


class Launched(JobDetail):
    """A job that has just been enqueued."""

    earlier_import = EarlierImport(allow_null=True)
    unfinished_execution_id = Long(
        allow_null=True,
        help_text="A recent import that has written part of another file. If the new file "
        "corrects that one, cancel this job and restart that execution with the file.",
    )


class JobFile(BaseSerializer):
    """A file that was uploaded for a job, or that the job has written."""

    number = serializers.IntegerField()
    name = serializers.CharField()
    is_output = serializers.BooleanField()


class ChildCounts(BaseSerializer):
    """How the child jobs of one step stand now."""

    step = serializers.CharField()
    total = Long()
    by_status = serializers.DictField(
        child=Long(), help_text="By each child's latest attempt. A status with none is left out."
    )


class LogLine(BaseSerializer):
    """A record that an attempt logged."""

    attempt_number = serializers.IntegerField()
    number = Long(help_text="From 1 in each attempt. A gap is lines that were left out.")
    time = Moment()
    level = serializers.CharField()
    logger = serializers.CharField()
    message = serializers.CharField(help_text="With its traceback, and with secrets masked.")


class StoredFile(BaseSerializer):
    """An upload that has been stored."""

    file = serializers.CharField(help_text="The value to give a `File` parameter.")


class Receipt(BaseSerializer):
    """The job that answers one entry of a bulk request."""

    job_id = serializers.UUIDField()
    created = serializers.BooleanField(help_text="False for the job of an earlier request.")


class Receipts(BaseSerializer):
    """The answer to a bulk request."""

    results = Receipt(many=True, help_text="In the order of the request.")
