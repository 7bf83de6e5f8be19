"""Tells workers that there is work. It only shortens a wait: they poll as well."""

from collections.abc import Iterable, Sequence

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.definitions.statuses import Gate
from batchmeta.models import Job

LOOK_AROUND = ""
"""The message for anything but a job that is ready, for which it is the queue's name."""


def channel() -> str:
    return conf.table("jobs")


def wake(*messages: str) -> None:
    for message in _to_send(messages):
        dialect().notify(channel(), message)


def announce(*jobs: Job) -> None:
    wake(*map(_message, jobs))


def insert_and_announce(jobs: Sequence[Job]) -> None:
    """In one round trip, where the database can."""
    dialect().insert(jobs, channel(), _to_send(map(_message, jobs)))


def insert_and_announce_many(batches: Iterable[Sequence[Job]]) -> None:
    dialect().insert_many(((jobs, _to_send(map(_message, jobs))) for jobs in batches), channel())


def _message(job: Job) -> str:
    return job.queue if job.gate == Gate.OPEN else LOOK_AROUND


def _to_send(messages: Iterable[str]) -> set[str]:
    return set(messages) if conf.get().NOTIFY else set()
