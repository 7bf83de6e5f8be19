"""The routes of the metrics and the OpenAPI document, and the answer to an unknown path."""

from collections.abc import Sequence
from typing import Any

from django.http import HttpResponse
from prometheus_client.exposition import choose_encoder
from rest_framework.request import Request
from rest_framework.response import Response

from batchmeta.api import metrics, payloads, schema
from batchmeta.api.views.base import Resource
from batchmeta.definitions import registry
from batchmeta.exceptions import NotFound
from batchmeta.operations.permissions import may_launch


class Metrics(Resource):
    """The route `metrics/`."""

    view_permission = "batchmeta.view_queue"

    def read(self, request: Request) -> HttpResponse:
        """Get the metrics in Prometheus's text format."""
        encode, content_type = choose_encoder("text/plain")
        return HttpResponse(encode(metrics.Collector()), content_type=content_type)


class Service(Resource):
    """A route that needs no tables, and is open to anyone with a batchmeta permission."""

    needs_database = False

    def allows(self, user: Any) -> bool:
        return bool(user.has_module_perms("batchmeta"))


class Schema(Service):
    """The route `schema/`."""

    routes: Sequence[Any] = ()

    def read(self, request: Request) -> Response:
        """Get the OpenAPI document, with the parameters of the jobs that the caller may launch."""
        names = (name for name in sorted(registry.definitions) if may_launch(request.user, name))
        document = payloads.with_jobs(schema.document(tuple(self.routes)), map(registry.get, names))
        root = request.build_absolute_uri("..").rstrip("/")
        return Response({**document, "servers": [{"url": root}]})


class UnknownRoute(Service):
    """Answers every other path with a 404 problem, where Django would send HTML or a redirect."""

    def http_method_not_allowed(self, request: Any, *args: Any, **kwargs: Any) -> Response:
        raise NotFound("There is no such route. Each ends with a slash, and schema/ lists them.")

    read = http_method_not_allowed
