from django.db.models import Q

from batchmeta.conf import index
from batchmeta.migrations._base import (
    AddIndexOnline,
    PinnedMigration,
    RemoveIndexOnline,
)
from batchmeta.models.indexes import Index, UniqueConstraint

UNCLAIMED = ["QUEUED", "RETRY_PENDING"]
LIVE = [*UNCLAIMED, "WAITING", "RUNNING", "CANCEL_REQUESTED"]


def _line(name: str, column: str, gate: str) -> AddIndexOnline:
    return AddIndexOnline(
        "job",
        Index(
            fields=(column, "-priority", "-fair_key", "queued_at", "id"),
            name=index(f"jobs_{name}"),
            condition=Q(gate=gate, status__in=UNCLAIMED),
        ),
    )


class Migration(PinnedMigration):
    # PostgreSQL builds an index without blocking writes only outside a transaction.
    atomic = False

    dependencies = [("batchmeta", "0003_limits")]

    # Each new index is there before the one that it replaces goes.
    operations = [
        AddIndexOnline(
            "job",
            UniqueConstraint(
                fields=("concurrency_key", "slot"),
                name=index("jobs_key_slot"),
                condition=Q(
                    gate__in=["OPEN", "FAIR", "THROTTLED"],
                    status__in=LIVE,
                    concurrency_key__isnull=False,
                ),
            ),
        ),
        AddIndexOnline(
            "job",
            Index(
                fields=("concurrency_key", "status", "gate"),
                name=index("jobs_key_gate"),
                condition=Q(concurrency_key__isnull=False),
            ),
        ),
        _line("key_turns", "concurrency_key", "BLOCKED"),
        _line("rate_turns", "rate_key", "THROTTLED"),
        _line("fair_turns", "queue", "FAIR"),
        RemoveIndexOnline("job", index("jobs_key_holder")),
        RemoveIndexOnline("job", index("jobs_key_line")),
        RemoveIndexOnline("job", index("jobs_key")),
    ]
