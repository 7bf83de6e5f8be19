"""The other parameters that name an instance: a corrected file, or an upload under another name."""

from django.db import models

from batchmeta import conf
from batchmeta.models.base import PinnedModel


class InstanceAlias(PinnedModel):
    """Leads from what is in a job's files to the instance that loads it, so that only one does.

    It names the instance by its key, since no instance is stored until a worker starts the job.
    """

    job_name = models.CharField(max_length=100)
    content_key = models.CharField(max_length=32)
    instance_key = models.CharField(max_length=32)

    class Meta(PinnedModel.Meta):
        db_table = conf.table("instance_aliases")
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(
                fields=["content_key", "job_name"], name=conf.index("aliases_content")
            )
        ]
        indexes = [models.Index(fields=["instance_key"], name=conf.index("aliases_instance"))]

    def __str__(self) -> str:
        return f"{self.job_name} {self.content_key}"
