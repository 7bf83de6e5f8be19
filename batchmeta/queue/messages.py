"""Stores a message for a job, in the sender's transaction.

A sender locks none of the job's rows, so a transaction that stays open holds up no lease and no
stop. It does hold the next number of the message's name, in a unique index. That puts messages in
the order of their commits, and shows a wait that a message is still on its way.
"""

from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import Max

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.definitions.messages import decode
from batchmeta.exceptions import IdempotencyConflict
from batchmeta.models import Job, Message, Wait, clock
from batchmeta.queue.wake import POLL, wake


def address_of(job: Job) -> UUID:
    """Return the lineage that holds a job's waits and messages: the first to run its instance."""
    instance = {"job_name": job.type, "job_key": job.instance_key}
    ran = Job.objects.filter(**{f"execution__job_instance__{k}": v for k, v in instance.items()})
    found = ran.values_list("execution", "root_job_id") if job.instance_key else ()
    return min(found, default=(0, job.root_job_id))[1]


def add(job: Job, name: str, value: str, sent_by: str, key: str | None = None) -> Message:
    """Store a message for a lineage's latest attempt, and have a worker look for its wait."""
    address = address_of(job)
    message = Message(root_job_id=address, name=name, value=value, sent_by=sent_by, number=0)
    message.idempotency_key = key
    while not message.pk:
        # Above READ COMMITTED, this transaction never sees the message that it lost to.
        message.number = max(message.number + 1, _next_number(address, name))
        # After the number is chosen, so that a twin which commits later takes that number first.
        if key and (first := sent_before(job, name, value, sent_by, key)):
            return first
        message.sent_at = message.check_at = clock.now()
        try:
            with transaction.atomic(conf.get().DATABASE):
                message.save(force_insert=True)
                message.is_awaited = _ends_a_wait(message)
                wake(POLL, job.queue)
        except IntegrityError as error:
            if not dialect().is_duplicate(error):
                raise
    return message


def sent_before(job: Job, name: str, value: str, sent_by: str, key: str) -> Message | None:
    """Return the message that a sender has already sent to a job under an idempotency key."""
    keyed = Message.objects.filter(
        root_job_id=address_of(job), sent_by=sent_by, idempotency_key=key
    )
    # MySQL's comparison may ignore case.
    if not (first := next((each for each in keyed if each.idempotency_key == key), None)):
        return None
    if (first.name, decode(first.value)[0]) != (name, decode(value)[0]):
        raise IdempotencyConflict("That idempotency key was used for another name or value.")
    first.is_awaited = _ends_a_wait(first) or Wait.objects.filter(message=first).exists()
    return first


def is_on_its_way(address: UUID, name: str) -> bool:
    """Whether a transaction that is still open has sent a message."""
    number = _next_number(address, name)
    following = Message(root_job_id=address, name=name, number=number, sent_at=clock.Now())
    return dialect().is_being_inserted(following, ["root_job_id", "name", "number"])


def _next_number(address: UUID, name: str) -> int:
    named = Message.objects.filter(root_job_id=address, name=name)
    last: int = named.aggregate(last=Max("number", default=0))["last"]
    return last + 1


def _ends_a_wait(message: Message) -> bool:
    waits = Wait.objects.active().filter(root_job_id=message.root_job_id, name=message.name)
    return any(wait.answers().values_list("pk", flat=True).first() == message.pk for wait in waits)
