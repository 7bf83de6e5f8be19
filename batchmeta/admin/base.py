"""What every page shares: nothing is editable, and the same guards stand before each view."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db import DEFAULT_DB_ALIAS, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse, reverse_lazy

from batchmeta import conf

if TYPE_CHECKING:
    _ModelAdmin = admin.ModelAdmin[Any]
else:
    _ModelAdmin = admin.ModelAdmin

TEMPLATES = "admin/batchmeta"
REFRESH_HEADER = "Batchmeta-Refresh"


class Pages(_ModelAdmin):
    """The pages under one entry of the admin's index."""

    @property
    def available(self) -> bool:
        """Whether the settings provide the tables that these pages show."""
        shows_history = getattr(self.model, "shared_with_spring", False)
        return conf.has_sql_history() if shows_history else conf.has_queue()

    def has_module_permission(self, request: HttpRequest) -> bool:
        hidden = conf.get().READ_ONLY and not self.available
        return not hidden and super().has_module_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_urls(self) -> list[URLPattern]:
        return [self.route("", self.changelist_view, "changelist")]

    def route(self, pattern: str, view: Callable[..., HttpResponseBase], name: str) -> URLPattern:
        """Return a URL pattern whose view needs a login and the view permission."""

        @wraps(view)
        def guarded(request: HttpRequest, **arguments: Any) -> Any:
            if not self.has_view_permission(request):
                raise PermissionDenied
            request.current_app = self.admin_site.name
            if not self.available:
                return self.render(request, "unavailable", "Batch jobs", options=conf.get())
            return view(request, **arguments)

        protected = self.admin_site.admin_view(guarded)
        # Operations retry their own transactions, and on SQLite a page would stall every worker.
        for alias in (DEFAULT_DB_ALIAS, conf.get().DATABASE):
            protected = transaction.non_atomic_requests(alias)(protected)
        # LoginRequiredMiddleware sends anonymous users here, as for the admin's own pages.
        vars(protected)["login_url"] = reverse_lazy("admin:login", current_app=self.admin_site.name)
        return path(pattern, protected, name=f"batchmeta_{self.opts.model_name}_{name}")

    def url(self, name: str, *arguments: object) -> str:
        """Reverse a name such as `job_change` on this admin site."""
        return reverse(f"admin:batchmeta_{name}", args=arguments, current_app=self.admin_site.name)

    def render(
        self, request: HttpRequest, page: str, title: str, /, **context: Any
    ) -> HttpResponse:
        """Render a page whole or, for a live refresh, only its changing regions."""
        # A live refresh leaves out the frame, which would use up the next page's messages.
        frame = "fragment" if REFRESH_HEADER in request.headers else "frame"
        context |= {"title": title, "opts": self.opts, "frame": f"{TEMPLATES}/{frame}.html"}
        return TemplateResponse(
            request, f"{TEMPLATES}/{page}.html", self.admin_site.each_context(request) | context
        )
