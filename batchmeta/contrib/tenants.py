"""Runs each job in the schema of django-tenants in which it was enqueued."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import connections
from django_tenants.routers import TenantSyncRouter
from django_tenants.utils import (
    get_public_schema_name,
    get_tenant_database_alias,
    get_tenant_model,
    get_tenant_types,
)

from batchmeta.definitions.labels import TENANT

if TYPE_CHECKING:
    from batchmeta.models import Job

__all__ = ["Middleware"]


class Middleware:
    """Keeps the schema's name in the label `tenant`. The public schema is no tenant."""

    def on_enqueue(self, labels: dict[str, str]) -> None:
        """Label a job with the current schema. From the public one, a caller may choose."""
        if (schema := _connection().schema_name) != get_public_schema_name():
            labels[TENANT] = schema

    def is_operator(self, user: Any) -> bool:
        """Whether a user of the public schema is sure not to be just a tenant's user."""
        return bool(getattr(user, "is_superuser", False)) or _tenants_have_own_users()

    @contextmanager
    def around(self, job: "Job") -> Iterator[None]:
        """Run the job as its tenant. It fails if that tenant is gone."""
        with _using(None):
            vars(job)["_tenant"] = _find(job.labels.get(TENANT))
        with self._around_call(job):
            yield

    def _around_call(self, job: "Job") -> AbstractContextManager[None]:
        return _using(vars(job)["_tenant"])


def _tenants_have_own_users() -> bool:
    label, public = settings.AUTH_USER_MODEL.partition(".")[0], get_public_schema_name()
    by_type = [kind["APPS"] for name, kind in get_tenant_types().items() if name != public]
    app_lists = by_type or [getattr(settings, "TENANT_APPS", ())]
    return all(TenantSyncRouter().app_in_list(label, apps) for apps in app_lists)


def _find(schema: str | None) -> Any:
    if not schema or schema == get_public_schema_name():
        return None
    model = get_tenant_model()
    tenants = model._base_manager.using(get_tenant_database_alias())
    if tenant := tenants.filter(schema_name=schema).first():
        return tenant
    raise model.DoesNotExist(f"No tenant has the schema {schema!r}.")


@contextmanager
def _using(tenant: Any) -> Iterator[None]:
    """Like `tenant_context`, but None is the public schema."""
    before = _connection().tenant, _connection().include_public_schema
    _connection().set_tenant(tenant) if tenant else _connection().set_schema_to_public()
    try:
        yield
    finally:
        _connection().set_tenant(*before)


def _connection() -> Any:
    return connections[get_tenant_database_alias()]
