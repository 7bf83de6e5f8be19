"""Confines a request of the admin or the API to its tenant.

While code is confined, every query of batchmeta's models finds only that tenant's rows, and every
write is refused: see `models.base`. An operation finds its subject that way, and then changes it
`unconfined`, since queues, concurrency keys and rates are shared.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from django.core.exceptions import PermissionDenied

from batchmeta.utils.context_variables import set_to

_confined_to: ContextVar[str] = ContextVar("batchmeta_tenant", default="")

confined_to = _confined_to.get
"""Return the tenant that this code is confined to, or "" if there is none."""


@contextmanager
def confined(tenant: str) -> Iterator[None]:
    """Confine a block to a tenant. "" confines it to nothing."""
    with set_to(_confined_to, tenant):
        yield


def unconfined() -> AbstractContextManager[None]:
    """Let a block read and write the rows of all tenants."""
    return confined("")


def require_unconfined() -> None:
    """Refuse to change what all tenants share, if this code is confined to one."""
    if confined_to():
        raise PermissionDenied("A tenant cannot change what all tenants share.")
