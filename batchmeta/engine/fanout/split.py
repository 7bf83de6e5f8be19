"""A partitioned step's split: which bodies run with which parameters, under which names."""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

from batchmeta.definitions.partition import PartitionDefinition
from batchmeta.engine.dispatcher import Part
from batchmeta.exceptions import InvalidParameters

MAX_PARTITIONS = 1000

Parameters = Mapping[str, Any]
Partitions = Iterable[Parameters] | Mapping[str, Parameters]
Wanted = tuple[str, PartitionDefinition, Parameters]
"""A partition's key, body and parameters."""


def keyed(
    body: PartitionDefinition, partitions: Partitions | Callable[[], Partitions]
) -> Iterable[Wanted]:
    """Yield each partition with its key: its key in a mapping, or else its index."""
    given = partitions() if callable(partitions) else partitions
    for key, parameters in given.items() if isinstance(given, Mapping) else enumerate(given):
        yield str(key), body, parameters


def require_body(body: object) -> None:
    """Refuse a partition's body that is not marked `@partition`."""
    if not isinstance(body, PartitionDefinition):
        raise TypeError(f"A partition's body is a function marked @partition, not {body!r}.")


def split(step: str, wanted: Iterable[Wanted], job_values: Parameters) -> list[Part]:
    """Validate all partitions before any of them starts."""
    parts: dict[str, Part] = {}
    for key, body, parameters in islice(wanted, MAX_PARTITIONS + 1):
        name = f"{step}:{key}"
        if name in parts or ":" in key or len(name) > 100 or not name.isprintable():
            raise ValueError(
                f"{name!r} cannot name a partition: a key is used once and has no colon, "
                "and with the step's name it has up to 100 printable characters."
            )
        secrets = body.secrets_from(job_values)
        try:
            arguments = body.signature.bind({**secrets, **parameters})
        except InvalidParameters as error:
            error.add_note(f"in partition {name}")
            raise
        for secret in arguments.secrets:
            if secret not in secrets or parameters.get(secret, secrets[secret]) != secrets[secret]:
                raise InvalidParameters({secret: "A partition takes its job's secret of that name"})
        parts[name] = Part(name, body.name, arguments.payload, arguments.defaulted)
    if len(parts) > MAX_PARTITIONS:
        raise ValueError(f"A step may have {MAX_PARTITIONS:,} partitions.")
    return list(parts.values())
