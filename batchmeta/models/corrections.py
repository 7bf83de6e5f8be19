"""The corrected files that instances have gone on with."""

from django.db import models

from batchmeta import conf
from batchmeta.models.base import PinnedModel
from batchmeta.models.history import JobInstance


class Correction(PinnedModel):
    """Another key of an instance: that of its parameters with a corrected file in them.

    So the corrected file, like the first one, cannot be loaded again as a new instance.
    """

    key = models.CharField(max_length=32)
    # No constraint: Spring Batch must stay able to delete history that it knows.
    instance = models.ForeignKey(
        JobInstance, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False
    )

    class Meta(PinnedModel.Meta):
        db_table = conf.table("job_corrections")
        default_permissions = ()
        indexes = [
            models.Index(fields=["key"], name=conf.index("corrections_key")),
            models.Index(fields=["instance"], name=conf.index("corrections_of")),
        ]

    def __str__(self) -> str:
        return self.key
