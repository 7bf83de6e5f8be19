"""The routes that list, create, change, pause, run and delete schedules."""

from typing import Any

from django.urls import reverse
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from batchmeta import operations
from batchmeta.api import launching
from batchmeta.api.media import body_of
from batchmeta.api.pagination import SchedulePages, TickPages
from batchmeta.api.problems import field_errors, within
from batchmeta.api.serializers import jobs, schedules
from batchmeta.api.views.base import Resource
from batchmeta.definitions.cron import Cron
from batchmeta.exceptions import InvalidParameters
from batchmeta.imports.file_access import FileAccess
from batchmeta.models import Schedule
from batchmeta.operations import launch_checks
from batchmeta.operations.permissions import SCHEDULE_OPERATIONS
from batchmeta.operations.schedules import (
    add_schedule,
    change_schedule,
    check_editable,
    labels_after_edit,
    reusable_parameters,
)
from batchmeta.reports import ticks
from batchmeta.reports.schedules import find, state_of
from batchmeta.utils.text import MASK

VERBS = {"create": "add", "partial_update": "change", "destroy": "delete"}


class Schedules(Resource):
    """The routes under `schedules/`."""

    lookup_field = "name"
    lookup_value_converter = "str"
    view_permission = "batchmeta.view_schedule"
    pagination_class = SchedulePages
    serializer_class = schedules.Schedule
    action_serializers = {"run": jobs.JobDetail, "ticks": schedules.Tick}

    def operation_permission(self) -> str | None:
        return SCHEDULE_OPERATIONS.get(VERBS.get(self.action, self.action))

    def list(self, request: Request) -> Response:
        """List the schedules: those in code first, and then by name."""
        return self.listing(Schedule.objects.all())

    def retrieve(self, request: Request, name: str) -> Response:
        """Get a schedule."""
        return self.answer(state_of(name))

    def create(self, request: Request) -> Response:
        """Create a schedule. It starts with its next tick."""
        body = _validated(schedules.NewSchedule(data=body_of(request)))
        row = add_schedule(body["name"], *self._edit(body, None, body.get("labels", {})))
        name = row.key if Schedule.objects.filter(name=row.name).count() > 1 else row.name
        url = reverse(f"{request.resolver_match.namespace}:schedule-detail", args=[name])  # type: ignore[union-attr]
        headers = {"Location": request.build_absolute_uri(url)}
        return self.answer(state_of(name), status=201, headers=headers)

    def partial_update(self, request: Request, name: str) -> Response:
        """Change a schedule that was made at run time."""
        check_editable(row := self._find(name))
        changes = _validated(schedules.ScheduleChange(data=body_of(request), partial=True))
        kept = ("type", "expression", "zone", "params", "expect_within")
        body = {field: getattr(row, field) for field in kept} | changes
        # Merged, so that a client cannot drop a label of the middleware's by not knowing of it.
        merged = row.labels | body.get("labels", {})
        labels = {label: value for label, value in merged.items() if value is not None}
        change_schedule(row.reference, *self._edit(body, row, labels), version=row.version)
        return self.retrieve(request, row.reference)

    def destroy(self, request: Request, name: str) -> Response:
        """Delete a schedule that was made at run time. Its jobs stay."""
        operations.unschedule(self._find(name).reference)
        return Response(status=204)

    @action(["get"], detail=True, pagination_class=TickPages)
    def ticks(self, request: Request, name: str) -> Response:
        """List a schedule's past ticks, newest first, with what became of each."""
        return self.listing(ticks.of_schedule(find(name).key), ticks.states)

    @action(["post"], detail=True)
    def pause(self, request: Request, name: str) -> Response:
        """Enqueue no more of a schedule's ticks."""
        operations.pause_schedule(self._find(name).reference)
        return self.retrieve(request, name)

    @action(["post"], detail=True)
    def resume(self, request: Request, name: str) -> Response:
        """Resume a paused schedule from its next tick."""
        operations.resume_schedule(self._find(name).reference)
        return self.retrieve(request, name)

    @action(["post"], detail=True)
    def run(self, request: Request, name: str) -> Response:
        """Enqueue a schedule's job now. A repeated idempotency key gives 200 and the first job."""
        job, created = operations.run_schedule(
            self._find(name).reference, user=request.user, idempotency_key=launching.key_of(request)
        )
        return self.answer(job, status=201 if created else 200)

    def _find(self, name: str) -> Schedule:
        launch_checks.require_permission(self.request.user, (row := find(name)).type)
        return row

    def _edit(
        self, body: dict[str, Any], row: Schedule | None, labels: dict[str, str]
    ) -> tuple[str, Cron, dict[str, str]]:
        user, job = self.request.user, body["type"]
        launch_checks.definition_for(user, job)
        with within("params"):
            params = _params(user, job, body.get("params", {}), row)
        times = {"zone": body.get("zone"), "expect_within": body.get("expect_within")}
        cron = Cron(body["expression"], params=params, **times)
        return job, cron, labels_after_edit(row, job, params, labels, FileAccess(user))


def _validated(serializer: Any) -> dict[str, Any]:
    if not serializer.is_valid():
        raise InvalidParameters(field_errors(serializer.errors))
    return dict(serializer.validated_data)


def _params(user: Any, job: str, given: dict[str, Any], row: Schedule | None) -> dict[str, Any]:
    """Validate parameters. One that is sent back as the schedule shows it keeps its value."""
    stored = reusable_parameters(row, job) if row else {}
    kept = {n: stored[n] for n in given if row and n in stored and given[n] == row.params[n]}
    fresh = {name: value for name, value in given.items() if name not in kept}
    if masked := [name for name in fresh if row and name in row.secrets and fresh[name] == MASK]:
        raise InvalidParameters(dict.fromkeys(masked, "Give the secret again for another job"))
    validated = operations.request(job, kept | fresh)
    checked = launch_checks.with_permitted_files(validated, fresh, FileAccess(user), kept)
    arguments = checked.arguments
    return {name: (arguments.payload | arguments.secrets)[name] for name in given}
