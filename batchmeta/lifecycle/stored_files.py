"""Finds the files that batchmeta stored and that nothing refers to any more."""

import re
from collections.abc import Collection, Iterator
from datetime import datetime

from django.conf import settings
from django.db.models import TextField
from django.db.models.functions import Cast

from batchmeta import conf
from batchmeta.files import EXPORTS, KEY_LISTS, UPLOADS, File
from batchmeta.models import (
    Job,
    JobExecution,
    JobInstance,
    JobParameter,
    Schedule,
    StepExecutionContext,
    clock,
)

DIRECTORY = re.compile(rf"(?:{UPLOADS}|{EXPORTS}|{KEY_LISTS})/[\w-]+")
EXPORT_DIRECTORY = re.compile(r"(\d{1,18})-[0-9a-f]{32}")


def unused(cutoff: datetime, gone_instances: Collection[int] = ()) -> Iterator[File]:
    """Yield the directories that were last used before `cutoff`, each just after checking that.

    A dry run gives the instances that it would have deleted.
    """
    found = _directories(UPLOADS) + File(KEY_LISTS, conf.DATABASE_STORAGE).listing()[0]
    for directory in _directories(EXPORTS):
        if match := EXPORT_DIRECTORY.fullmatch(directory.base_name):
            instance = JobInstance.objects.filter(pk=match[1])
            if int(match[1]) in gone_instances or not instance.exists():
                found.append(directory)
    in_use = set(_named(gone_instances)) if found else set()
    for directory in found:
        if directory.name not in in_use and _is_older(directory, cutoff):
            yield directory


def delete(directory: File) -> None:
    """Delete a directory with all that is in it."""
    directories, files = directory.listing()
    for inner in directories:
        delete(inner)
    for each in (*files, directory):
        each.backend.delete(each.name)


def _directories(name: str) -> list[File]:
    """Return the directories of uploads or of exports, in each storage that may have some."""
    aliases = [conf.DATABASE_STORAGE, *{conf.site_storage()}.intersection(settings.STORAGES)]
    return [each for alias in aliases for each in File(name, alias).lenient_listing()[0]]


def _named(gone_instances: Collection[int]) -> Iterator[str]:
    """Yield each directory that a job, a schedule or an execution names."""
    gone = JobExecution.objects.filter(job_instance__in=gone_instances).values("pk")
    steps = StepExecutionContext.objects.exclude(step_execution__job_execution__in=gone)
    sources = (
        (Job.objects.exclude(execution__in=gone), ("payload", "secrets", "result")),
        (Schedule.objects.all(), ("params", "secrets")),
        (JobParameter.objects.exclude(job_execution__in=gone), ("parameter_value",)),
        (
            steps.exclude(step_execution__status="COMPLETED"),
            ("short_context", "serialized_context"),
        ),
    )
    for rows, columns in sources:
        for column in columns:
            texts = rows.annotate(cell=Cast(column, TextField())).filter(
                cell__contains="batchmeta-"
            )
            for text in texts.values_list("cell", flat=True):
                yield from DIRECTORY.findall(text)


def _is_older(directory: File, cutoff: datetime) -> bool:
    times = (file.backend.get_modified_time(file.name) for file in directory.walk())
    return all(clock.aware(time) < clock.aware(cutoff) for time in times)
