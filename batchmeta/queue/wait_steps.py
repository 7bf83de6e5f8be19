"""What a sleep or a wait for a message stores and reads while its job runs."""

from datetime import datetime, timedelta
from typing import Any

from batchmeta.definitions.messages import decode
from batchmeta.exceptions import NotFound, WaitTimeout
from batchmeta.models import Job, Message, Wait, clock
from batchmeta.models.waits import is_answered
from batchmeta.queue import messages
from batchmeta.utils import text

OTHER_NAMES_SHOWN = 5


class StoredWaits:
    """The engine's `Waits`, for one attempt."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._secrets = [job.secrets]

    def begin(self, step_name: str, name: str, until: datetime | timedelta | None) -> int:
        """Store a wait with its deadline, in the step's transaction, and return its id."""
        deadline = clock.now() + until if isinstance(until, timedelta) else until
        return Wait.objects.create(
            # A repeatable job has got its instance since it was claimed.
            root_job_id=messages.address_of(Job.objects.get(pk=self._job.pk)),
            step_name=step_name,
            name=name,
            deadline=deadline and clock.storable(deadline),
        ).pk

    def is_over(self, wait_id: int) -> bool:
        """Whether a message has come, or the deadline has passed with none on its way."""
        wait = _find(wait_id)
        # A late message settles it too, since one that is still on its way was sent even later.
        if wait.name and Wait.objects.filter(is_answered(), pk=wait_id).exists():
            return True
        if not wait.deadline or clock.now() < wait.deadline:
            return False
        return not (wait.name and messages.is_on_its_way(wait.root_job_id, wait.name))

    def take(self, wait_id: int) -> bool:
        """In the step's transaction, take the first message that was sent in time, if any was."""
        first = _find(wait_id).answers().values_list("pk", flat=True).first()
        return bool(first and Wait.objects.filter(pk=wait_id).update(message=first))

    def answer(self, wait_id: int) -> Any:
        """Return the value that an ended wait has taken, or raise `WaitTimeout`."""
        wait = _find(wait_id)
        if wait.message is None:
            raise _timeout(wait)
        value, secrets = decode(wait.message.value)
        if secrets:
            self._secrets.append(secrets)
            text.hide(self._secrets)
        return value


def _find(wait_id: int) -> Wait:
    if wait := Wait.objects.select_related("message").filter(pk=wait_id).first():
        return wait
    raise NotFound("The wait is gone, since the job that began it was deleted from the queue.")


def _timeout(wait: Wait) -> WaitTimeout:
    assert wait.deadline
    reason = f"No message {wait.name!r} was sent by {clock.spelled(wait.deadline)}."
    untaken = Message.objects.filter(root_job_id=wait.root_job_id).untaken()
    others = untaken.exclude(name=wait.name).order_by("name").values_list("name", flat=True)
    if names := list(others.distinct()[:OTHER_NAMES_SHOWN]):
        reason += f" The job has other messages that it has not taken: {repr(names)[1:-1]}."
    return WaitTimeout(reason)
