"""The requests under which a worker runs a model admin's code and the site's middleware."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from io import BytesIO
from typing import Any, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.conf import settings
from django.contrib.auth import get_user_model
from django.contrib.sessions.backends.signed_cookies import SessionStore
from django.core.exceptions import ImproperlyConfigured
from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpRequest
from django.urls import Resolver404, resolve
from django.utils import timezone, translation

from batchmeta.logs import logger

CLIENT = ("REMOTE_ADDR", "HTTP_X_FORWARDED_FOR")


@dataclass(frozen=True)
class Launcher:
    """What a job keeps of the request that launched it."""

    user: str
    language: str | None = None
    time_zone: str | None = None
    host: str = ""
    path: str = ""
    lacks: list[str] = field(default_factory=lambda: ["session"])
    """The attributes that the request had, and a rebuilt one has not."""
    limits: dict[str, str] | None = None
    """See `import_limits`. None for a job that release 0.2 stored, and empty after `as_user`."""
    hooked: list[str] = field(default_factory=list)
    scheme: str = "https"
    client: dict[str, str] = field(default_factory=dict)
    """The entries of `META` that give the user's address, which audit logs record."""

    @classmethod
    def of(cls, request: HttpRequest, limits: dict[str, str], hooked: list[str]) -> Self:
        public = (name for name in vars(request) if not name.startswith("_"))
        return cls(
            user=str(request.user.pk),
            language=translation.get_language(),
            time_zone=timezone.get_current_timezone_name(),
            host=request.get_host(),
            path=request.path_info,
            lacks=sorted({*public} - {"user", *vars(HttpRequest())}),
            limits=limits,
            hooked=hooked,
            scheme=request.scheme or "https",
            client={name: request.META[name][:200] for name in CLIENT if request.META.get(name)},
        )

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(**json.loads(text))

    def as_user(self, user: str) -> Self:
        """Return the same for a user who may be another, of whose request nothing is known."""
        if user == self.user:
            return self
        return replace(self, user=user, language=None, limits=self.limits and {}, client={})

    def __str__(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"))

    @contextmanager
    def locale(self) -> Iterator[None]:
        """Within the block, the language and the time zone are the user's."""
        zone = timezone.get_current_timezone()
        with suppress(ZoneInfoNotFoundError):  # The name of a fixed offset is not a zone's.
            zone = ZoneInfo(self.time_zone) if self.time_zone else zone
        language = self.language or translation.get_language()
        with translation.override(language), timezone.override(zone):
            yield


class NeedsRealRequest(ImproperlyConfigured):
    """The admin has asked for something that a worker's request lacks."""


class RebuiltRequest(HttpRequest):
    """A POST by the user as they are now.

    Asking it for what it lacks is an error that no `getattr(request, name, None)` hides, since code
    that finds no tenant or no session may take that to mean no limits.
    """

    def __init__(self, launcher: Launcher, current_app: str) -> None:
        self._lacks = {*launcher.lacks}
        super().__init__()
        self.COOKIES = _Lacking("COOKIES")  # type: ignore[assignment]
        self.csrf_processing_done = True  # On the request that launched the import.
        self.method = "POST"
        self.path = self.path_info = launcher.path
        self.META = {"HTTP_HOST": launcher.host} if launcher.host else {}
        self.current_app = current_app
        self.LANGUAGE_CODE = translation.get_language()
        self.user = get_user_model()._base_manager.filter(pk=launcher.user).first()  # type: ignore[assignment]
        self._messages = _LoggedMessages()
        with suppress(Resolver404):
            self.resolver_match = resolve(launcher.path)

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("_lacks", ()):
            raise _lacking(name)
        raise AttributeError(name)


class MiddlewareRequest(WSGIRequest):
    """The same POST as middleware sees it: with no cookies, and a session that stores nothing."""

    def __init__(self, launcher: Launcher, user: Any) -> None:
        environ = {
            "REQUEST_METHOD": "POST",
            "PATH_INFO": launcher.path.encode().decode("latin-1"),
            "wsgi.input": BytesIO(),
            "wsgi.url_scheme": launcher.scheme,
        }
        host = {"HTTP_HOST": launcher.host} if launcher.host else {}
        super().__init__(environ | host | launcher.client)
        self.user, self.session = user, SessionStore()
        self.csrf_processing_done = True
        self.LANGUAGE_CODE = translation.get_language()
        self.has_reached_view = False
        self._messages = _LoggedMessages()
        with suppress(Resolver404):
            self.resolver_match = resolve(launcher.path)

    async def auser(self) -> Any:
        return self.user

    @contextmanager
    def in_view(self) -> Iterator[None]:
        """Within the block, reading the session or the cookies raises, as for `RebuiltRequest`."""
        before = {"session": self.session, "COOKIES": self.COOKIES}
        vars(self).update({name: _Lacking(name) for name in before}, has_reached_view=True)
        try:
            yield
        finally:
            vars(self).update(before)


class _Lacking(Mapping[str, str]):
    """Answers only Django's CSRF protection, which a view of the admin may be wrapped in."""

    def __init__(self, attribute: str) -> None:
        self._attribute = attribute

    def __getitem__(self, name: str) -> str:
        raise KeyError(name) if name == settings.CSRF_COOKIE_NAME else _lacking(self._attribute)

    def __iter__(self) -> Iterator[str]:
        raise _lacking(self._attribute)

    def __len__(self) -> int:
        raise _lacking(self._attribute)


def _lacking(name: str) -> NeedsRealRequest:
    return NeedsRealRequest(
        f"The admin's code uses request.{name}, which an import in the background lacks."
    )


class _LoggedMessages:
    """Stands in for the messages framework's storage."""

    def add(self, level: int, message: object, extra_tags: str = "") -> None:
        logger.info("%s", message)
