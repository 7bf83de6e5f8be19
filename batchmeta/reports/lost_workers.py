"""Which work belongs to a worker that has stopped renewing its lease."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from django.db.models import Q

from batchmeta import conf
from batchmeta.models import Job
from batchmeta.reports import contexts
from batchmeta.repository.records import PARTITION, StepRecord

WHOLE_JOB = ""


def in_executions(ids: Iterable[int]) -> dict[int, set[str]]:
    """Return, for each execution that has any, the partitions that are lost, or `WHOLE_JOB`."""
    lost = defaultdict(set)
    if (ids := set(ids)) and conf.has_queue():
        ours = Q(execution__in=ids) | (Q(parent__execution__in=ids) & ~Q(partition=""))
        expired = Job.objects.lost().filter(ours)
        for own, parents, partition in expired.values_list(
            "execution", "parent__execution", "partition"
        ):
            lost[parents if partition else own].add(partition)
    return dict(lost)


def of_step(step: StepRecord) -> bool:
    """Whether a step that history shows as running has lost its worker."""
    lost = in_executions([step.execution_id] * step.is_running).get(step.execution_id, set())
    return contexts.checkpoint(step).get(PARTITION, WHOLE_JOB) in lost


def among_jobs(ids: Collection[int]) -> set[int]:
    """Return those of the jobs that have lost their worker, or that of one of their partitions."""
    expired = Job.objects.lost().filter(Q(pk__in=ids) | (Q(parent__in=ids) & ~Q(partition="")))
    found = list(expired.values_list("pk", "parent", "partition"))
    lost = {pk for pk, _, _ in found} | {parent for _, parent, partition in found if partition}
    return {pk for pk in ids if pk in lost}
