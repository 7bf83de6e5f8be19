from dataclasses import dataclass, field
from pathlib import Path

from batchmeta.worker.startup import Startup


@dataclass(frozen=True, kw_only=True)
class WorkerOptions:
    """The options of `batch worker`. A new process unpickles them before Django is set up."""

    processes: int = 1
    threads: int = 4
    async_jobs: int = 0
    queues: tuple[str, ...] = ()
    burst: bool = False
    grace: float = 25
    max_jobs: int | None = None
    max_memory: int | None = None
    health_file: Path | None = None
    reload: bool = False
    log_level: int = 20
    startup: Startup = field(default_factory=Startup, repr=False)
