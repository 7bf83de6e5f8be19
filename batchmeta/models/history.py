"""Spring Batch's six tables, with its columns in its order. We add indexes, but no column."""

from typing import Any

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from batchmeta import conf
from batchmeta.definitions.labels import TENANT_PARAMETER
from batchmeta.definitions.statuses import BatchStatus
from batchmeta.models.base import SpringModel, related_to_tenant
from batchmeta.models.fields import FlagField, WallClockField


class JobInstance(SpringModel):
    """A batch job with one set of identifying parameters. It completes once."""

    job_instance_id = models.BigIntegerField("id", primary_key=True)
    version = models.BigIntegerField(null=True)
    job_name = models.CharField(max_length=100)
    job_key = models.CharField(max_length=32)

    class Meta(SpringModel.Meta):
        db_table = conf.table("job_instance")
        verbose_name = _("instance")
        verbose_name_plural = _("instances")
        constraints = [
            models.UniqueConstraint(fields=["job_name", "job_key"], name=conf.index("job_inst_un"))
        ]
        indexes = [
            models.Index(fields=["job_name", "job_instance_id"], name=conf.index("job_inst_name"))
        ]

    def __str__(self) -> str:
        return f"{self.job_name} #{self.pk}"

    @classmethod
    def of_tenant(cls, tenant: str) -> Q:
        return related_to_tenant(JobExecution, tenant, job_instance="pk")


class JobExecution(SpringModel):
    """One run of an instance."""

    job_execution_id = models.BigIntegerField("id", primary_key=True)
    version = models.BigIntegerField(null=True)
    job_instance = models.ForeignKey(JobInstance, models.DO_NOTHING, related_name="executions")
    create_time = WallClockField()
    start_time = WallClockField(null=True)
    end_time = WallClockField(null=True)
    status = models.CharField(max_length=10, null=True, choices=BatchStatus.choices)
    exit_code = models.CharField(max_length=2500, null=True)
    exit_message = models.CharField(max_length=2500, null=True)
    last_updated = WallClockField(null=True)

    class Meta(SpringModel.Meta):
        db_table = conf.table("job_execution")
        verbose_name = _("execution")
        verbose_name_plural = _("executions")
        permissions = [
            ("stop_jobexecution", "Can stop execution"),
            ("restart_jobexecution", "Can restart execution"),
            ("abandon_jobexecution", "Can abandon execution"),
            ("recover_jobexecution", "Can recover execution"),
            ("undo_jobexecution", "Can undo execution"),
        ]
        indexes = [
            models.Index(fields=["status", "end_time"], name=conf.index("job_exec_status")),
            models.Index(fields=["create_time"], name=conf.index("job_exec_created")),
        ]

    def __str__(self) -> str:
        return f"Execution {self.pk}"

    @classmethod
    def of_tenant(cls, tenant: str) -> Q:
        named = {"parameter_name": TENANT_PARAMETER, "parameter_value": tenant}
        parameters: Any = models.QuerySet(JobParameter).filter(**named)
        return Q(models.Exists(parameters.filter(job_execution=models.OuterRef("pk"))))


class JobParameter(SpringModel):
    """One parameter of an execution, as text."""

    pk = models.CompositePrimaryKey("job_execution_id", "parameter_name")
    job_execution = models.ForeignKey(
        JobExecution, models.DO_NOTHING, related_name="parameters", db_index=False
    )
    parameter_name = models.CharField(max_length=100)
    parameter_type = models.CharField(max_length=100)
    parameter_value = models.CharField(max_length=2500, null=True)
    identifying = FlagField(max_length=1)

    class Meta(SpringModel.Meta):
        db_table = conf.table("job_execution_params")
        verbose_name = _("parameter")
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.parameter_name}={self.parameter_value}"

    @classmethod
    def of_tenant(cls, tenant: str) -> Q:
        return related_to_tenant(JobExecution, tenant, pk="job_execution")


class StepExecution(SpringModel):
    """One step within one execution, with its counters. Its `version` is the fence."""

    step_execution_id = models.BigIntegerField("id", primary_key=True)
    version = models.BigIntegerField()
    step_name = models.CharField(max_length=100)
    job_execution = models.ForeignKey(JobExecution, models.DO_NOTHING, related_name="steps")
    create_time = WallClockField()
    start_time = WallClockField(null=True)
    end_time = WallClockField(null=True)
    status = models.CharField(max_length=10, null=True, choices=BatchStatus.choices)
    commit_count = models.BigIntegerField(null=True)
    read_count = models.BigIntegerField(null=True)
    filter_count = models.BigIntegerField(null=True)
    write_count = models.BigIntegerField(null=True)
    read_skip_count = models.BigIntegerField(null=True)
    write_skip_count = models.BigIntegerField(null=True)
    process_skip_count = models.BigIntegerField(null=True)
    rollback_count = models.BigIntegerField(null=True)
    exit_code = models.CharField(max_length=2500, null=True)
    exit_message = models.CharField(max_length=2500, null=True)
    last_updated = WallClockField(null=True)

    class Meta(SpringModel.Meta):
        db_table = conf.table("step_execution")
        verbose_name = _("step")
        verbose_name_plural = _("steps")

    def __str__(self) -> str:
        return f"{self.step_name} #{self.pk}"

    @classmethod
    def of_tenant(cls, tenant: str) -> Q:
        return related_to_tenant(JobExecution, tenant, pk="job_execution")


class StoredContext:
    """A context is whole in `short_context` if it fits, and else in `serialized_context`."""

    short_context: Any
    serialized_context: Any

    @property
    def text(self) -> str:
        """The whole encoded context."""
        return self.text_of(self.short_context, self.serialized_context)

    @staticmethod
    def text_of(short_context: str | None, serialized_context: str | None) -> str:
        """Return the whole context, given its two columns."""
        return serialized_context or short_context or ""

    @staticmethod
    def columns(text: str) -> dict[str, str | None]:
        """Return the column values that store an encoded context."""
        if len(text) <= 2500:
            return {"short_context": text, "serialized_context": None}
        return {"short_context": f"{text[:2492]} ...", "serialized_context": text}


class StepExecutionContext(StoredContext, SpringModel):
    """A step's context and checkpoint."""

    step_execution = models.OneToOneField(
        StepExecution, models.DO_NOTHING, primary_key=True, related_name="context"
    )
    short_context = models.CharField(max_length=2500)
    serialized_context = models.TextField(null=True)

    class Meta(SpringModel.Meta):
        db_table = conf.table("step_execution_context")
        default_permissions = ()

    def __str__(self) -> str:
        return f"Context of step {self.pk}"

    @classmethod
    def of_tenant(cls, tenant: str) -> Q:
        return related_to_tenant(StepExecution, tenant, pk="pk")


class JobExecutionContext(StoredContext, SpringModel):
    """An execution's context, which its steps share."""

    job_execution = models.OneToOneField(
        JobExecution, models.DO_NOTHING, primary_key=True, related_name="context"
    )
    short_context = models.CharField(max_length=2500)
    serialized_context = models.TextField(null=True)

    class Meta(SpringModel.Meta):
        db_table = conf.table("job_execution_context")
        default_permissions = ()

    def __str__(self) -> str:
        return f"Context of execution {self.pk}"

    @classmethod
    def of_tenant(cls, tenant: str) -> Q:
        return related_to_tenant(JobExecution, tenant, pk="pk")
