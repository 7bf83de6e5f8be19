"""`@partition`: the body of a partitioned step."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, overload

from batchmeta.definitions import registry
from batchmeta.definitions.definition import Definition, Request
from batchmeta.definitions.policies import Retry
from batchmeta.definitions.signature import Signature
from batchmeta.exceptions import Unsupported

Function = Callable[..., Any]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PartitionDefinition(Definition):
    def __post_init__(self) -> None:
        super().__post_init__()
        if inspect.iscoroutinefunction(self.function) or "<locals>" in self.origin:
            raise TypeError(
                f"{self.name} must be an ordinary function at the top of a module, "
                "so that any worker can run it."
            )

    def request(self, parameters: Mapping[str, Any]) -> Request:
        raise Unsupported(f"{self.name} is a partition, which only run.partitions() starts.")

    def secrets_from(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Pick its `Secret` parameters from its job's, so that no checkpoint has to hold them."""
        names = (p.name for p in self.signature.parameters.values() if p.is_secret)
        return {name: values[name] for name in names if name in values}


@overload
def partition(function: Function, /) -> PartitionDefinition: ...
@overload
def partition(
    *,
    name: str | None = ...,
    retry: Retry | None = ...,
    timeout: float | None = ...,
    lease: float | None = ...,
) -> Callable[[Function], PartitionDefinition]: ...
def partition(
    function: Function | None = None,
    /,
    *,
    name: str | None = None,
    retry: Retry | None = None,
    timeout: float | None = None,
    lease: float | None = None,
) -> PartitionDefinition | Callable[[Function], PartitionDefinition]:
    """Define what `run.partitions` runs for each partition: a function that takes a `Run`."""

    def define(function: Function) -> PartitionDefinition:
        definition = PartitionDefinition(
            function=function,
            name=name or function.__name__,
            signature=Signature(function, leading=1),
            retry=retry,
            timeout=timeout,
            lease=lease,
        )
        registry.register(definition, registry.partitions)
        return definition

    return define(function) if function else define
