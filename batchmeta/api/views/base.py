"""What every route has in common. Of the site's DRF settings, only authentication applies."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Any

from django.db import DataError, transaction
from django_filters.rest_framework import DjangoFilterBackend
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import SAFE_METHODS
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import GenericViewSet

from batchmeta import conf
from batchmeta.api import media, problems
from batchmeta.api.access import Permitted
from batchmeta.api.pagination import SinglePage
from batchmeta.definitions.middleware import tenant_of_request
from batchmeta.definitions.tenants import confined
from batchmeta.exceptions import InvalidParameters, Unsupported
from batchmeta.operations.permissions import OPERATIONS


class Resource(GenericViewSet[Any]):
    """The base of every route. A subclass names its permission, filters and serializers."""

    permission_classes = [Permitted]
    parser_classes: Sequence[Any] = [media.JsonParser]
    renderer_classes = [JSONRenderer]
    content_negotiation_class = media.OneRenderer
    pagination_class = SinglePage
    filter_backends = [DjangoFilterBackend]
    throttle_classes = ()
    versioning_class = None
    metadata_class = None
    # Keeps these routes out of the site's own OpenAPI document. `api.schema` makes ours.
    schema = None

    view_permission = ""
    filterset_class: Any = None
    needs_database = True
    shows_history = False
    action_serializers: Mapping[str, Any] = {}
    """The serializer of each action that does not answer with the `serializer_class`."""

    @classmethod
    def as_view(cls, *args: Any, **kwargs: Any) -> Any:
        # Operations open their own transactions, and repeat those that lose a race.
        view = super().as_view(*args, **kwargs)
        return transaction.non_atomic_requests(conf.get().DATABASE)(view)

    def allows(self, user: Any) -> bool:
        """Whether a user may use this route at all."""
        return bool(user.has_perm(self.view_permission))

    def operation_permission(self) -> str | None:
        """Return the permission that this action needs besides."""
        return OPERATIONS.get(self.action)

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        with ExitStack() as self._until_answered:
            return super().dispatch(request, *args, **kwargs)

    def perform_authentication(self, request: Request) -> None:
        media.check_charset(request)
        try:
            super().perform_authentication(request)
        except DataError:
            # PostgreSQL will not even look for a name that has a NUL in it.
            raise AuthenticationFailed from None

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        # Only now, since a site may tell the tenant by the user that has just been authenticated.
        self._until_answered.enter_context(confined(tenant_of_request(request.user)))
        if self.needs_database and not (self.shows_history and request.method in SAFE_METHODS):
            conf.require_writable()
        if self.needs_database and not conf.has_sql_history():
            raise Unsupported(
                "This route needs history in the SQL database, and REPOSITORY keeps it elsewhere."
            )

    def get_exception_handler(self) -> Callable[..., Any]:
        return problems.respond

    def get_serializer_class(self) -> Any:
        return self.action_serializers.get(self.action, self.serializer_class)

    @cached_property
    def filters(self) -> dict[str, Any]:
        """The filters that were given, parsed."""
        form = self.filterset_class(self.request.query_params, self.get_queryset()).form
        form.full_clean()
        return {
            name: value for name, value in form.cleaned_data.items() if value not in (None, "", [])
        }

    def answer(self, thing: Any, **kwargs: Any) -> Response:
        """Answer with one object, in the action's serializer."""
        return Response(self.get_serializer(thing).data, **kwargs)

    def listing(
        self, rows: Iterable[Any], present: Callable[[Any], Sequence[Any]] = list
    ) -> Response:
        """Answer with a page of `rows`, as `present` completes it."""
        self._check_query()
        page = present(self.paginate_queryset(rows))  # type: ignore[arg-type]
        return self.get_paginated_response(self.get_serializer(page, many=True).data)

    def _check_query(self) -> None:
        """Refuse an unknown filter, which would otherwise be ignored and match everything."""
        known = {p["name"] for p in self.paginator.get_schema_operation_parameters(self)}  # type: ignore[union-attr]
        known.update(getattr(self.filterset_class, "base_filters", ()))
        for name, values in self.request.query_params.lists():
            if name not in known:
                raise InvalidParameters({name: "There is no such filter"})
            if len(values) > 1 and name not in ("parameter", "label"):
                raise InvalidParameters({name: "It is given twice"})
