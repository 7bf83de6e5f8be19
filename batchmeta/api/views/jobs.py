"""The routes that enqueue, follow, cancel and retry jobs."""

from typing import Any
from uuid import UUID

from django.db.models import Prefetch
from django.urls import reverse
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from batchmeta import operations
from batchmeta.api import access, launching, media
from batchmeta.api.filters import ChildFilter, JobFilter
from batchmeta.api.pagination import JobPages, OldestFirst
from batchmeta.api.serializers import jobs
from batchmeta.api.views.base import Resource
from batchmeta.databases import dialect
from batchmeta.models import Job, LogLine
from batchmeta.reports import children
from batchmeta.reports.jobs import find


class Jobs(Resource):
    """The routes under `jobs/`."""

    queryset = Job.objects.defer("secrets").prefetch_related(
        Prefetch("parent", Job.objects.only("job_id"))
    )
    lookup_field = "job_id"
    lookup_value_converter = "uuid"
    parser_classes = [media.JsonParser, media.MultipartParser]
    filterset_class = JobFilter
    pagination_class = JobPages
    serializer_class = jobs.JobDetail
    action_serializers = {
        "list": jobs.Job,
        "attempts": jobs.Attempt,
        "partitions": jobs.Job,
        "children": jobs.Job,
        "child_counts": jobs.ChildCounts,
        "log": jobs.LogLine,
        "bulk": jobs.Receipts,
    }

    def allows(self, user: Any) -> bool:
        if self.action in ("create", "bulk"):
            return access.may_launch_any(user)
        if self.action in ("list", "log"):
            return bool(user.has_perm(access.VIEW_JOB))
        return access.may_follow_any(user)

    def list(self, request: Request) -> Response:
        """List attempts, the last queued first."""
        return self.listing(self.filter_queryset(self.get_queryset()))

    def create(self, request: Request) -> Response:
        """Enqueue a job.

        A repeated idempotency key, or a batch instance that is under way, gives 200 and that job.

        In a form, `payload`, `labels` and `rate` are JSON text. A parameter may have its own part,
        named `payload.NAME`: a file for a `File`, repeated for a list of them, or else text.
        """
        job, created = operations.enqueue(launching.one(request))
        url = reverse(f"{request.resolver_match.namespace}:job-detail", args=[job.job_id])  # type: ignore[union-attr]
        headers = {"Location": request.build_absolute_uri(url)}
        return self.answer(job, status=201 if created else 200, headers=headers)

    @action(["post"], detail=False, parser_classes=[media.JsonParser])
    def bulk(self, request: Request) -> Response:
        """Enqueue many jobs: all of them, or none. The status is 200 if none of them is new."""
        validated = launching.many(request)
        answers = dialect().transact(lambda: operations.enqueue_many(validated))
        results = [{"job_id": job.job_id, "created": created} for job, created in answers]
        return self.answer({"results": results}, status=201 if any(c for _, c in answers) else 200)

    def retrieve(self, request: Request, job_id: UUID) -> Response:
        """Get a job with the state of its lineage. Poll this until `finished` is true."""
        return self.answer(self._find(job_id))

    @action(["get"], detail=True, filterset_class=None, pagination_class=OldestFirst)
    def attempts(self, request: Request, job_id: UUID) -> Response:
        """List the attempts of the job's lineage, in order."""
        return self.listing(Job.objects.attempts(self._find(job_id).root_job_id))

    @action(["get"], detail=True, filterset_class=None, pagination_class=OldestFirst)
    def partitions(self, request: Request, job_id: UUID) -> Response:
        """List every attempt at a partition of the job's lineage, in order."""
        parents = Job.objects.attempts(self._find(job_id).root_job_id).values_list("pk", flat=True)
        return self.listing(self.get_queryset().filter(parent__in=[*parents]).exclude(partition=""))

    @action(["get"], detail=True, filterset_class=ChildFilter, pagination_class=OldestFirst)
    def children(self, request: Request, job_id: UUID) -> Response:
        """List the latest attempt of each child job of the job's instance, oldest first."""
        step = self.filters.get("step")
        found = self.get_queryset() & children.of_job(self._find(job_id), step)
        return self.listing(self.filter_queryset(found))

    @action(["get"], True, "child-counts", filterset_class=None, pagination_class=OldestFirst)
    def child_counts(self, request: Request, job_id: UUID) -> Response:
        """Count the child jobs of each step of the job's instance, by status."""
        job = self._find(job_id).current()
        steps = children.fan_outs(job.type, job.instance_key)
        return self.listing(steps, lambda page: [children.ChildCounts.of(each) for each in page])

    @action(["get"], detail=True, filterset_class=None, pagination_class=OldestFirst)
    def log(self, request: Request, job_id: UUID) -> Response:
        """List what the attempts of the job's lineage have logged, in order."""
        return self.listing(LogLine.objects.filter(root_job_id=self._find(job_id).root_job_id))

    @action(["post"], detail=True)
    def cancel(self, request: Request, job_id: UUID) -> Response:
        """Cancel a waiting lineage at once, or ask a running one to stop."""
        return self.answer(operations.cancel(self._find(job_id).job_id))

    @action(["post"], detail=True)
    def retry(self, request: Request, job_id: UUID) -> Response:
        """Add an attempt to a failed or cancelled lineage."""
        return self.answer(operations.retry(self._find(job_id).job_id))

    def _find(self, job_id: UUID) -> Job:
        job, parent = find(job_id)
        names = {job.type, (parent or job).type} if job.is_child else {(parent or job).type}
        if not any(access.may_follow(self.request.user, name) for name in names):
            raise PermissionDenied
        return job
