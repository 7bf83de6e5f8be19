"""A site with nothing but the fault run's jobs. `site.connect` gives it its database."""

import os

import dj_database_url

SECRET_KEY = "chaos"
TIME_ZONE = "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "batchmeta", "tests.chaos"]
DATABASES = {"default": dj_database_url.parse(os.environ["DATABASE_URL"])}

LEASE = 2
# Faults come so thick that a job can meet many of them without a commit in between.
BATCHMETA = {"LEASE_SECONDS": LEASE, "MAX_RECOVERIES": 100}
