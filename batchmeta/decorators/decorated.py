"""What the decorators return: a definition, with the methods that enqueue and run it.

The methods import when they are called, so that `import batchmeta` loads no models.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar

from asgiref.sync import sync_to_async

from batchmeta.definitions.definition import BatchDefinition, Definition, JobDefinition
from batchmeta.definitions.partition import PartitionDefinition
from batchmeta.repository.records import Execution

if TYPE_CHECKING:
    from batchmeta.models import Job


P = ParamSpec("P")
"""The job's parameters: those of its function, after any `Run` or `JobContext`."""
R = TypeVar("R")


# The return type is quoted whole. With only the class quoted, mypy takes the two Ps for different.
def _takes_parameters(method: Callable[..., R]) -> "Callable[Concatenate[Enqueueable[P], P], R]":
    """Tell type checkers that a method takes the job's parameters."""
    return method


class Enqueueable(Definition, Generic[P]):
    """The methods by which application code queues a job."""

    @_takes_parameters
    def enqueue(self, /, **parameters: Any) -> "Job":
        """Queue a job in the caller's transaction, and return its row.

        Raise `InvalidParameters` if the parameters do not fit the function's signature.
        """
        from batchmeta.queue.enqueue import enqueue

        return enqueue(self.request(parameters))

    @_takes_parameters
    async def aenqueue(self, /, **parameters: Any) -> "Job":
        """Queue a job from async code, as `enqueue` does."""
        enqueue: Callable[..., Job] = self.enqueue
        return await sync_to_async(enqueue)(**parameters)

    def enqueue_many(self, parameters: Iterable[Mapping[str, Any]]) -> list["Job"]:
        """Queue one job for each dict of parameters: all of them, or none."""
        from batchmeta.queue.enqueue import enqueue_many

        return enqueue_many(map(self.request, parameters))


class DecoratedJob(Enqueueable[P], JobDefinition):
    """A function under `@job`. Calling it runs the function; `enqueue` has a worker run it."""


class DecoratedBatchJob(Enqueueable[P], BatchDefinition):
    """A function under `@batch_job`. `enqueue` has a worker run it; `run` runs it here."""

    @_takes_parameters
    def run(self, /, **parameters: Any) -> Execution:
        """Run or resume the job in this thread, and return its execution.

        A failure or a stop raises nothing: read the execution's `status`.
        """
        from batchmeta.worker.inline import run

        return run(self.request(parameters))


class DecoratedPartition(Enqueueable[...], PartitionDefinition):
    """A function under `@partition`. Only a batch job can start it, so `enqueue` refuses."""
