"""What every page shares: nothing is editable, and each view has the same access checks."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

from django.contrib import admin, messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.db import DEFAULT_DB_ALIAS, transaction
from django.http import (
    FileResponse,
    Http404,
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    HttpResponseRedirect,
    QueryDict,
)
from django.template.response import SimpleTemplateResponse, TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.encoding import escape_uri_path
from django.utils.http import urlencode
from django.utils.translation import gettext as _

from batchmeta import conf
from batchmeta.definitions.middleware import current_tenant, is_operator, tenant_of_request
from batchmeta.definitions.tenants import confined
from batchmeta.exceptions import NotFound

if TYPE_CHECKING:
    ModelAdmin = admin.ModelAdmin[Any]
    MixinBase = ModelAdmin
else:
    ModelAdmin, MixinBase = admin.ModelAdmin, object

TEMPLATES = "admin/batchmeta"
REFRESH_HEADER = "Batchmeta-Refresh"
FILTERS = "_changelist_filters"
DROPPED = "_dropped"


class Pages(ModelAdmin):
    """The pages under one entry of the admin's index."""

    @property
    def available(self) -> bool:
        """Whether the settings provide the tables that these pages show."""
        shows_history = getattr(self.model, "shared_with_spring", False)
        return conf.has_sql_history() if shows_history else conf.has_queue()

    def has_module_permission(self, request: HttpRequest) -> bool:
        hidden = conf.get().READ_ONLY and not self.available
        if hidden or not super().has_module_permission(request):
            return False
        return is_operator(request.user) or bool(current_tenant())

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
                return self.refuse(request, **arguments)
            if not self.available:
                return self.render(request, "unavailable", _("Batch jobs"), options=conf.get())
            return view(request, **arguments)

        return route(self, pattern, guarded, name)

    def refuse(self, request: HttpRequest, **arguments: Any) -> HttpResponse:
        """Answer a user who lacks the view permission."""
        raise PermissionDenied

    def url(self, name: str, *arguments: object) -> str:
        """Reverse a name such as `job_change` on this admin site."""
        return reverse(f"admin:batchmeta_{name}", args=arguments, current_app=self.admin_site.name)

    def render(
        self, request: HttpRequest, page: str, title: str, /, **context: Any
    ) -> HttpResponse:
        """Render one of the pages."""
        return render(self, request, page, title, **context)


def route(
    owner: ModelAdmin, pattern: str, view: Callable[..., HttpResponseBase], name: str
) -> URLPattern:
    """Return a URL pattern under a model's admin, whose view needs a login.

    If the request has a tenant, the view and its template are confined to that tenant.
    """

    @wraps(view)
    def on_site(request: HttpRequest, **arguments: Any) -> Any:
        request.current_app = owner.admin_site.name
        if DROPPED in request.GET:
            return _after_dropped_post(request)
        # A model's own import pages show a user only what that user has launched.
        tenant = tenant_of_request(request.user) if isinstance(owner, Pages) else current_tenant()
        try:
            with confined(tenant):
                response = view(request, **arguments)
        except NotFound as missing:
            return _redirect_to_list(owner, request, str(missing))
        return _staying_confined(response, tenant) if tenant else response

    protected = _noting_dropped_posts(owner.admin_site.admin_view(on_site), owner.admin_site)
    # Operations retry their own transactions, and on SQLite a page would stall every worker.
    for alias in (DEFAULT_DB_ALIAS, conf.get().DATABASE):
        protected = transaction.non_atomic_requests(alias)(protected)
    return path(pattern, protected, name=f"{owner.opts.app_label}_{owner.opts.model_name}_{name}")


def _staying_confined(response: Any, tenant: str) -> Any:
    """Confine what Django renders or streams after the view has returned."""
    if isinstance(response, SimpleTemplateResponse):
        vars(response)["render"] = confined(tenant)(response.render)
    elif response.streaming and not isinstance(response, FileResponse):
        parts = iter(response.streaming_content)
        response.streaming_content = iter(confined(tenant)(lambda: next(parts, None)), None)
    return response


def url_of(owner: ModelAdmin, name: str, *arguments: object) -> str:
    """Reverse the name that one of a model admin's routes was given."""
    full = f"admin:{owner.opts.app_label}_{owner.opts.model_name}_{name}"
    return reverse(full, args=arguments, current_app=owner.admin_site.name)


def render(
    owner: ModelAdmin, request: HttpRequest, page: str, title: str, /, **context: Any
) -> HttpResponse:
    """Render a page whole or, for a live refresh, only its changing regions."""
    # A live refresh leaves out the frame, which would use up the next page's messages.
    frame = "fragment" if REFRESH_HEADER in request.headers else "frame"
    filters = request.GET.get(FILTERS, "")
    context |= {
        "title": title,
        "opts": owner.opts,
        "frame": f"{TEMPLATES}/{frame}.html",
        "list_filters": filters and QueryDict(filters).urlencode(),
    }
    return TemplateResponse(
        request, f"{TEMPLATES}/{page}.html", owner.admin_site.each_context(request) | context
    )


def keeping_filters(request: HttpRequest, url: str) -> str:
    """Add to a page's URL the filters of the list from which the user has come."""
    filters = request.GET.get(FILTERS)
    return f"{url}?{urlencode({FILTERS: filters})}" if filters else url


def _noting_dropped_posts(view: Callable[..., Any], site: admin.AdminSite) -> Callable[..., Any]:
    """Have the login page, to which an expired session's POST leads, come back with a mark."""

    # The view asks for the login itself. LoginRequiredMiddleware would do so without the mark.
    @login_not_required
    @wraps(view)
    def noting(request: HttpRequest, **arguments: Any) -> Any:
        if request.method == "POST" and not site.has_permission(request):
            query = request.GET.copy()
            query[DROPPED] = "1"
            request.META["QUERY_STRING"] = query.urlencode()
        return view(request, **arguments)

    return noting


def _after_dropped_post(request: HttpRequest) -> HttpResponse:
    messages.warning(request, _("Your login had expired, so nothing was done. Please do it again."))
    query = request.GET.copy()
    del query[DROPPED]
    return HttpResponseRedirect(f"{escape_uri_path(request.path)}?{query.urlencode()}".rstrip("?"))


def _redirect_to_list(owner: ModelAdmin, request: HttpRequest, reason: str) -> HttpResponse:
    """Lead to the list and say why, as Django's own pages do for a row that has been deleted."""
    if REFRESH_HEADER in request.headers:
        raise Http404(reason)
    messages.warning(request, reason)
    if owner.has_view_or_change_permission(request):
        return HttpResponseRedirect(url_of(owner, "changelist"))
    return HttpResponseRedirect(reverse("admin:index", current_app=owner.admin_site.name))
