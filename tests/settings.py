"""The example site with the test apps. Child processes get their database from DATABASE_URL."""

import json
import os

import django

from project.settings import *  # noqa: F403
from project.settings import DATABASES, INSTALLED_APPS, VAR_DIR

INSTALLED_APPS = [*INSTALLED_APPS, "tests.testapp", "tests.catalog", "tests.docs"]
if django.VERSION < (6, 0):
    INSTALLED_APPS.append("django_tasks")
TASKS = {
    "default": {"BACKEND": "batchmeta.tasks.Backend", "QUEUES": ["default", "mail"]},
    "retrying": {"BACKEND": "batchmeta.tasks.Backend", "OPTIONS": {"ATTEMPTS": 3}},
}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
BATCHMETA = json.loads(os.environ.get("BATCHMETA", "{}"))

# A file, so that worker processes can share it; named by process, so that runs can overlap.
if DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3":
    DATABASES["default"]["TEST"] = {"NAME": str(VAR_DIR / f"test-{os.getpid()}.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += ";PRAGMA synchronous=OFF"
