"""One runner for each kind of job. `run(job)` picks it, runs the job and stores the outcome."""

from typing import Any

from batchmeta.definitions import registry
from batchmeta.definitions.definition import JobDefinition, PreviewDefinition
from batchmeta.models import Job
from batchmeta.worker.runners.base import Runner as Runner
from batchmeta.worker.runners.batch import BatchRunner, PartitionRunner
from batchmeta.worker.runners.loop import LoopRunner
from batchmeta.worker.runners.plain import AtomicRunner, NestedRunner, PlainRunner
from batchmeta.worker.runners.preview import PreviewRunner


def run(job: Job, **options: Any) -> Runner:
    """Run a claimed job in this thread. Return its runner, which has the outcome."""
    runner = runner_for(job, **options)
    runner.run()
    return runner


def runner_for(job: Job, *, nested: bool = False, on_loop: bool = False, **options: Any) -> Runner:
    """Return a claimed job's runner.

    `nested` says that the caller may have a transaction open, and `on_loop` that it has an event
    loop for the job.
    """
    definition = registry.definitions.get(job.type) or registry.runnable()[job.type]
    kind: type[Runner]
    if isinstance(definition, PreviewDefinition):
        kind = PreviewRunner
    elif not isinstance(definition, JobDefinition):
        kind = PartitionRunner if job.partition else BatchRunner
    elif definition.atomic:
        kind = AtomicRunner
    elif on_loop:
        kind = LoopRunner
    else:
        kind = NestedRunner if nested else PlainRunner
    return kind(job, definition, **options)
