"""The state of one execution that its steps share."""

from typing import Any

from batchmeta.engine.controls import Controls
from batchmeta.engine.history import CAUGHT, History
from batchmeta.exceptions import OwnershipLost, Stopped
from batchmeta.repository import JobRepository, contexts
from batchmeta.repository.records import Execution
from batchmeta.statuses import RUNNING, BatchStatus


class Session:
    def __init__(
        self,
        repository: JobRepository,
        execution: Execution,
        controls: Controls,
        *,
        dry_run: bool = False,
    ) -> None:
        self.repository = repository
        self.execution = execution
        self.controls = controls
        self.dry_run = dry_run
        self.history = History(repository.executions(instance_id=execution.instance.id))
        self.context = execution.context
        self.saved_context = execution.stored_context
        self.caught: set[str] = set(execution.checkpoint.get(CAUGHT, ()))
        """The steps whose failure the function caught and went past."""
        self.steps_started = 0

    def encoded_context(self) -> str:
        ours: dict[str, Any] = {CAUGHT: sorted(self.caught)} if self.caught else {}
        return contexts.join(self.context, ours)

    def check_stop(self) -> None:
        status = self.repository.status(self.execution.id)
        if status not in RUNNING:
            raise OwnershipLost
        if self.controls.halted or status == BatchStatus.STOPPING:
            raise Stopped

    def wait(self, seconds: float) -> None:
        self.controls.wait(seconds)
        if self.controls.halted:
            raise Stopped
