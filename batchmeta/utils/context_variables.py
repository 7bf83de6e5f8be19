"""Sets a context variable for a block, as `with variable.set(value)` does from Python 3.14."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def set_to(variable: ContextVar[T], value: T) -> Iterator[None]:
    """Give the variable a value within the block."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
