from batchmeta.models import pages  # noqa: F401
from batchmeta.models.aliases import InstanceAlias as InstanceAlias
from batchmeta.models.children import Child as Child
from batchmeta.models.children import FanOut as FanOut
from batchmeta.models.files import FileBlock as FileBlock
from batchmeta.models.files import StoredFile as StoredFile
from batchmeta.models.history import (
    JobExecution,
    JobExecutionContext,
    JobInstance,
    JobParameter,
    StepExecution,
    StepExecutionContext,
)
from batchmeta.models.job import Job
from batchmeta.models.journal import JournalRow as JournalRow
from batchmeta.models.lineage import Label as Label
from batchmeta.models.lineage import LogLine as LogLine
from batchmeta.models.rates import RateWindow as RateWindow
from batchmeta.models.runtime import Queue, Worker
from batchmeta.models.schedules import Schedule
from batchmeta.models.skips import SkippedItem
from batchmeta.models.ticks import Tick as Tick
from batchmeta.models.waits import Message as Message
from batchmeta.models.waits import Wait as Wait

__all__ = [
    "Job",
    "JobExecution",
    "JobExecutionContext",
    "JobInstance",
    "JobParameter",
    "Queue",
    "Schedule",
    "SkippedItem",
    "StepExecution",
    "StepExecutionContext",
    "Worker",
]
