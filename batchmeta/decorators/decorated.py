"""What the decorators return: a definition, with the methods that enqueue and run it.

The methods import when they are called, so that `import batchmeta` loads no models.
"""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from asgiref.sync import sync_to_async

from batchmeta.definitions.definition import BatchDefinition, Definition, JobDefinition
from batchmeta.definitions.partition import PartitionDefinition
from batchmeta.repository.records import Execution

if TYPE_CHECKING:
    from batchmeta.models import Job


class Enqueueable(Definition):
    """The methods by which application code queues a job."""

    def enqueue(self, /, **parameters: Any) -> "Job":
        """Queue a job in the caller's transaction, and return its row.

        Raise `InvalidParameters` if the parameters do not fit the function's signature.
        """
        from batchmeta.queue.enqueue import enqueue

        return enqueue(self.request(parameters))

    async def aenqueue(self, /, **parameters: Any) -> "Job":
        """Queue a job from async code, as `enqueue` does."""
        return await sync_to_async(self.enqueue)(**parameters)

    def enqueue_many(self, parameters: Iterable[Mapping[str, Any]]) -> list["Job"]:
        """Queue one job for each dict of parameters: all of them, or none."""
        from batchmeta.queue.enqueue import enqueue_many

        return enqueue_many(map(self.request, parameters))


class DecoratedJob(Enqueueable, JobDefinition):
    """A function under `@job`. Calling it runs the function; `enqueue` has a worker run it."""


class DecoratedBatchJob(Enqueueable, BatchDefinition):
    """A function under `@batch_job`. `enqueue` has a worker run it; `run` runs it here."""

    def run(self, /, **parameters: Any) -> Execution:
        """Run or resume the job in this thread, and return its execution.

        A failure or a stop raises nothing: read the execution's `status`.
        """
        from batchmeta.worker.inline import run

        return run(self.request(parameters))


class DecoratedPartition(Enqueueable, PartitionDefinition):
    """A function under `@partition`. Only a batch job can start it, so `enqueue` refuses."""
