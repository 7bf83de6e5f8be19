"""`@partition`."""

from collections.abc import Callable, Sequence
from typing import Any, overload

from batchmeta.decorators.decorated import DecoratedPartition
from batchmeta.definitions import registry
from batchmeta.definitions.definition import former_names
from batchmeta.definitions.policies import Retry
from batchmeta.definitions.signature import Signature

Function = Callable[..., Any]


@overload
def partition(function: Function, /) -> DecoratedPartition: ...
@overload
def partition(
    *,
    name: str | None = ...,
    was: str | Sequence[str] = ...,
    retry: Retry | None = ...,
    timeout: float | None = ...,
    lease: float | None = ...,
) -> Callable[[Function], DecoratedPartition]: ...
def partition(
    function: Function | None = None,
    /,
    *,
    name: str | None = None,
    was: str | Sequence[str] = (),
    retry: Retry | None = None,
    timeout: float | None = None,
    lease: float | None = None,
) -> DecoratedPartition | Callable[[Function], DecoratedPartition]:
    """Define the function that `run.partitions` runs for each partition, as a job of its own.

    It takes a `Run` and the partition's parameters, and must be at the top of a module.
    `name`, `was`, `retry`, `timeout` and `lease` are as for `@job`.
    """

    def define(function: Function) -> DecoratedPartition:
        definition = DecoratedPartition(
            function=function,
            name=name or function.__name__,
            was=former_names(was),
            signature=Signature(function, leading=1),
            retry=retry,
            timeout=timeout,
            lease=lease,
        )
        registry.register(definition, registry.partitions)
        return definition

    return define(function) if function else define
