from batchmeta.models.history import (
    JobExecution,
    JobExecutionContext,
    JobInstance,
    JobParameter,
    StepExecution,
    StepExecutionContext,
)
from batchmeta.models.job import Job
from batchmeta.models.pages import Catalogue, Overview
from batchmeta.models.runtime import Queue, Schedule, Worker
from batchmeta.models.skips import SkippedItem

__all__ = [
    "Catalogue",
    "Job",
    "JobExecution",
    "JobExecutionContext",
    "JobInstance",
    "JobParameter",
    "Overview",
    "Queue",
    "Schedule",
    "SkippedItem",
    "StepExecution",
    "StepExecutionContext",
    "Worker",
]
