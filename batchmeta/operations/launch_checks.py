"""What a user's launch must pass, whether it comes from a form, a route or a schedule's editor."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.core.exceptions import PermissionDenied

from batchmeta.definitions import labels, registry, tenants
from batchmeta.definitions.definition import Definition, Request
from batchmeta.definitions.options import Options
from batchmeta.exceptions import InvalidParameters
from batchmeta.imports.file_access import FileAccess
from batchmeta.operations.permissions import may_launch
from batchmeta.queue.hooks import check_endpoint
from batchmeta.tables.table import Table, file_in


def require_permission(user: Any, name: str) -> None:
    """Raise `PermissionDenied` unless the user may launch the job of this name."""
    if not may_launch(user, name):
        raise PermissionDenied(f"You may not launch {name}.")


def definition_for(user: Any, name: str) -> Definition:
    """Return the definition that a user asks to launch.

    The permission is checked first, so that a user without it cannot learn which names exist.
    """
    require_permission(user, name)
    if name not in registry.definitions:
        raise InvalidParameters({"type": f"There is no job named {name!r}"})
    return registry.definitions[name]


def check_options(chosen: Options) -> None:
    """Refuse a webhook or a label that is not the caller's to choose. The job's own may be any."""
    if labels.UNTRUSTED in chosen.labels:
        raise InvalidParameters({"labels": f"{labels.UNTRUSTED!r} is reserved"})
    if chosen.webhook:
        check_endpoint(chosen.webhook, tenants.confined_to())


def with_permitted_files(
    request: Request,
    given: Mapping[str, Any],
    access: FileAccess,
    kept: Mapping[str, Any] | None = None,
) -> Request:
    """Return the request with the files that `given` names, or refuse one that `access` forbids.

    A default, or a parameter `kept` from an earlier request, may name any file. The request's
    labels tell the worker which texts to refuse as paths.
    """
    stored = {}
    for name, value in request.arguments.values.items():
        named = given.get(name)
        named = named.get("file") if isinstance(named, dict) else named
        if file_in(value) and isinstance(named, str):
            try:
                file = access.find(named)
            except ValueError as error:
                raise InvalidParameters({name: str(error)}) from None
            stored[name] = replace(value, file=file) if isinstance(value, Table) else file
    if stored:
        parameters = {**(kept or {}), **given, **stored}
        request = replace(request.definition.request(parameters), user=request.user)
    # Check the values as a worker will load them from the stored payload.
    arguments = request.arguments
    signature = request.definition.signature
    loaded = signature.load(arguments.payload | arguments.secrets)
    access.check(signature, {name: loaded[name] for name in given})
    if untrusted := access.untrusted(request.definition, given):
        marked = labels.with_untrusted(request.options.labels, untrusted)
        return replace(request, options=request.options.merge({"labels": marked}))
    return request
