"""Tells a step that a deploy has renamed from one that a branch or a loop leaves out this time.

Only the code can tell. A step's name, or its beginning, is usually a string in the job's function.
History notes that string, and it is gone after a renaming.
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from types import CodeType, FunctionType
from typing import Any


class StepNames:
    """The strings in a function, and in the functions of its own package that it names."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = inspect.unwrap(function)
        self._package = _package_of(self._function)

    def spelling(self, name: str) -> str | None:
        """Return the string that a name comes from: itself, or what it has before a loop's key."""
        literals, variables = self._strings
        if name in variables:
            return name
        beginnings = (name[:length] for length in range(len(name), 1, -1))
        return name if name in literals else next(filter(literals.__contains__, beginnings), None)

    def has(self, spelling: str) -> bool:
        """Whether the code still has this string."""
        return any(spelling in strings for strings in self._strings)

    @cached_property
    def _strings(self) -> tuple[set[str], set[str]]:
        """The literals, and the values of the variables from outside."""
        literals, variables = set[str](), set[str]()
        pending, seen = [self._function], set()
        while pending:
            if (function := pending.pop()) in seen or not isinstance(function, FunctionType):
                continue
            seen.add(function)
            constants = [*_constants(function.__code__)]
            literals.update(each for each in constants if type(each) is str)
            for value in _variables(function, constants):
                if type(value) is str:
                    variables.add(value)
                elif type(value) is FunctionType and _package_of(value) == self._package:
                    pending.append(inspect.unwrap(value))
        return literals, variables


def _constants(constant: object) -> Iterator[object]:
    """Yield a constant and all that are inside it, those of inner functions too."""
    yield constant
    inner = constant.co_consts if isinstance(constant, CodeType) else constant
    if isinstance(inner, tuple | frozenset):
        for each in inner:
            yield from _constants(each)


def _variables(function: FunctionType, constants: list[object]) -> Iterator[object]:
    """Yield the globals and the enclosing function's variables that a function uses."""
    for code in constants:
        if isinstance(code, CodeType):
            yield from map(function.__globals__.get, code.co_names)
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            yield cell.cell_contents


def _package_of(function: object) -> str:
    return str(getattr(function, "__module__", "")).partition(".")[0]
