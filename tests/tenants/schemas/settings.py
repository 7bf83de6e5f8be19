"""A site that has a PostgreSQL schema for each tenant, with its own users and products."""

import json
import os

import dj_database_url

from project.settings import MIDDLEWARE, SECRET_KEY, STATIC_URL, TEMPLATES  # noqa: F401

DJANGO = [f"django.contrib.{app}" for app in ("admin", "auth", "contenttypes", "sessions")]
SHARED_APPS = ["django_tenants", "tests.tenants.schemas.customers", "batchmeta", *DJANGO]
SHARED_APPS.append("django.contrib.messages")
TENANT_APPS = [*DJANGO, "tests.tenants.schemas.store", *os.environ.get("TENANT_APPS", "").split()]
INSTALLED_APPS = list(dict.fromkeys(SHARED_APPS + TENANT_APPS))
TENANT_MODEL, TENANT_DOMAIN_MODEL = "customers.Customer", "customers.Domain"
TENANT_LIMIT_SET_CALLS = bool(os.environ.get("LIMIT_SET_CALLS"))
DATABASES = {"default": dj_database_url.config(engine="django_tenants.postgresql_backend")}
DATABASE_ROUTERS = ["django_tenants.routers.TenantSyncRouter"]
MIDDLEWARE = [
    "django_tenants.middleware.main.TenantMainMiddleware",
    *(path for path in MIDDLEWARE if path.startswith("django.")),
]
ROOT_URLCONF = "project.urls"
ALLOWED_HOSTS = [".example.com"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
BATCHMETA = json.loads(os.environ.get("BATCHMETA") or "null") or {
    "MIDDLEWARE": ["batchmeta.contrib.tenants.Middleware"]
}
