"""Every list is `{"next": URL or null, "next_cursor": …, "results": […]}`."""

from datetime import datetime
from typing import Any

from django import forms
from django.core import signing
from rest_framework.pagination import BasePagination
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from batchmeta.api import limits
from batchmeta.exceptions import InvalidParameters
from batchmeta.reports import job_pages
from batchmeta.reports.schedules import Schedules


class SinglePage(BasePagination):
    """One page for a short list, such as the definitions or the workers."""

    next: str | None = None
    next_cursor: str | None = None

    def paginate_queryset(self, queryset: Any, request: Any, view: Any = None) -> list[Any]:
        return list(queryset)

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"next": self.next, "next_cursor": self.next_cursor, "results": data})

    def get_paginated_response_schema(self, schema: Any) -> dict[str, Any]:
        link = "The next page. Follow it until it is null, even past a page that is short or empty."
        cursor = "The `cursor` in `next`, for clients that build their own URLs."
        return {
            "type": "object",
            "required": ["next", "next_cursor", "results"],
            "properties": {
                "next": {"type": "string", "nullable": True, "description": link},
                "next_cursor": {"type": "string", "nullable": True, "description": cursor},
                "results": schema,
            },
        }


class NewestFirst(SinglePage):
    """Pages by key, with no count and no offset. Cursors are signed, so only ours are read."""

    order, beyond = "-pk", "pk__lt"

    def paginate_queryset(self, queryset: Any, request: Any, view: Any = None) -> list[Any]:
        signer = signing.Signer(salt=f"batchmeta.api.{queryset.model.__name__}", sep=".")
        cursor = request.query_params.get("cursor")
        try:
            after = signer.unsign_object(cursor) if cursor else None
        except signing.BadSignature:
            raise InvalidParameters({"cursor": "It is not a cursor of this list"}) from None
        rows, last = self.page(queryset, after, _size(request), view)
        if last is not None:
            self.next_cursor = signer.sign_object(last)
            self.next = replace_query_param(
                request.build_absolute_uri(), "cursor", self.next_cursor
            )
        return rows

    def page(self, queryset: Any, after: Any, size: int, view: Any) -> tuple[list[Any], Any]:
        """Return the rows after a cursor's value, and the next value or None at the end."""
        if after is not None:
            queryset = queryset.filter(**{self.beyond: after})
        rows = list(queryset.order_by(self.order)[: size + 1])
        return rows[:size], rows[size - 1].pk if len(rows) > size else None

    def get_schema_operation_parameters(self, view: Any) -> list[Any]:
        size = {"minimum": 1, "maximum": limits.MAX_PAGE_SIZE, "default": limits.PAGE_SIZE}
        cursor = "The last page's `next_cursor`. Give the same filters with it."
        return [
            {"name": "cursor", "in": "query", "description": cursor, "schema": {"type": "string"}},
            {"name": "page_size", "in": "query", "schema": {"type": "integer", **size}},
        ]


class OldestFirst(NewestFirst):
    """Pages by key, in ascending order."""

    order, beyond = "pk", "pk__gt"


class StepPages(NewestFirst):
    """Pages steps. A filter that has no index searches a window of rows for each page."""

    def page(self, queryset: Any, after: Any, size: int, view: Any) -> tuple[list[Any], Any]:
        if not view.filters or view.filters.keys() & {"execution_id", "instance_id"}:
            return super().page(queryset, after, size, view)
        steps = queryset.model.objects.order_by("-pk").values_list("pk", flat=True)
        ahead = steps if after is None else steps.filter(pk__lt=after)
        edge = next(iter(ahead[job_pages.WINDOW : job_pages.WINDOW + 1]), None)
        window = queryset if edge is None else queryset.filter(pk__gte=edge)
        rows, last = super().page(window, after, size, view)
        return rows, edge if last is None else last


class JobPages(NewestFirst):
    """Pages jobs by the time that they were queued."""

    def page(self, queryset: Any, after: Any, size: int, view: Any) -> tuple[list[Any], Any]:
        start = after and (datetime.fromisoformat(after[0]), after[1])
        jobs, last = job_pages.page(queryset, view.filters, start, size)
        return jobs, last and (last[0].isoformat(), last[1])


class SchedulePages(NewestFirst):
    """Pages schedules by name."""

    def page(self, queryset: Any, after: Any, size: int, view: Any) -> tuple[list[Any], Any]:
        states = Schedules(after=after or "")[: size + 1]
        return states[:size], states[size - 1].position if len(states) > size else None


class TickPages(NewestFirst):
    """Pages a schedule's ticks by their time."""

    def page(self, queryset: Any, after: Any, size: int, view: Any) -> tuple[list[Any], Any]:
        if after:
            at, pk = datetime.fromisoformat(after[0]), after[1]
            queryset = queryset.filter(scheduled_for__lte=at).exclude(scheduled_for=at, pk__gte=pk)
        ticks = list(queryset[: size + 1])
        if len(ticks) <= size:
            return ticks, None
        return ticks[:size], (ticks[size - 1].scheduled_for.isoformat(), ticks[size - 1].pk)


def _size(request: Any) -> int:
    field = forms.IntegerField(min_value=1, max_value=limits.MAX_PAGE_SIZE)
    try:
        size: int = field.clean(request.query_params.get("page_size", limits.PAGE_SIZE))
    except forms.ValidationError as error:
        raise InvalidParameters({"page_size": error.messages[0]}) from None
    return size
