"""For type checkers: how each decorator turns its function's parameters into the job's.

A job's parameters have the function's own types. But a caller may give a path for a `File`, and
plain text for a `Secret`, and Python's typing cannot widen one parameter of a signature. So the
calls of a job that takes either are left unchecked, and a correct call is never reported.
"""

from collections.abc import Callable
from typing import Any, Concatenate, Never, Protocol, TypeAlias, overload

from pydantic import Secret, SecretBytes, SecretStr

from batchmeta.decorators.decorated import DecoratedBatchJob, DecoratedJob, P
from batchmeta.files import File
from batchmeta.tables.table import Table


class Converted(File, Table, Secret[Any], SecretStr, SecretBytes):  # type: ignore[misc]
    """Fits each parameter whose value is converted from another type. It is never made."""


_N: TypeAlias = Never  # Fits any parameter.
# A function with such a parameter among the five that follow its `Run` or `JobContext`.
ConvertsAfterFirst: TypeAlias = (
    Callable[Concatenate[_N, Converted, ...], Any]
    | Callable[Concatenate[_N, _N, Converted, ...], Any]
    | Callable[Concatenate[_N, _N, _N, Converted, ...], Any]
    | Callable[Concatenate[_N, _N, _N, _N, Converted, ...], Any]
    | Callable[Concatenate[_N, _N, _N, _N, _N, Converted, ...], Any]
)
Converts: TypeAlias = Callable[Concatenate[Converted, ...], Any] | ConvertsAfterFirst


class JobDecorator(Protocol):
    """What `job(...)` returns."""

    @overload
    def __call__(self, function: Converts, /) -> DecoratedJob[...]: ...
    @overload
    def __call__(self, function: Callable[P, Any], /) -> DecoratedJob[P]: ...


class ContextJobDecorator(Protocol):
    """What `job(takes_context=True)` returns."""

    @overload
    def __call__(self, function: ConvertsAfterFirst, /) -> DecoratedJob[...]: ...
    @overload
    def __call__(self, function: Callable[Concatenate[Any, P], Any], /) -> DecoratedJob[P]: ...


class BatchJobDecorator(Protocol):
    """What `batch_job(...)` returns."""

    @overload
    def __call__(self, function: ConvertsAfterFirst, /) -> DecoratedBatchJob[...]: ...
    @overload
    def __call__(self, function: Callable[Concatenate[Any, P], Any], /) -> DecoratedBatchJob[P]: ...
