"""The shop with the admin and the API."""

from tests.release.shop.settings import *  # noqa: F403
from tests.release.shop.settings import INSTALLED_APPS

_CONTRIB = ["admin", "auth", "contenttypes", "sessions", "messages"]
INSTALLED_APPS += [
    *(f"django.contrib.{app}" for app in _CONTRIB),
    "rest_framework",
    "tests.release.office",
]
SECRET_KEY = "serves-only-the-test-client"
ALLOWED_HOSTS = ["testserver"]
ROOT_URLCONF = "tests.release.office.urls"
STATIC_URL = "static/"
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
_PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": _PROCESSORS},
    }
]
