"""What a plain job with `takes_context=True` is given."""

from datetime import datetime
from uuid import UUID

from batchmeta.engine.controls import Controls


class JobContext:
    """Tells a running job which attempt it is and whether to stop, and takes its progress."""

    def __init__(
        self,
        controls: Controls,
        *,
        job_id: UUID,
        root_job_id: UUID,
        attempt: int,
        fencing_token: int,
        scheduled_for: datetime | None,
    ) -> None:
        self.job_id = job_id
        self.root_job_id = root_job_id
        self.attempt = attempt
        self.fencing_token = fencing_token
        """Rises with every claim in the lineage, so that another system can refuse a stale one."""
        self.scheduled_for = scheduled_for
        self._controls = controls
        self._saw_cancel = False

    @property
    def cancel_requested(self) -> bool:
        """Whether to give up. A job that sees True and returns ends as CANCELLED."""
        self._saw_cancel = self._controls.halted
        return self._saw_cancel

    def report_progress(self, done: int, total: int | None = None, message: str = "") -> None:
        """Cheap to call often: the worker stores the latest report once a second."""
        self._controls.report(done, total, message)
