"""The rows that belong to a lineage: the index of its labels, and its log.

They name the lineage by its `root_job_id`, with no foreign key, so whoever deletes jobs need not
know of them. Pruning deletes the rows whose lineage has gone.
"""

from typing import Any

from django.db import models
from django.db.models import Q

from batchmeta import conf
from batchmeta.definitions import labels
from batchmeta.models.base import PinnedModel, related_to_tenant


class OfLineage(PinnedModel):
    """A row that belongs to a lineage, and so to its tenant."""

    class Meta(PinnedModel.Meta):
        abstract = True

    @classmethod
    def of_tenant(cls, tenant: str) -> Q:
        job: Any = cls._meta.apps.get_model("batchmeta", "Job")  # Its queryset imports this module.
        return related_to_tenant(job, tenant, root_job_id="root_job_id")


class Label(OfLineage):
    """One of `Job.labels` again, as a row that every database can index."""

    root_job_id = models.UUIDField()
    name = models.CharField(max_length=labels.NAME_LENGTH)
    value = models.CharField(max_length=labels.VALUE_LENGTH)

    class Meta(PinnedModel.Meta):
        db_table = conf.table("job_labels")
        default_permissions = ()
        indexes = [
            models.Index(fields=["name", "value", "root_job_id"], name=conf.index("labels_value"))
        ]

    def __str__(self) -> str:
        return f"{self.name}={self.value}"


class LogLine(OfLineage):
    """A record that an attempt logged."""

    root_job_id = models.UUIDField()
    attempt_number = models.IntegerField()
    number = models.BigIntegerField(help_text="From 1 in each attempt. A gap is lines left out.")
    time = models.DateTimeField()
    level = models.CharField(max_length=20)
    logger = models.CharField(max_length=200)
    message = models.TextField()

    class Meta(PinnedModel.Meta):
        db_table = conf.table("job_logs")
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(
                fields=["root_job_id", "attempt_number", "number"], name=conf.index("logs_line")
            )
        ]

    def __str__(self) -> str:
        return f"{self.level} {self.message}"
