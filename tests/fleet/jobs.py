"""What the network run adds to the fault run's jobs."""

import threading
import time
from collections import defaultdict

from django.db import connection, transaction

from batchmeta import File, batch_job, job, partition
from batchmeta.exceptions import RetryLater
from tests.chaos.jobs import PARTITIONS, PAUSE, conclude, import_rows
from tests.chaos.load import RECORDS
from tests.chaos.models import Row
from tests.chaos.points import reach
from tests.fleet.models import Lock

IN_IMPORT = "inside an import's chunk"
IN_OWN_TRANSACTION = "inside a plain job's own transaction"
THREADS = 6

SHARE = len(RECORDS) // PARTITIONS
INPUTS = {f"inputs/{first}.csv": range(first, first + SHARE) for first in RECORDS[::SHARE]}

_answered = defaultdict(set)


@partition
def import_file(run, tag: str, file: File):
    def lock(items):
        _, is_first_chunk = Lock.objects.update_or_create(name=f"{tag} {file}")
        if not is_first_chunk:
            reach(IN_IMPORT)

    import_rows(run, tag, file, lock)


@batch_job
def partitioned_import(run, tag: str):
    split = [{"tag": tag, "file": File(name, "s3")} for name in INPUTS]
    conclude(run, tag, run.partitions("load", import_file, split))


@job
def locking(tag: str):
    """batchmeta does not know of this transaction, so only the server can end it."""
    with transaction.atomic():
        Lock.objects.update_or_create(name=tag)
        Row.objects.get_or_create(tag=tag, number=1)
        for _ in range(4):
            reach(IN_OWN_TRANSACTION)
            time.sleep(PAUSE)


@job
def roll_call(tag: str, call: float):
    """Completes only once every thread of its process has run one for this call."""
    _answered[call].add(threading.get_ident())
    give_up = time.monotonic() + 2
    while len(_answered[call]) < THREADS:
        if time.monotonic() > give_up:
            raise RetryLater(0)
        time.sleep(0.02)
    Row.objects.get_or_create(tag=tag, number=1)
    return connection.Database.__name__
