"""A job, and the jobs and steps that are related to it."""

from uuid import UUID

from django.db.models import Count, Q, QuerySet

from batchmeta.models import Job, StepExecution
from batchmeta.queue import lineages


def find(job_id: UUID | str) -> tuple[Job, Job | None]:
    """Return an attempt and its `parent`, or raise `NotFound`."""
    job = lineages.find(job_id)
    return job, parent(job)


def parent(job: Job) -> Job | None:
    """Return the attempt that started a partition, unless that has been pruned."""
    return Job.objects.filter(pk=job.parent_id).first() if job.parent_id else None


def steps_of_partition(job: Job, parent: Job) -> QuerySet[StepExecution]:
    """Return the steps that a partition ran in its parent's execution."""
    named = Q(step_name=job.partition) | Q(step_name__startswith=f"{job.partition}:")
    return StepExecution.objects.filter(named, job_execution=parent.execution_id).order_by("pk")


def partition_attempts(job: Job) -> list[tuple[str, int]]:
    """Count the attempts at a job's partitions, by status."""
    statuses = Job.objects.filter(parent=job.pk).values_list("status").order_by("status")
    return list(statuses.annotate(jobs=Count("*")))
