"""Declares a method as a faster equivalent of others, until one of those is overridden."""

from collections.abc import Callable
from inspect import getattr_static
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def fast_path_for(*names: str) -> Callable[[F], F]:
    """Declare that the decorated method may be called in place of the named ones.

    Subclasses inherit the declaration. It lapses in one that overrides a named method, because the
    fast path would pass over that override.
    """

    def declare(method: F) -> F:
        return cast(F, _FastPath(method, names))

    return declare


def has_fast_path(instance: object, name: str) -> bool:
    """Whether the method is a declared fast path, and what it replaces is not overridden."""
    # Statically, so that a wrapper does not get the fast paths of the object that it forwards to.
    declared = getattr_static(instance, name, None)
    return isinstance(declared, _FastPath) and all(
        getattr_static(instance, each) is getattr_static(declared.owner, each)
        for each in declared.replaces
    )


class _FastPath:
    def __init__(self, method: Any, replaces: tuple[str, ...]) -> None:
        self.method, self.replaces = method, replaces
        self.__doc__ = method.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self.owner = owner

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self.method.__get__(instance, owner)
