"""A site made of other people's packages."""

from oscar.defaults import *  # noqa: F403

from tests.settings import *  # noqa: F403
from tests.settings import MIDDLEWARE

INSTALLED_APPS = [
    "unfold.apps.BasicAppConfig",
    "modeltranslation",
    *(f"django.contrib.{name}" for name in ("admin", "auth", "contenttypes", "sessions")),
    *(f"django.contrib.{name}" for name in ("messages", "staticfiles")),
    *("auditlog", "djmoney", "mptt", "parler", "polymorphic", "safedelete", "simple_history"),
    *("reversion", "sortedm2m", "taggit", "treebeard"),
    "oscar.apps.address.apps.AddressConfig",
    "tests.packages.apps.Catalogue",
    "oscar.apps.partner.apps.PartnerConfig",
    "batchmeta",
    "tests.packages.store",
]
ROOT_URLCONF = "tests.packages.urls"
MIDDLEWARE = [
    *MIDDLEWARE,
    "django.middleware.locale.LocaleMiddleware",
    "auditlog.middleware.AuditlogMiddleware",
    "simple_history.middleware.HistoryRequestMiddleware",
]
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("de", "German")]
PARLER_ENABLE_CACHING = False
OSCAR_DELETE_IMAGE_FILES = False
# The store has no migrations, so neither may the apps that its foreign keys point to.
MIGRATION_MODULES = dict.fromkeys(
    [
        *("admin", "auth", "contenttypes", "auditlog", "reversion", "taggit"),
        *("address", "catalogue", "partner"),
    ]
)
