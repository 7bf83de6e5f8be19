"""A site with no SQL database, for the processes that these tests start."""

import json
import os

DATABASES = {}
INSTALLED_APPS = ["batchmeta", "tests.testapp", "tests.mongodb"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
BATCHMETA = json.loads(os.environ["BATCHMETA"])
