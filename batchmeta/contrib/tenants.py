"""Runs each job in the schema of django-tenants in which it was enqueued."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

from django.db import connections
from django_tenants.utils import (
    get_public_schema_name,
    get_tenant_database_alias,
    get_tenant_model,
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

    @contextmanager
    def around(self, job: "Job") -> Iterator[None]:
        """Run the job as its tenant. It fails if that tenant is gone."""
        with _using(None):
            vars(job)["_tenant"] = _find(job.labels.get(TENANT))
        with self._around_call(job):
            yield

    def _around_call(self, job: "Job") -> AbstractContextManager[None]:
        return _using(vars(job)["_tenant"])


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
