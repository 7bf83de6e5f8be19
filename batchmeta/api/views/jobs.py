"""The routes that enqueue, follow, cancel and retry jobs."""

from typing import Any
from uuid import UUID

from django.db.models import Prefetch
from django.http import HttpResponseBase
from django.urls import reverse
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from batchmeta import operations
from batchmeta.api import access, launching, media
from batchmeta.api.filters import ChildFilter, JobFilter
from batchmeta.api.pagination import JobPages, OldestFirst, SinglePage
from batchmeta.api.problems import advising
from batchmeta.api.serializers import history, jobs, requests
from batchmeta.api.views.base import Resource
from batchmeta.databases import dialect
from batchmeta.imports.changed_rows import changed_rows
from batchmeta.imports.plans import Case
from batchmeta.models import Job, LogLine, SkippedItem
from batchmeta.operations import importing, messages, permissions
from batchmeta.reports import children, downloads
from batchmeta.reports.jobs import find
from batchmeta.repository import rows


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
        "create": jobs.Launched,
        "outcomes": history.Outcome,
        "skips": history.SkippedItem,
        "files": jobs.JobFile,
        "send": jobs.SentMessage,
    }

    def allows(self, user: Any) -> bool:
        if self.action in ("create", "bulk"):
            return access.may_launch_any(user)
        if self.action in ("list", "log"):
            return bool(user.has_perm(permissions.VIEW_JOB))
        is_report = self.action in ("outcomes", "skips", "changed", "files", "download")
        return access.may_poll_any(user) or (
            is_report and user.has_perm(permissions.VIEW_EXECUTION)
        )

    def list(self, request: Request) -> Response:
        """List attempts, the last queued first."""
        return self.listing(self.filter_queryset(self.get_queryset()))

    def create(self, request: Request) -> Response:
        """Enqueue a job.

        A repeated idempotency key, or a batch instance that is under way, gives 200 and that job.

        In a form, `payload`, `labels` and `rate` are JSON text. A parameter may have its own part,
        named `payload.NAME`: a file for a `File`, repeated for a list of them, or else text.
        An option of a `Table` is a part such as `payload.NAME.encoding`.
        """
        validated, choice = launching.one(request)
        unfinished = operations.unfinished_import(validated, request.user)
        plan = importing.plan(validated, request.user)
        with advising("Send the request again"):
            job, created = importing.start_unattended(validated, plan, choice)
        vars(job)["earlier_import"] = None if plan.case is Case.NEW else plan
        vars(job)["unfinished_execution_id"] = unfinished and unfinished.id
        url = reverse(f"{request.resolver_match.namespace}:job-detail", args=[job.job_id])  # type: ignore[union-attr]
        headers = {"Location": request.build_absolute_uri(url)}
        response = self.answer(job, status=201 if created else 200, headers=headers)
        if not (created or access.may_poll(request.user, job)):
            access.withhold(response.data)
        return response

    @action(["post"], detail=False, parser_classes=[media.JsonParser])
    def bulk(self, request: Request) -> Response:
        """Enqueue many jobs: all of them, or none. The status is 200 if none of them is new."""
        validated = launching.many(request)
        answers = dialect().transact(lambda: operations.enqueue_many(validated))
        results = [{"job_id": job.job_id, "created": created} for job, created in answers]
        return self.answer({"results": results}, status=201 if any(c for _, c in answers) else 200)

    def retrieve(self, request: Request, job_id: UUID) -> Response:
        """Get a job with its latest attempt. Poll this until `finished` is true."""
        return self.answer(self._find(job_id))

    @action(["get"], detail=True, filterset_class=None, pagination_class=OldestFirst)
    def attempts(self, request: Request, job_id: UUID) -> Response:
        """List the job's attempts, in order."""
        return self.listing(Job.objects.attempts(self._find(job_id).root_job_id))

    @action(["get"], detail=True, filterset_class=None, pagination_class=OldestFirst)
    def partitions(self, request: Request, job_id: UUID) -> Response:
        """List every attempt at a partition of the job, in order."""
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
        """List what the job's attempts have logged, in order."""
        return self.listing(LogLine.objects.filter(root_job_id=self._find(job_id).root_job_id))

    @action(["get"], detail=True, filterset_class=None, pagination_class=SinglePage)
    def outcomes(self, request: Request, job_id: UUID) -> Response:
        """List each step's totals, over all executions of the job so far."""
        launch = operations.follow(job_id, request.user)
        if launch.left_out:
            vars(launch.steps[0])["left_out"] = launch.left_out
        return self.listing(launch.steps)

    @action(["get"], True, "changed-rows", filterset_class=None, pagination_class=None)
    def changed(self, request: Request, job_id: UUID) -> HttpResponseBase:
        """Download as CSV the rows that an import has left out as edits of imported ones."""
        found = changed_rows(operations.follow(job_id, request.user))
        return downloads.table_response(found.rows(), "changed-rows", "csv")

    @action(["get"], detail=True, filterset_class=None, pagination_class=OldestFirst)
    def skips(self, request: Request, job_id: UUID) -> Response:
        """List the items that the job's steps have skipped, in order."""
        steps = [
            row.id for row in operations.follow(job_id, request.user).counted if row.skip_count
        ]
        skipped = SkippedItem.objects.filter(step_execution__in=steps)
        return self.listing(skipped, lambda page: [rows.to_skipped(row) for row in page])

    @action(["get"], detail=True, filterset_class=None, pagination_class=SinglePage)
    def files(self, request: Request, job_id: UUID) -> Response:
        """List the job's uploads, and then the files that it has written."""
        found = enumerate(operations.follow(job_id, request.user).files, 1)
        return self.listing(
            [{"number": n, "name": f.name, "is_output": f.is_output} for n, f in found]
        )

    @action(["get"], True, "files/<int:number>", filterset_class=None, pagination_class=None)
    def download(self, request: Request, job_id: UUID, number: int) -> HttpResponseBase:
        """Download one of the job's files."""
        return downloads.numbered(operations.follow(job_id, request.user).files, number).response()

    @action(["post"], detail=True)
    def confirm(self, request: Request, job_id: UUID) -> Response:
        """Enqueue the job that a completed preview tried. A repeat gives 200 and the same job."""
        if not permissions.may_continue(request.user, self._find(job_id)):
            raise PermissionDenied
        with advising("Send the file to `jobs/` again"):
            job, created = operations.confirm(job_id, request.user)
        return self.answer(job, status=201 if created else 200)

    @action(["post"], detail=True)
    def cancel(self, request: Request, job_id: UUID) -> Response:
        """Cancel a job: at once if it is waiting, or by a request if it is running."""
        return self.answer(operations.cancel(self._find(job_id).job_id))

    @action(["post"], detail=True)
    def retry(self, request: Request, job_id: UUID) -> Response:
        """Add an attempt to a failed or cancelled job."""
        return self.answer(operations.retry(self._find(job_id).job_id))

    @action(["post"], detail=True, parser_classes=[media.JsonParser])
    def send(self, request: Request, job_id: UUID) -> Response:
        """Send a message to a batch job. One that it does not wait for yet is kept."""
        job, body = self._find(job_id), requests.Message(data=media.body_of(request))
        body.is_valid(raise_exception=True)
        key, given = launching.key_of(request), body.validated_data
        return self.answer(messages.send_once(key, job.job_id, **given, user=request.user))

    def _find(self, job_id: UUID) -> Job:
        job, parent = find(job_id)
        launched = [job, parent or job] if job.is_child else [parent or job]
        if not any(access.may_poll(self.request.user, each) for each in launched):
            raise PermissionDenied
        return job
