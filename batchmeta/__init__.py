"""Restartable batch jobs and a lease-based job queue for Django. Importing it loads no models."""

from pydantic import Secret

from batchmeta.decorators.jobs import batch_job, job
from batchmeta.decorators.partitions import partition
from batchmeta.definitions.cron import Cron
from batchmeta.definitions.debounce import Debounce
from batchmeta.definitions.policies import Retry, Skip
from batchmeta.definitions.rate import Rate
from batchmeta.engine.run import Run
from batchmeta.engine.step import Step
from batchmeta.exceptions import RetryLater, StepFailed, WaitTimeout
from batchmeta.files import File
from batchmeta.results.children import ChildFailure, JobsOutcome
from batchmeta.results.outcome import StepOutcome
from batchmeta.tables.table import Table
from batchmeta.utils.version import __version__
from batchmeta.worker.context import JobContext

__all__ = [
    "ChildFailure",
    "Cron",
    "Debounce",
    "File",
    "JobContext",
    "JobsOutcome",
    "Rate",
    "Retry",
    "RetryLater",
    "Run",
    "Secret",
    "Skip",
    "Step",
    "StepFailed",
    "StepOutcome",
    "Table",
    "WaitTimeout",
    "__version__",
    "batch_job",
    "job",
    "partition",
]
