"""The definition of a partitioned step's body."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from batchmeta.definitions.definition import Definition, Request
from batchmeta.exceptions import Unsupported


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PartitionDefinition(Definition):
    """The function that runs one partition of a step."""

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
        """Return the job's secrets that this function takes, so that no checkpoint stores them."""
        names = (p.name for p in self.signature.parameters.values() if p.is_secret)
        return {name: values[name] for name in names if name in values}
