from django.db import models

from batchmeta import conf
from batchmeta.models.base import PinnedModel, related_to_tenant
from batchmeta.models.history import StepExecution


class JournalRow(PinnedModel):
    """What one of a step's writes did to some rows, stored in its transaction."""

    # No constraint: Spring Batch must stay able to delete history that it knows.
    step_execution = models.ForeignKey(
        StepExecution, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False
    )
    entry = models.TextField()

    class Meta(PinnedModel.Meta):
        db_table = conf.table("journal")
        default_permissions = ()
        indexes = [models.Index(fields=["step_execution", "id"], name=conf.index("journal_step"))]

    def __str__(self) -> str:
        return f"Entry {self.pk} of step {self.step_execution_id}"

    @classmethod
    def of_tenant(cls, tenant: str) -> models.Q:
        return related_to_tenant(StepExecution, tenant, pk="step_execution")
