"""Tells workers that there is work. It only shortens a wait: they poll as well."""

from collections.abc import Iterable, Sequence

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.definitions.statuses import Gate
from batchmeta.models import Job

POLL = ""
"""Asks workers to poll. Any other message is the name of a queue that has a job ready."""


def channel() -> str:
    """Return the name of the channel on which workers listen."""
    return conf.table("jobs")


def wake(*messages: str) -> None:
    """Send messages to workers when the transaction commits."""
    for message in _to_send(messages):
        dialect().notify(channel(), message)


def announce(*jobs: Job) -> None:
    """Tell workers about jobs that were just queued or admitted."""
    wake(*map(_message, jobs))


def insert_and_announce(jobs: Sequence[Job]) -> None:
    """Insert new jobs and tell workers, in one round trip where the database can."""
    dialect().insert(jobs, channel(), _to_send(map(_message, jobs)))


def insert_and_announce_many(batches: Iterable[Sequence[Job]]) -> None:
    """Do `insert_and_announce` for each batch."""
    dialect().insert_many(((jobs, _to_send(map(_message, jobs))) for jobs in batches), channel())


def _message(job: Job) -> str:
    return job.queue if job.gate == Gate.OPEN else POLL


def _to_send(messages: Iterable[str]) -> set[str]:
    return set(messages) if conf.get().NOTIFY else set()
