"""The routes of definitions, queues and workers."""

from typing import Any

from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from batchmeta import operations
from batchmeta.api import access
from batchmeta.api.serializers import runtime
from batchmeta.api.views.base import Resource
from batchmeta.definitions import registry
from batchmeta.definitions.definition import BatchDefinition
from batchmeta.exceptions import NotFound
from batchmeta.operations.permissions import may_launch
from batchmeta.reports import limits, overview


class Definitions(Resource):
    """The routes under `definitions/`."""

    lookup_field = "name"
    lookup_value_converter = "path"
    serializer_class = runtime.Definition
    needs_database = False

    def allows(self, user: Any) -> bool:
        return access.may_poll_any(user)

    def list(self, request: Request) -> Response:
        """List the definitions that the caller may launch or view."""
        names = [
            name for name in registry.definitions if access.may_read_definition(request.user, name)
        ]
        return self.listing(map(self._describe, sorted(names)))

    def retrieve(self, request: Request, name: str) -> Response:
        """Get a definition with the JSON Schema of its parameters."""
        if name not in registry.definitions or not access.may_read_definition(request.user, name):
            raise NotFound(f"There is no job named {name!r}.")
        return self.answer(self._describe(name))

    def _describe(self, name: str) -> dict[str, Any]:
        definition = registry.get(name)
        return {
            "name": name,
            "kind": "batch" if isinstance(definition, BatchDefinition) else "plain",
            "description": definition.description,
            "schema": definition.signature.json_schema(),
            "identifying": sorted(getattr(definition, "identifying", ())),
            "queue": definition.options.queue,
            "priority": definition.options.priority,
            "may_launch": may_launch(self.request.user, name),
        }


class Queues(Resource):
    """The routes under `queues/`."""

    lookup_field = "name"
    lookup_value_converter = "str"
    view_permission = "batchmeta.view_queue"
    serializer_class = runtime.Queue

    def list(self, request: Request) -> Response:
        """List the queues that have unfinished jobs or a worker, or were ever paused."""
        return self.listing(overview.queue_states())

    def retrieve(self, request: Request, name: str) -> Response:
        """Get a queue."""
        for state in overview.queue_states():
            if state.name == name:
                return self.answer(state)
        raise NotFound(f"There is no queue {name!r}.")

    @action(["post"], detail=True)
    def pause(self, request: Request, name: str) -> Response:
        """Let no more of a queue's jobs start. Running jobs continue."""
        operations.pause(name, user=request.user)
        return self.retrieve(request, name)

    @action(["post"], detail=True)
    def resume(self, request: Request, name: str) -> Response:
        """Let a paused queue's jobs start again."""
        operations.resume(name)
        return self.retrieve(request, name)


class Limits(Resource):
    """The route `limits/`."""

    view_permission = "batchmeta.view_queue"
    serializer_class = runtime.Limit

    def list(self, request: Request) -> Response:
        """List the concurrency keys, rates and fair keys for which most jobs wait: 20 of each."""
        return self.listing(limits.limit_states())


class Workers(Resource):
    """The route `workers/`."""

    view_permission = "batchmeta.view_worker"
    serializer_class = runtime.Worker

    def list(self, request: Request) -> Response:
        """List the live workers."""
        return self.listing(overview.live_workers())
