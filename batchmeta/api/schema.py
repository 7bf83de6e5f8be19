"""The OpenAPI document, made without the site's DEFAULT_SCHEMA_CLASS and SPECTACULAR_SETTINGS."""

import threading
from copy import deepcopy
from functools import cache
from typing import Any

from drf_spectacular import generators, openapi
from drf_spectacular.settings import SPECTACULAR_DEFAULTS, patched_settings
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse

from batchmeta.api import launching, problems, webhooks
from batchmeta.api.serializers import requests, runtime, schedules
from batchmeta.definitions.statuses import BatchStatus, JobStatus

DESCRIPTION = """\
Find a job's name and the JSON Schema of its parameters under `/definitions/`, enqueue it with
`POST /jobs/`, and poll `/jobs/{job_id}/` until `finished` is true. `state` then says how it ended.
Times are UTC. For a parameter with `"format": "file"`, send the file to `POST /uploads/` and give
the text that comes back. Every error is a `Problem` with a stable `code`."""

SETTINGS = {
    **{
        name: value
        for name, value in SPECTACULAR_DEFAULTS.items()
        if not name.startswith("SERVE_") and name != "DEFAULT_GENERATOR_CLASS"
    },
    **webhooks.SETTINGS,
    "TITLE": "batchmeta",
    "VERSION": "1",
    "DESCRIPTION": DESCRIPTION,
    "SCHEMA_PATH_PREFIX": "/",
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    # An enum of null alone makes generated Java that does not compile.
    "ENUM_ADD_EXPLICIT_BLANK_NULL_CHOICE": False,
    "ENUM_SUFFIX": "",
    "ENUM_NAME_OVERRIDES": {
        "JobStatus": JobStatus.values,
        "BatchStatus": BatchStatus.values,
        "ProblemCode": problems.CODES,
    },
    "PATH_CONVERTER_OVERRIDES": {"int": {"type": "integer", "format": "int64", "minimum": 0}},
}


class LaunchForm(requests.Launch):
    """A launch as a form."""


class RestartForm(requests.Restart):
    """A restart as a form."""


# A generated client chooses the media type by the body's class, so each type needs its own.
BODIES = {
    "jobs_create": {"application/json": requests.Launch, "multipart/form-data": LaunchForm},
    "jobs_bulk": requests.BulkLaunch,
    "jobs_send": requests.Message,
    "uploads_create": requests.Upload,
    "executions_restart": {
        "application/json": requests.Restart,
        "multipart/form-data": RestartForm,
    },
    "executions_undo": requests.Undo,
    "executions_recover": requests.Recovery,
    "schedules_create": schedules.NewSchedule,
    "schedules_partial_update": schedules.ScheduleChange,
}
LISTS = (
    "list",
    "attempts",
    "partitions",
    "children",
    "child_counts",
    "log",
    "outcomes",
    "skips",
    "ticks",
    "files",
)
LAUNCHES = ("jobs_create", "jobs_bulk", "schedules_run")
PROBLEMS = {
    400: "The request is malformed, or `errors` names what is invalid.",
    401: "The caller is not authenticated.",
    403: "The caller lacks a permission.",
    404: "There is no such thing.",
    409: "Its state, or another job's key, does not allow this.",
    411: "The body was sent in chunks, with no `Content-Length`.",
    413: "The request is past a limit.",
    415: "The body's type or character set is not supported.",
    501: "The site keeps history outside its SQL database.",
    503: "The database is busy. Try again.",
}

_generating = threading.Lock()


@cache
def document(routes: tuple[Any, ...]) -> dict[str, Any]:
    """Return the OpenAPI document of these routes."""
    # drf-spectacular's settings are global, and it changes the schemas among them.
    with _generating, patched_settings(deepcopy(SETTINGS)):
        schema: dict[str, Any] = Generator(patterns=list(routes)).get_schema(public=True)
    return schema


class Endpoints(generators.EndpointEnumerator):
    """Includes our routes, although they hide from the site's own document."""

    def should_include_endpoint(self, path: str, callback: Any) -> bool:
        return True


class Generator(generators.SchemaGenerator):
    """Describes every view with `Operation`."""

    endpoint_inspector_cls = Endpoints

    def create_view(self, callback: Any, method: str, request: Any = None) -> Any:
        view = super().create_view(callback, method, request)
        view.schema = Operation()
        view.schema.view = view
        return view


class Operation(openapi.AutoSchema):
    """Describes one route: its body, its answers and its errors."""

    @property
    def action(self) -> str:
        """The name of the view's method."""
        return str(self.view.action)  # type: ignore[attr-defined]

    def get_operation_id(self) -> str:
        return f"{self.get_tags()[0]}_{self.action}"

    def get_request_serializer(self) -> Any:
        return BODIES.get(self.get_operation_id())

    def get_response_serializers(self) -> Any:
        responses: dict[Any, Any] = {}
        if self.action == "read":
            responses[200, "text/plain"] = OpenApiResponse(str, "The metrics.")
        elif self.action in ("download", "changed"):
            # A file has its own type, but generators know bytes only by the first of these.
            types = ("application/octet-stream", "*/*")
            responses[200, *types] = OpenApiResponse(OpenApiTypes.BINARY, "The file.")
        elif self.action == "destroy":
            responses[204] = OpenApiResponse(None, "Deleted.")
        else:
            serializer = self.view.get_serializer_class()  # type: ignore[attr-defined]
            responses[200] = OpenApiResponse(serializer(many=self.action in LISTS), "OK.")
        if self.get_operation_id() == "schedules_create":
            responses = {201: OpenApiResponse(serializer, "Created.")}
        if self.get_operation_id() in (*LAUNCHES, "jobs_confirm"):
            responses[200] = OpenApiResponse(serializer, "An earlier request enqueued it.")
            responses[201] = OpenApiResponse(serializer, "Enqueued.")
        for status, meaning in PROBLEMS.items():
            if self._can_answer(status):
                responses[status, problems.MEDIA_TYPE] = OpenApiResponse(runtime.Problem, meaning)
        return responses

    def get_override_parameters(self) -> list[Any]:
        if self.get_operation_id() == "jobs_send":
            meaning = "A repeat with this key gets the first request's message, and sends nothing."
            return [OpenApiParameter(launching.KEY_HEADER, str, "header", description=meaning)]
        if self.get_operation_id() not in LAUNCHES:
            return []
        meaning = "A repeat with this key gets the first request's job."
        if self.action == "bulk":
            meaning = "A job with no key of its own gets this one, followed by `:` and its index."
        key = OpenApiParameter(launching.KEY_HEADER, str, "header", description=meaning)
        url = OpenApiParameter(
            "Location", str, "header", True, "The URL to poll.", response=[200, 201]
        )
        return [key, url] if self.action == "create" else [key]

    def get_filter_backends(self) -> list[Any]:
        return super().get_filter_backends() if self.view.filterset_class else []  # type: ignore[attr-defined]

    def _is_list_view(self, serializer: Any = None) -> bool:
        return self.action in LISTS

    def _can_answer(self, status: int) -> bool:
        if status == 404:
            return "{" in self.path
        if status == 411:
            return self.get_operation_id() in BODIES
        return status != 409 or self.method != "GET" or self.action == "outcomes"
