"""A site that chooses otherwise wherever Django lets it.

It has its own user model, no USE_TZ, ATOMIC_REQUESTS, a connection pool, prepared statements, and
DRF defaults that would open or break the API.
"""

from tests.settings import *  # noqa: F403
from tests.settings import DATABASES, INSTALLED_APPS, MIDDLEWARE

INSTALLED_APPS = [*INSTALLED_APPS, "tests.contrary"]
AUTH_USER_MODEL = "contrary.Member"
MIDDLEWARE = [*MIDDLEWARE, "django.contrib.auth.middleware.LoginRequiredMiddleware"]
USE_TZ = False
TIME_ZONE = "Asia/Kolkata"
DATABASES["default"]["ATOMIC_REQUESTS"] = True
if "postgresql" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["OPTIONS"] = {
        "pool": {"min_size": 1, "max_size": 25},
        "server_side_binding": True,
        "prepare_threshold": 5,
    }
    # Some tests cut every connection, those that lie in the pool too.
    DATABASES["default"]["CONN_HEALTH_CHECKS"] = True

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "rest_framework.authentication.TokenAuthentication",
        "rest_framework.authentication.BasicAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.AllowAny"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.AdminRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.FormParser"],
    "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.LimitOffsetPagination",
    "PAGE_SIZE": 1,
    "DEFAULT_FILTER_BACKENDS": ["rest_framework.filters.OrderingFilter"],
    "DEFAULT_VERSIONING_CLASS": "rest_framework.versioning.NamespaceVersioning",
    "ALLOWED_VERSIONS": ["v9"],
    "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.UserRateThrottle"],
    "DEFAULT_THROTTLE_RATES": {"user": "1/day"},
    "EXCEPTION_HANDLER": "builtins.print",
    "UNAUTHENTICATED_USER": None,
    "DATETIME_FORMAT": "%d/%m/%y",
    "NON_FIELD_ERRORS_KEY": "oops",
    "COERCE_BIGINT_TO_STRING": True,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "The host's",
    "CAMELIZE_NAMES": True,
    "SCHEMA_PATH_PREFIX_INSERT": "/gateway",
    "PREPROCESSING_HOOKS": ["builtins.print"],
}
