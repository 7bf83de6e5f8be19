"""Keeps a preview or a dry run from changing a file storage, which no rollback would undo.

Saving and then deleting would not do, since many storages replace a file of the same name. Django
has no signal for a storage's writes, so their methods are wrapped. Outside a rehearsal, and so in
any other thread, the wrappers only pass the call on.
"""

from collections.abc import Callable
from functools import cache, wraps
from types import FunctionType
from typing import Any

from django.core.files.storage import Storage

from batchmeta.databases.rehearsal import is_rehearsal
from batchmeta.exceptions import Unsupported
from batchmeta.repository.storage import HistoryStorage


@cache
def guard_storages() -> None:
    """Wrap every storage class, also those that are imported later."""

    def on_subclass(cls: type[Storage], /, **options: Any) -> None:
        super(Storage, cls).__init_subclass__(**options)
        _guard(cls)

    Storage.__init_subclass__ = classmethod(on_subclass)  # type: ignore[assignment,method-assign]
    _guard(Storage)


def _guard(cls: type[Storage]) -> None:
    for name in ("save", "delete", "open"):
        # It may come from a mixin that is no storage.
        owner = next(each for each in cls.__mro__ if name in vars(each))
        method = vars(owner)[name]
        if isinstance(method, FunctionType) and not hasattr(method, "refuses_in_rehearsals"):
            setattr(cls, name, _refusing(method, name))
    for subclass in cls.__subclasses__():
        _guard(subclass)


def _refusing(method: Callable[..., Any], action: str) -> Callable[..., Any]:
    @wraps(method)
    def call(self: Storage, *arguments: Any, **options: Any) -> Any:
        # What is kept beside the history is rolled back or refused by its database.
        if is_rehearsal() and not isinstance(self, HistoryStorage):
            mode = arguments[1] if len(arguments) > 1 else options.get("mode", "rb")
            if action != "open" or set(mode) & set("wax+"):
                raise Unsupported(
                    f"A preview could not undo {action}() on a file storage. "
                    "Leave it out when run.dry_run is set."
                )
        return method(self, *arguments, **options)

    vars(call)["refuses_in_rehearsals"] = True
    return call
