"""Jobs for real processes on MongoDB."""

import os

from batchmeta import batch_job
from batchmeta.writers.mongodb import CollectionWriter
from tests.testapp.jobs import reach


@batch_job
def load_documents(run, directory: str):
    """`loose` would show a repeat, and the ids in `strict` are locked by an open transaction."""

    def pause(items):
        reach(directory, f"chunk-{items[0]['n']}")

    def strict(items):
        CollectionWriter("strict")([{"_id": item["n"]} for item in items])

    def signed(item):
        return {**item, "pid": os.getpid()}

    items = [{"n": n} for n in range(50)]
    writers = [CollectionWriter("loose"), strict, pause]
    run.chunks("load", reader=items, processor=signed, writer=writers, chunk_size=10)
    reach(directory, "between")
    run.step("sum up", lambda step: CollectionWriter("after")([{"pid": os.getpid()}]))
