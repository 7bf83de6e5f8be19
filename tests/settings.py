"""The example site with the test apps. Child processes get their database from DATABASE_URL."""

import json
import os

import django

from project.settings import *  # noqa: F403
from project.settings import DATABASES, INSTALLED_APPS, VAR_DIR

INSTALLED_APPS = [*INSTALLED_APPS, "tests.testapp", "tests.catalog", "tests.oracle", "tests.docs"]
INSTALLED_APPS.append("tests.imports")
if django.VERSION < (6, 0):
    INSTALLED_APPS.append("django_tasks")
else:
    MAILERS = {"default": {"BACKEND": "django.core.mail.backends.locmem.EmailBackend"}}
TASKS = {
    "default": {"BACKEND": "batchmeta.tasks.Backend", "QUEUES": ["default", "mail"]},
    "retrying": {"BACKEND": "batchmeta.tasks.Backend", "OPTIONS": {"ATTEMPTS": 3}},
}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
BATCHMETA = json.loads(os.environ.get("BATCHMETA", "{}"))

# Named by process, so that runs can overlap. SQLite's is a file, which workers can share.
if DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3":
    DATABASES["default"]["TEST"] = {"NAME": str(VAR_DIR / f"test-{os.getpid()}.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += ";PRAGMA synchronous=OFF"
else:
    DATABASES["default"]["TEST"] = {"NAME": f"test_batchmeta_{os.getpid()}"}
