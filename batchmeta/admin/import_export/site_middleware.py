"""Runs each chunk of an import as the innermost view of the site's MIDDLEWARE.

Models and signal receivers often take the current user from a global that a middleware sets.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from typing import Any, Self, TypeVar

from asgiref.sync import async_to_sync, iscoroutinefunction, sync_to_async
from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import ImproperlyConfigured, MiddlewareNotUsed
from django.db import OperationalError
from django.http import HttpResponse, HttpResponseBase, HttpResponseServerError
from django.utils.module_loading import import_string

from batchmeta import logs
from batchmeta.admin.import_export.worker_request import Launcher, MiddlewareRequest
from batchmeta.definitions import middleware as job_middleware
from batchmeta.models import Job

T = TypeVar("T")
Handler = Callable[[Any], HttpResponseBase]


class SiteMiddleware:
    """The site's middleware, loaded once for an import. Use it as a context manager.

    Django's own is left out, except that which adds `request.site`. It deals with the browser, and
    would replace the launcher's user and language with those of a request that has no cookies.
    """

    def __init__(self, launcher: Launcher, user: Any, excluded: Collection[str] = ()) -> None:
        self._launcher, self._user = launcher, user
        self._tenant, self._restored_tenant = job_middleware.current_tenant(), ExitStack()
        self._view_hooks: list[tuple[str, Callable[..., Any]]] = []
        self._work: Callable[[], None] = lambda: None
        self._errors: list[BaseException] = []
        self._paths = [path for path in settings.MIDDLEWARE if _applies(path, excluded)]
        self._chain: Handler = self._view
        for path in reversed(self._paths):
            with suppress(MiddlewareNotUsed):
                self._chain = self._load(path, self._chain)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        # Some middleware leaves its global for the next request to replace. Send one with no user,
        # or the thread's later jobs would write in this user's name.
        with self._restored_tenant, suppress(Exception):
            if self._paths:
                self._user = AnonymousUser()
                self.around(lambda: None)

    def around(self, work: Callable[[], T]) -> T:
        """Call `work` inside the middleware. Raise if any of it fails or turns the request away."""
        if not self._paths:
            return work()
        results: list[T] = []
        self._work, self._errors = lambda: results.append(work()), []
        with self._launcher.locale():
            self._chain(MiddlewareRequest(self._launcher, self._user))
        if job_middleware.current_tenant() != self._tenant:
            # A middleware has cleared the tenant. Commit hooks and the file's storage need it.
            self._restored_tenant.close()
            self._restored_tenant.enter_context(self._as_jobs_tenant())
        if self._errors:
            raise self._errors[0]
        return results[0]

    def _load(self, path: str, inner: Handler) -> Handler:
        factory = import_string(path)
        is_sync = getattr(factory, "sync_capable", True)
        instance = factory(inner if is_sync else sync_to_async(inner))
        if hook := getattr(instance, "process_view", None):
            hook = async_to_sync(hook) if iscoroutinefunction(hook) else hook
            self._view_hooks.insert(0, (path, hook))
        return partial(self._call, path, instance if is_sync else async_to_sync(instance))

    def _call(self, path: str, handler: Handler, request: MiddlewareRequest) -> HttpResponseBase:
        """Call one middleware. As in Django, those outside it get a response for any error."""
        request.user = self._user
        try:
            response = handler(request)
            if not request.has_reached_view or response.status_code >= 400:
                raise _turned_away(response)
        except BaseException as error:
            return self._failed(_blamed_on(path, error))
        return response

    def _view(self, request: MiddlewareRequest) -> HttpResponseBase:
        for path, hook in self._view_hooks if request.resolver_match else ():
            request.user = self._user
            try:
                if (response := hook(request, *request.resolver_match)) is not None:  # type: ignore[misc]
                    raise _turned_away(response)
            except BaseException as error:
                return self._failed(_blamed_on(path, error))
        request.user = self._user
        try:
            with request.in_view(), self._launcher.locale(), self._as_jobs_tenant():
                self._work()
        except BaseException as error:
            return self._failed(error)
        return HttpResponse()

    def _failed(self, error: BaseException) -> HttpResponseBase:
        self._errors.append(error)
        return HttpResponseServerError()

    @contextmanager
    def _as_jobs_tenant(self) -> Iterator[None]:
        """Restore the job's tenant, if a middleware that found no session has changed it."""
        with ExitStack() as stack:
            if job_middleware.current_tenant() != self._tenant:
                stack.enter_context(job_middleware.as_tenant_of(self._job))
            if job_middleware.current_tenant() != self._tenant:
                raise ImproperlyConfigured(
                    "A middleware gives this import another tenant than its job has. "
                    "Name it in the admin's import_exclude_middleware."
                )
            yield

    @cached_property
    def _job(self) -> Job:
        return Job.objects.get(job_id=str(logs.fields()["job_id"]))


def _applies(path: str, excluded: Collection[str]) -> bool:
    is_djangos = path.startswith("django.") and not path.startswith("django.contrib.sites.")
    return not is_djangos and path not in excluded


def _turned_away(response: HttpResponseBase) -> Exception:
    return ValueError(f"it answered with status {response.status_code}")


def _blamed_on(path: str, error: BaseException) -> BaseException:
    """Return the error that fails the import. It must not be one for which rows are skipped."""
    if isinstance(error, OperationalError) or not isinstance(error, Exception):
        return error  # The engine retries a deadlock, and handles a shutdown.
    failure = ImproperlyConfigured(
        f"The middleware {path} stopped this import: {error}. An import has no session and no "
        "cookies. If saving a row does not need that middleware, name it in the admin's "
        "import_exclude_middleware."
    )
    failure.__cause__ = error
    return failure
