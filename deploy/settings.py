"""The example site in a container, behind a proxy that ends TLS."""

import os

from django.core.exceptions import ImproperlyConfigured

# Each pod would otherwise make a key and an SQLite database of its own.
for name in ("SECRET_KEY", "DATABASE_URL", "ALLOWED_HOSTS"):
    if not os.environ.get(name):
        raise ImproperlyConfigured(f"Set the environment variable {name}.")

from project.settings import *  # noqa: E402, F403
from project.settings import BASE_DIR, MIDDLEWARE  # noqa: E402

# The probes and `kubectl port-forward` ask for localhost.
ALLOWED_HOSTS = [*os.environ["ALLOWED_HOSTS"].replace(",", " ").split(), "localhost"]
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True

STATIC_ROOT = BASE_DIR / "static"
MIDDLEWARE = [MIDDLEWARE[0], "whitenoise.middleware.WhiteNoiseMiddleware", *MIDDLEWARE[1:]]

# Without DEBUG, Django would only mail its errors.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "INFO"},
}
