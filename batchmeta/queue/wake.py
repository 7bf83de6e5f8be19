"""Tells workers that there is work. It only shortens a wait: they poll as well."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.definitions import relays
from batchmeta.definitions.statuses import Gate
from batchmeta.models import Job

POLL = ""
"""Asks workers to poll. Any other message is the name of a queue that has a job ready."""


def channel() -> str:
    """Return the name of the channel on which workers listen."""
    return conf.table("jobs")


def wake(*messages: str) -> None:
    """Send messages to workers when the transaction commits."""
    _notify(messages)
    _relay(set(messages) - {POLL})


def announce(*jobs: Job) -> None:
    """Tell workers about jobs that were just queued or admitted."""
    _notify(map(_message, jobs))
    _relay({job.queue for job in jobs})


def insert_and_announce(jobs: Sequence[Job]) -> None:
    """Insert new jobs and tell workers, in one round trip where the database can."""
    dialect().insert(jobs, channel(), _to_send(map(_message, jobs)))
    _relay({job.queue for job in jobs})


def insert_and_announce_many(batches: Iterable[Sequence[Job]]) -> None:
    """Do `insert_and_announce` for each batch."""
    queues: set[str] = set()

    def with_messages() -> Iterator[tuple[Sequence[Job], set[str]]]:
        for jobs in batches:
            queues.update(job.queue for job in jobs)
            yield jobs, _to_send(map(_message, jobs))

    dialect().insert_many(with_messages(), channel())
    _relay(queues)


def _notify(messages: Iterable[str]) -> None:
    for message in _to_send(messages):
        dialect().notify(channel(), message)


def _relay(queues: Collection[str]) -> None:
    for relay in relays.installed if queues else ():
        connection = dialect().connection
        # Django has no hook for a commit that the caller makes by hand.
        if connection.in_atomic_block or connection.get_autocommit():
            connection.on_commit(partial(relay, queues))


def _message(job: Job) -> str:
    return job.queue if job.gate == Gate.OPEN else POLL


def _to_send(messages: Iterable[str]) -> set[str]:
    return set(messages) if conf.get().NOTIFY else set()
