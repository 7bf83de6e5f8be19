"""Lists that stay quick on large tables: one indexed order, known filters and a capped count."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from batchmeta.admin import filters
from batchmeta.admin.base import TEMPLATES, Pages
from batchmeta.definitions.middleware import tenant_of_request
from batchmeta.definitions.tenants import confined, confined_to
from batchmeta.exceptions import NotFound
from batchmeta.models import JobExecution
from batchmeta.reports import search, statuses
from batchmeta.repository import get_repository
from batchmeta.templatetags.batchmeta_admin import badge, brief


class CappedPaginator(Paginator):  # type: ignore[type-arg]
    """Stops counting at MOST_LISTED rows, so that a large table is never counted whole."""

    object_list: QuerySet[Any]

    @cached_property
    def count(self) -> int:
        return min(self._counted, search.MOST_LISTED)

    @property
    def is_cut(self) -> bool:
        """Whether more rows match than are listed."""
        return self._counted > search.MOST_LISTED

    @cached_property
    def _counted(self) -> int:
        # Still ordered, so that it follows the same index as the page.
        return self.object_list.values("pk")[: search.MOST_LISTED + 1].count()


class ListPages(Pages):
    """A list, and a page for each of its rows."""

    change_list_template = f"{TEMPLATES}/list.html"
    list_filter = [filters.StatusFilter, filters.NameFilter, filters.PeriodFilter]
    list_per_page = 50
    ordering = ["-pk"]
    paginator = CappedPaginator
    search_fields = ["pk"]  # Only shows the box. `find` does the search.
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False

    status_choices: Sequence[tuple[str, str]]
    name_path: str
    time_path: str

    def known_names(self) -> Iterable[str]:
        """Return the names of jobs that its rows may have."""
        return get_repository().job_names()

    def matching(self, term: str) -> Q:
        """Return the condition that a row matches one term, other than by its job's name."""
        raise NotImplementedError

    def find(self, request: HttpRequest, rows: QuerySet[Any], text: str) -> list[int]:
        """Return the ids of the first rows that match a search."""
        names = list(self.known_names())
        wanted = search.condition(
            text, lambda term: search.has_name(term, self.name_path, names) | self.matching(term)
        )
        return search.among_history(rows, wanted)

    def status_holder(self, row: Any) -> statuses.Subject | None:
        """Return the job, execution or step whose status a listed row shows."""
        return row  # type: ignore[no-any-return]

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
        response = super().changelist_view(request, {"title": title, **(extra_context or {})})
        if changelist := getattr(response, "context_data", {}).get("cl"):
            self.complete_rows(request, list(changelist.result_list))
        return response

    def complete_rows(self, request: HttpRequest, rows: list[Any]) -> None:
        """Add to one page's rows what their columns show. An action needs none of that."""
        holders = {row: holder for row in rows if (holder := self.status_holder(row))}
        shown = dict(zip(holders, statuses.of_each(holders.values()), strict=True))
        for row in rows:
            row.viewer, row.shown_status = request.user, shown.get(row)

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
        if not confined_to() and (tenant := tenant_of_request(request.user)):
            with confined(tenant):
                queryset = queryset.filter(self.model.of_tenant(tenant))
                return self.get_search_results(request, queryset, search_term)
        if not (text := search_term.strip()):
            return queryset, False
        if len(search.words(text)) > search.MOST_WORDS:
            problem = _("A search takes up to %(most)s words. Put quotes around a longer phrase.")
            messages.error(request, problem % {"most": search.MOST_WORDS})
            return queryset.none(), False
        return queryset.filter(pk__in=self.find(request, queryset, text)), False

    @admin.display(description=gettext_lazy("Status"))
    def state(self, row: Any) -> str | None:
        return badge(row.shown_status) if row.shown_status else None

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
