"""The routes of instances, executions and steps."""

from collections.abc import Sequence
from typing import Any

from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from batchmeta import operations
from batchmeta.api import access, filters, launching, media
from batchmeta.api.pagination import NewestFirst, OldestFirst, SinglePage, StepPages
from batchmeta.api.serializers import history, jobs, requests
from batchmeta.api.views.base import Resource
from batchmeta.exceptions import NotFound
from batchmeta.models import (
    Job,
    JobExecution,
    JobInstance,
    StepExecution,
)
from batchmeta.operations import permissions
from batchmeta.operations.executions import restart_with
from batchmeta.reports import history as history_reports
from batchmeta.reports import skips
from batchmeta.repository import get_repository, rows
from batchmeta.repository.records import Execution, StepRecord

OWN_VERBS = ("restart", "undo")


class History(Resource):
    """A route that shows history, and so can be read on a read-only site."""

    shows_history = True
    lookup_field = "id"
    lookup_value_converter = "int"
    pagination_class: Any = NewestFirst

    def find(self, id: int) -> Any:
        """Return the row with this id, or raise `NotFound`."""
        if row := self.get_queryset().filter(pk=id).first():
            return row
        raise NotFound(f"There is no {self.basename} {id}.")


class Instances(History):
    """The routes under `instances/`."""

    queryset = JobInstance.objects.all()
    view_permission = "batchmeta.view_jobinstance"
    filterset_class = filters.InstanceFilter
    serializer_class = history.Instance

    def list(self, request: Request) -> Response:
        """List instances, newest first."""
        return self.listing(self.filter_queryset(self.get_queryset()), history_reports.instances)

    def retrieve(self, request: Request, id: int) -> Response:
        """Get an instance."""
        return self.answer(*history_reports.instances([self.find(id)]))


class Executions(History):
    """The routes under `executions/`."""

    queryset = JobExecution.objects.all()
    view_permission = "batchmeta.view_jobexecution"
    filterset_class = filters.ExecutionFilter
    serializer_class = history.ExecutionDetail
    action_serializers = {
        "list": history.Execution,
        "outcomes": history.Outcome,
        "restart": jobs.JobDetail,
        "undo": jobs.JobDetail,
    }

    def allows(self, user: Any) -> bool:
        # Whoever launched a job may restart or undo it, which only the action can tell.
        return super().allows(user) or (self.action in OWN_VERBS and access.may_launch_any(user))

    def operation_permission(self) -> str | None:
        return None if self.action in OWN_VERBS else super().operation_permission()

    def list(self, request: Request) -> Response:
        """List executions, newest first."""
        found = self.filter_queryset(self.get_queryset()).only("pk")
        return self.listing(
            found, lambda page: history_reports.execution_page([row.pk for row in page])
        )

    def retrieve(self, request: Request, id: int) -> Response:
        """Get an execution with its context and its steps."""
        return self._detail(history_reports.find_execution(id))

    @action(["get"], detail=True, filterset_class=None, pagination_class=SinglePage)
    def outcomes(self, request: Request, id: int) -> Response:
        """List each step's totals over all executions of the instance, up to this one."""
        return self.listing(operations.outcomes(id))

    @action(["post"], detail=True)
    def stop(self, request: Request, id: int) -> Response:
        """Ask a running execution to stop at its next chunk."""
        return self._detail(operations.stop(id))

    @action(["post"], detail=True, parser_classes=[media.JsonParser, media.MultipartParser])
    def restart(self, request: Request, id: int) -> Response:
        """Enqueue the next attempt at a failed or stopped execution's instance.

        A corrected file goes in `payload`, or in a form's part `payload.NAME`, as for a launch.
        """
        attempt = Job.objects.filter(execution=id).first()
        latest = attempt and attempt.current()
        is_launcher = latest and permissions.may_continue(request.user, latest)
        operators = [self.view_permission, permissions.OPERATIONS["restart"]]
        if not (is_launcher or request.user.has_perms(operators)):
            raise PermissionDenied
        given, untrusted, accepts = launching.correction(request, latest)
        return self.answer(restart_with(id, given, untrusted, accept_changes=accepts))

    @action(["post"], detail=True)
    def undo(self, request: Request, id: int) -> Response:
        """Enqueue the job that undoes what the execution's instance wrote, or its preview."""
        attempt = Job.objects.filter(execution=id).first()
        operators = [self.view_permission, permissions.OPERATIONS["undo"]]
        is_launcher = attempt and permissions.may_undo(request.user, attempt)
        if not (is_launcher or request.user.has_perms(operators)):
            raise PermissionDenied
        body = requests.Undo(data=media.body_of(request))
        body.is_valid(raise_exception=True)
        return self.answer(operations.undo(id, user=request.user, **body.validated_data))

    @action(["post"], detail=True)
    def abandon(self, request: Request, id: int) -> Response:
        """Close a failed or stopped execution's instance for good."""
        return self._detail(operations.abandon(id))

    @action(["post"], detail=True)
    def recover(self, request: Request, id: int) -> Response:
        """End a running execution whose process is dead, so that its instance can resume."""
        body = requests.Recovery(data=media.body_of(request))
        body.is_valid(raise_exception=True)
        return self._detail(operations.recover(id, **body.validated_data))

    def _detail(self, execution: Execution) -> Response:
        return self.answer(*history_reports.executions([execution]))


class Steps(History):
    """The routes under `steps/`."""

    queryset = StepExecution.objects.only("pk")
    view_permission = "batchmeta.view_stepexecution"
    filterset_class = filters.StepFilter
    pagination_class = StepPages
    serializer_class = history.Step
    action_serializers = {"skips": history.SkippedItem}

    def list(self, request: Request) -> Response:
        """List steps, newest first."""
        found = self.filter_queryset(self.get_queryset())
        return self.listing(found, self._records)

    def retrieve(self, request: Request, id: int) -> Response:
        """Get a step."""
        return self.answer(self._step(id))

    @action(["get"], detail=True, filterset_class=None, pagination_class=OldestFirst)
    def skips(self, request: Request, id: int) -> Response:
        """List the items that a step, or its partitions, skipped, in order."""
        skipped = skips.of_step(self._step(id))
        return self.listing(skipped, lambda page: [rows.to_skipped(row) for row in page])

    def _step(self, id: int) -> StepRecord:
        if step := get_repository().step(id):
            return step
        raise NotFound(f"There is no step {id}.")

    def _records(self, page: Sequence[StepExecution]) -> Sequence[StepRecord]:
        return rows.steps(StepExecution.objects.filter(pk__in=[s.pk for s in page]).order_by("-pk"))
