"""`WriterNotes`: what a step has to say about its rows besides their counts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Self

from django.utils.translation import gettext as _

WRITER_NOTES = "writers"
"""Where a checkpoint has them."""
WAYS = "ways"
READ_ONLY = "read_only"
NOTICES = "notices"
UNDOABLE = "undoable"
NOT_UNDONE = "not_undone"
"""The topic of the notices about what an undo does not restore."""


@dataclass(frozen=True)
class WriterNotes:
    """How each model was written, and which columns the admin's form would not take."""

    ways: dict[str, str | None] = field(default_factory=dict)
    """By the model's label: why it was written row by row, or None if it was in bulk."""
    read_only: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    """Sentences about what refuses no row but may not be meant, such as a key on two lines."""

    @classmethod
    def of(cls, checkpoints: Iterable[Mapping[str, Any]]) -> Self:
        """Return the notes of a step, or of all its partitions."""
        ways: dict[str, str | None] = {}
        read_only, notices = set[str](), list[str]()
        for notes in (checkpoint.get(WRITER_NOTES, {}) for checkpoint in checkpoints):
            ways |= {model: why or ways.get(model) for model, why in notes.get(WAYS, {}).items()}
            read_only.update(notes.get(READ_ONLY, ()))
            notices += chain(*notes.get(NOTICES, {}).values())
        return cls(ways, sorted(read_only), [*dict.fromkeys(notices)])

    def describe_ways(self) -> list[str]:
        """Return a sentence for each model."""
        plain = _("%(model)s is written row by row, because %(reason)s.")
        bulk = _("%(model)s is written in bulk.")
        return [
            (plain if reason else bulk) % {"model": model, "reason": reason}
            for model, reason in self.ways.items()
        ]
