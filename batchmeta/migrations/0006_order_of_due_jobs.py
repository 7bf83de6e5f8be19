"""Indexes the jobs that come due at the same time in the order in which they were queued."""

from django.db.models import Q

from batchmeta.conf import index
from batchmeta.migrations._base import AddIndexOnline, PinnedMigration, RemoveIndexOnline
from batchmeta.models.indexes import Index


class Migration(PinnedMigration):
    atomic = False

    dependencies = [("batchmeta", "0005_tenants")]

    operations = [
        AddIndexOnline(
            "job",
            Index(
                fields=("not_before", "id"),
                name=index("jobs_delayed_id"),
                condition=Q(gate="DELAYED", status__in=["QUEUED", "RETRY_PENDING"]),
            ),
        ),
        RemoveIndexOnline("job", index("jobs_delayed")),
    ]
