import os

import dj_database_url

if (_url := os.environ["DATABASE_URL"]).startswith("mongodb:"):
    BATCHMETA = {"REPOSITORY": "batchmeta.repository.mongodb.MongoRepository", "MONGODB_URL": _url}
else:
    DATABASES = {"default": dj_database_url.config()}
    BATCHMETA = {"LEASE_SECONDS": 3600}
INSTALLED_APPS = ["batchmeta", "tests.release.shop"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
MEDIA_ROOT = "media"
