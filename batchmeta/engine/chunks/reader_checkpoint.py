"""A reader's share of the checkpoint: its position, and what that position relies on."""

from collections.abc import Mapping
from typing import Any

from batchmeta.engine.history import POSITION
from batchmeta.exceptions import InputChanged
from batchmeta.readers import Position, Reader, iterable
from batchmeta.readers.base import DescribedReader
from batchmeta.readers.class_basis import CLASS, are_related, class_basis

BASIS = "position_basis"
FULL_POSITION = "full_position"
CUSTOM = "a custom reader"


def store(reader: Reader[Any], position: Position) -> dict[str, Any]:
    """Return the checkpoint's entries for a reader that stands at `position`."""
    return {POSITION: position, BASIS: _basis(reader)}


def stored_position(checkpoint: Mapping[str, Any]) -> Position | None:
    """Return the position to resume from, or None to begin."""
    # Release 0.2 stored an iterable's count as its position, and the checksums beside it.
    position, full = checkpoint.get(POSITION), checkpoint.get(FULL_POSITION)
    return full if full and full["count"] == position else position


def require_same_basis(reader: Reader[Any], checkpoint: Mapping[str, Any]) -> None:
    """Refuse a reader to which the stored position would mean something else."""
    stored, current = checkpoint.get(BASIS, {}), _basis(reader)
    if CLASS in stored and CLASS in current and not are_related(stored[CLASS], current[CLASS]):
        old, new = stored[CLASS][0], current[CLASS][0]
        raise InputChanged(
            f"The reader has changed from {old} to {new} since items were committed. "
            "Restore it to resume, or start a new instance. If the class was only renamed, "
            f'give it the attribute was = "{old}", and restart.'
        )
    kinds = {stored.get("kind"), current["kind"]}
    # A custom reader may wrap one of ours, which checks its own position. A count has no check.
    if CUSTOM in kinds and iterable.KIND not in kinds:
        return
    for name, value in current.items():
        if name != CLASS and stored.get(name, value) != value:
            raise InputChanged(
                f"The reader's {name} has changed from {stored[name]!r} to {value!r} since items "
                "were committed. Restore it to resume, or start a new instance."
            )


def _basis(reader: Reader[Any]) -> dict[str, Any]:
    if isinstance(reader, DescribedReader):
        return reader.position_basis()
    return {"kind": CUSTOM} | class_basis(type(reader))
