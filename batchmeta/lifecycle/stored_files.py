"""Finds the files that batchmeta stored and that nothing refers to any more."""

import re
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from batchmeta import conf
from batchmeta.definitions.statuses import FINISHED, LIVE, JobStatus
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
JOBS_PER_SEARCH = 5000


def unused(cutoff: datetime, gone_instances: Collection[int] = ()) -> Iterator[File | None]:
    """Yield the directories that were last used before `cutoff`, each just after checking that.

    Yield None after each step of the search, so that a worker can claim jobs in between.
    A dry run gives the instances that it would have deleted.
    """
    found = _directories(UPLOADS) + File(KEY_LISTS, conf.DATABASE_STORAGE).listing()[0]
    for directory in _directories(EXPORTS):
        if match := EXPORT_DIRECTORY.fullmatch(directory.base_name):
            instance = JobInstance.objects.filter(pk=match[1])
            if int(match[1]) in gone_instances or not instance.exists():
                found.append(directory)
    old = []
    for directory in found:
        if _is_older(directory, cutoff):
            old.append(directory)
        yield None
    searches = _named(gone_instances)
    while old and (names := next(searches, None)) is not None:
        old = [directory for directory in old if directory.name not in names]
        yield None
    yield from (directory for directory in old if _is_older(directory, cutoff))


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


def _named(gone_instances: Collection[int]) -> Iterator[set[str]]:
    """Yield the directories that jobs, schedules and executions name, a search at a time."""
    began = clock.now()
    gone = JobExecution.objects.filter(job_instance__in=gone_instances).values("pk")
    yield _named_in(JobParameter.objects.exclude(job_execution__in=gone), "parameter_value")
    steps = StepExecutionContext.objects.exclude(step_execution__job_execution__in=gone)
    unfinished = steps.exclude(step_execution__status="COMPLETED")
    yield _named_in(unfinished, "short_context", "serialized_context")

    jobs, columns = Job.objects.exclude(execution__in=gone), ("payload", "secrets", "result")
    ids, last = Job.objects.order_by("pk").values_list("pk", flat=True), 0
    while end := ids.filter(pk__gt=last)[JOBS_PER_SEARCH - 1 :].first():
        yield _named_in(jobs.filter(pk__gt=last, pk__lte=end), *columns)
        last = end
    # Last, what may have changed while the pages were read.
    ended = Q(status__in=(*FINISHED, JobStatus.INTERRUPTED), completion_time__gte=began)
    changed = [Q(status__in=LIVE), ended] if last else []
    yield _named_in(Schedule.objects.all(), "params", "secrets").union(
        *(_named_in(jobs.filter(which), *columns) for which in (*changed, Q(pk__gt=last)))
    )


def _named_in(rows: QuerySet[Any], *columns: str) -> set[str]:
    """Return the directories that some columns name, reading the rows once."""
    texts = {f"{column}_text": Cast(column, TextField()) for column in columns}
    names_one = Q(*((f"{name}__contains", "batchmeta-") for name in texts), _connector=Q.OR)
    found = rows.annotate(**texts).filter(names_one).values_list(*texts)
    return {name for row in found for text in row for name in DIRECTORY.findall(text or "")}


def _is_older(directory: File, cutoff: datetime) -> bool:
    times = (file.backend.get_modified_time(file.name) for file in directory.walk())
    return all(clock.aware(time) < clock.aware(cutoff) for time in times)
