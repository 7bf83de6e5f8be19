"""When an instance may run again. Launching, enqueueing and restarting all ask here."""

from collections.abc import Sequence

from batchmeta import exceptions
from batchmeta.definitions.statuses import RUNNING, BatchStatus
from batchmeta.repository.records import Execution


def check_launch(executions: Sequence[Execution], *, restartable: bool = True) -> None:
    """Raise the refusal, if any, for an instance with these executions, newest first."""
    if not executions:
        return

    def refuse(
        statuses: Sequence[str], refusal: type[exceptions.Refusal], problem: str, advice: str
    ) -> None:
        for execution in executions:
            if execution.status in statuses:
                subject = f"{execution.instance.name} {problem} with these parameters"
                error = refusal(f"{subject} (execution {execution.id}). {advice}")
                error.execution_id = execution.id
                raise error

    another = "Other identifying parameters make a new instance."
    inspect = "Check what it wrote, then correct its status."
    refuse(RUNNING, exceptions.JobAlreadyRunning, "is already running", "Wait for it, or stop it.")
    refuse([BatchStatus.UNKNOWN], exceptions.JobStateUnknown, "ended in an unknown state", inspect)
    refuse([BatchStatus.COMPLETED], exceptions.JobAlreadyComplete, "is already complete", another)
    refuse([BatchStatus.ABANDONED], exceptions.JobAbandoned, "was abandoned", another)
    if not restartable:
        refuse(BatchStatus.values, exceptions.JobNotRestartable, "cannot restart", another)

    for step in executions[0].steps:
        subject = f"Step {step.name!r} of execution {step.execution_id}"
        if step.is_running:
            raise exceptions.JobAlreadyRunning(f"{subject} is still running.")
        if step.status == BatchStatus.UNKNOWN:
            raise exceptions.JobStateUnknown(f"{subject} ended in an unknown state. {inspect}")
