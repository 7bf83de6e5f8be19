"""Sending a message to a job, for its `run.wait_for`."""

from typing import Any
from uuid import UUID

from batchmeta.definitions import registry
from batchmeta.definitions.definition import BatchDefinition
from batchmeta.definitions.messages import check_name, encode
from batchmeta.definitions.options import Options
from batchmeta.definitions.statuses import LIVE, RESTARTABLE, JobStatus
from batchmeta.definitions.tenants import unconfined
from batchmeta.exceptions import IllegalTransition
from batchmeta.logs import logger
from batchmeta.models import Job, Message
from batchmeta.queue import lineages, messages
from batchmeta.reports import statuses


def send(job_id: UUID | str, name: str, value: Any = None, *, user: Any = None) -> Message:
    """Send a JSON value to a batch job, as part of the caller's transaction.

    The job's next `run.wait_for(name)` returns it, and until then it is kept. The message's
    `is_awaited` says whether the job is waiting for it now. `user` is recorded as its sender.
    """
    return send_once(None, job_id, name, value, user=user)


def send_once(
    key: str | None, job_id: UUID | str, name: str, value: Any = None, *, user: Any = None
) -> Message:
    """Do `send`. A repeat with an idempotency key, outside a transaction, gets the first one."""
    Options().merge({"idempotency_key": key})
    check_name(name)
    stored = encode(value)
    job = lineages.find(job_id)
    latest = Job.objects.attempts(job.root_job_id).last() or job
    sender = user.get_username()[:150] if user else ""
    with unconfined():
        # The first message may have let the job finish.
        if key and (first := messages.sent_before(latest, name, stored, sender, key)):
            return first
        _check_send(latest)
        message = messages.add(latest, name, stored, sender, key)
    logger.info("The message %r is sent to %s%s", name, latest, sender and f" by {sender!r}")
    return message


def _check_send(job: Job) -> None:
    # The sender's code may lack the job's definition.
    definition = registry.runnable().get(job.type)
    if job.partition or (definition and not isinstance(definition, BatchDefinition)):
        raise IllegalTransition(
            f"Job {job.job_id} would never take the message. Only a batch job can wait for one, "
            "and not a plain job, a partition or a preview."
        )
    if job.status in LIVE:
        return
    status = statuses.of(job)
    if status in (*RESTARTABLE, JobStatus.CANCELLED):
        raise IllegalTransition(f"Job {job.job_id} is {status}. Restart it, and then send again.")
    raise IllegalTransition(f"Job {job.job_id} is {status}, and takes no more messages.")
