"""Lists that stay quick on large tables: one indexed order, known filters and a capped count."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from batchmeta.admin import filters
from batchmeta.admin.base import TEMPLATES, Pages
from batchmeta.definitions.middleware import current_tenant
from batchmeta.definitions.tenants import confined, confined_to
from batchmeta.exceptions import NotFound
from batchmeta.models import JobExecution
from batchmeta.reports import lost_workers, search
from batchmeta.repository import get_repository
from batchmeta.templatetags.batchmeta_admin import brief


class CappedPaginator(Paginator):  # type: ignore[type-arg]
    """Stops counting at MOST_LISTED rows, so that a large table is never counted whole."""

    object_list: QuerySet[Any]

    @cached_property
    def count(self) -> int:
        # Still ordered, so that it follows the same index as the page.
        return self.object_list.values("pk")[: search.MOST_LISTED].count()


class ListPages(Pages):
    """A list, and a page for each of its rows."""

    change_list_template = f"{TEMPLATES}/list.html"
    list_filter = [filters.StatusFilter, filters.NameFilter, filters.PeriodFilter]
    list_per_page = 50
    ordering = ["-pk"]
    paginator = CappedPaginator
    search_fields = ["pk"]  # Only shows the box. `matching` does the search.
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False

    statuses: Sequence[tuple[str, str]]
    name_path: str
    time_path: str

    def known_names(self) -> Iterable[str]:
        """Return the names of jobs that its rows may have."""
        return get_repository().job_names()

    def matching(self, queryset: QuerySet[Any], term: str) -> list[QuerySet[Any]]:
        """Return a queryset for each meaning of a search term, other than a job's name."""
        raise NotImplementedError

    def execution_of(self, row: Any) -> int | None:
        """Return the id of the row's execution, to mark the row if its worker is lost."""
        return None

    def page(self, request: HttpRequest, row: Any) -> HttpResponse:
        """Render one row's page."""
        raise NotImplementedError

    def narrow(self, queryset: QuerySet[Any], condition: Q) -> QuerySet[Any]:
        """Apply a filter's condition on the status or the time."""
        return queryset.filter(condition)

    def get_urls(self) -> list[URLPattern]:
        return [*super().get_urls(), self.route("<object_id>/change/", self.row_view, "change")]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        title = capfirst(self.opts.verbose_name_plural)
        context = {"title": title, "most_listed": search.MOST_LISTED, **(extra_context or {})}
        return super().changelist_view(request, context)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        lost = lost_workers.in_executions(
            filter(None, map(self.execution_of, changelist.result_list))
        )
        for row in changelist.result_list:
            row.viewer, row.lost = request.user, lost.get(self.execution_of(row) or 0, set())
        return changelist

    def row_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        """Serve one row's page."""
        return self.page(request, self.find_row(object_id))

    def find_row(self, object_id: str) -> Any:
        """Return the row that a URL names, or raise `NotFound`."""
        if row := self.model.objects.filter(self.identified_by(object_id)).first():
            return row
        raise self.gone()

    def gone(self) -> NotFound:
        """Return the error for a row that is not there."""
        reason = _("There is no such %(row)s. It may have been pruned.")
        return NotFound(reason % {"row": self.opts.verbose_name})

    def identified_by(self, text: str) -> Q:
        """Return the condition that finds a row by the id in its URL."""
        return Q(pk=search.as_id(text))

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        # Django allows a filter on any column, which would let a user guess `secrets` bit by bit.
        return lookup in filters.PARAMETERS

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        # Django's autocomplete calls this too, from a view that is not ours.
        if not confined_to() and (tenant := current_tenant()):
            with confined(tenant):
                queryset = queryset.filter(self.model.of_tenant(tenant))
                return self.get_search_results(request, queryset, search_term)
        if not (whole := search_term.strip()):
            return queryset, False
        known = list(self.known_names())

        def named(term: str) -> list[str]:
            return [name for name in known if term.casefold() in name.casefold()]

        def keys(rows: QuerySet[Any], term: str) -> set[int]:
            by_name = [rows.filter(**{self.name_path: name}) for name in named(term)[:20]]
            return search.keys([*by_name, *self.matching(rows, term)])

        found, narrowed = keys(queryset, whole), queryset
        if (terms := search.terms(whole)) != [whole]:
            # Names first: each may match far more rows than a search returns.
            for term in sorted(terms, key=lambda term: not named(term)):
                by_name = Q(**{f"{self.name_path}__in": named(term)})
                narrowed = narrowed.filter(
                    by_name | Q(pk__in=search.keys(self.matching(narrowed, term)))
                )
            found |= search.keys([narrowed]) if terms else set()
        return queryset.filter(pk__in=found), False

    def link(self, row: Any, model_name: str, pk: object, label: object = None) -> str:
        """Return an HTML link from a listed row to another's page, if its viewer may see that."""
        label = pk if label is None else label
        if not row.viewer.has_perm(f"batchmeta.view_{model_name}"):
            return str(label)
        return format_html('<a href="{}">{}</a>', self.url(f"{model_name}_change", pk), label)


def titled(title: str, parameters: Mapping[str, Any]) -> str:
    """Return a row's title, followed by its parameters in brief."""
    return format_html("{} {}", title, brief(parameters))


def identifying(execution: JobExecution) -> dict[str, Any]:
    """Return an execution's identifying parameters by name."""
    parameters = execution.parameters.all()
    return {p.parameter_name: p.parameter_value for p in parameters if p.identifying == "Y"}
