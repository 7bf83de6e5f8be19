"""Settings for workers that know `tests.worker.jobs`, and may have a database that is down."""

import os

from tests.settings import *  # noqa: F403
from tests.settings import DATABASES, INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "tests.worker"]
if directory := os.environ.get("EMPTY_DIRECTORY"):
    DATABASES["down"] = {"ENGINE": "django.db.backends.postgresql", "HOST": directory, "NAME": "x"}
if extra := os.environ.get("EXTRA_APP"):
    INSTALLED_APPS.append(extra)
