from django.db import models
from django.db.models import Q

from batchmeta import conf
from batchmeta.models.base import PinnedModel, related_to_tenant
from batchmeta.models.history import StepExecution


class SkippedItem(PinnedModel):
    """An item that a step set aside, stored in the transaction of its chunk."""

    # No constraint: Spring Batch must stay able to delete history that it knows.
    step_execution = models.ForeignKey(
        StepExecution, models.DO_NOTHING, related_name="skips", db_constraint=False, db_index=False
    )
    phase = models.CharField(max_length=10)
    source = models.TextField(blank=True)
    line = models.BigIntegerField()
    # JSON, but as text: jsonb would lose the order of a row's columns.
    item = models.TextField()
    error = models.TextField()
    errors = models.JSONField(default=dict, db_default={})
    rows = models.TextField(null=True)

    class Meta(PinnedModel.Meta):
        db_table = conf.table("skipped_items")
        default_permissions = ()
        indexes = [models.Index(fields=["step_execution", "id"], name=conf.index("skipped_step"))]

    def __str__(self) -> str:
        return f"Line {self.line}: {self.error}"

    @classmethod
    def of_tenant(cls, tenant: str) -> Q:
        return related_to_tenant(StepExecution, tenant, pk="step_execution")
