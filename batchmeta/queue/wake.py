"""Tells workers that there is work. It only shortens a wait: they poll as well."""

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.models import Job
from batchmeta.statuses import Gate

LOOK_AROUND = ""
"""The message for anything but a job that is ready, for which it is the queue's name."""


def channel() -> str:
    return conf.table("jobs")


def wake(*messages: str) -> None:
    if conf.get().NOTIFY:
        for message in set(messages):
            dialect().notify(channel(), message)


def announce(*jobs: Job) -> None:
    wake(*(job.queue if job.gate == Gate.OPEN else LOOK_AROUND for job in jobs))
