"""A worker's row in `workers`, from which the reports learn who serves which queue."""

import os
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from batchmeta.definitions import registry
from batchmeta.models import Worker
from batchmeta.utils.version import __version__

HEARTBEAT_SECONDS = 10.0
FORGET_WORKERS_AFTER = timedelta(days=1)


@dataclass
class Heartbeat:
    """What a worker says of itself. It counts as alive for three heartbeats after each `renew`."""

    worker_id: str
    queues: Sequence[str]
    threads: int
    stopping: bool = False
    started_at: datetime | None = None

    def renew(self, now: datetime) -> None:
        """Write the row."""
        row = Worker(
            id=self.worker_id,
            host=socket.gethostname(),
            pid=os.getpid(),
            version=__version__,
            threads=self.threads,
            queues=list(self.queues),
            types=sorted(registry.runnable()),
            started_at=self.started_at or now,
            heartbeat_at=now,
            expires_at=now + timedelta(seconds=3 * HEARTBEAT_SECONDS),
            stopping=self.stopping,
        )
        row.save()
        if not self.started_at:
            self.started_at = now
            Worker.objects.filter(expires_at__lt=now - FORGET_WORKERS_AFTER).delete()

    def remove(self) -> None:
        """Take the worker off the list."""
        Worker.objects.filter(pk=self.worker_id).delete()
