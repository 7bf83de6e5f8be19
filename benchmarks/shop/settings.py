import os

import dj_database_url

SECRET_KEY = "serves-no-requests"
TIME_ZONE = "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES = {"default": dj_database_url.config(conn_max_age=None)}
INSTALLED_APPS = ["benchmarks.shop", *os.environ["QUEUE_APPS"].split()]
if "batchmeta" in INSTALLED_APPS:
    TASKS = {"default": {"BACKEND": "batchmeta.tasks.Backend"}}
if "django_tasks_db" in INSTALLED_APPS:
    TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend"}}
if "django.contrib.admin" in INSTALLED_APPS:
    ROOT_URLCONF, ALLOWED_HOSTS = "benchmarks.shop.admin", ["testserver"]
    SILENCED_SYSTEM_CHECKS = [f"admin.E{number}" for number in range(401, 412)]  # It has no pages.
