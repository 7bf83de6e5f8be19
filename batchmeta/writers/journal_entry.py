"""`JournalEntry`: what one write has done to some rows of a table. Undo and `Missing` read it."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, TypeAlias

RowId: TypeAlias = int | str
"""A primary key, as JSON can hold it."""
ROWS_PER_ENTRY = 1000


class OldRow(NamedTuple):
    """What a row had before it was changed or deleted."""

    id: RowId
    digest: str | None
    """Of the row as it was left, or None if it was deleted."""
    values: dict[str, Any]
    links: dict[str, list[RowId]]
    linked_from: dict[str, list[RowId]]
    """Of a deleted row: the rows that linked to it, by their many-to-many field."""


@dataclass
class JournalEntry:
    """It is stored in the transaction of the write. Its fields are a storage format."""

    model: str
    using: str | None = None
    bulk: bool = False
    """Whether the writer passed over the site's code on purpose."""
    columns: list[str] = field(default_factory=list)
    """The attributes that the digests cover."""
    created: list[RowId] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)
    """Of each created row, as it was left."""
    attached: dict[str, str] = field(default_factory=dict)
    """The digests of the rows that the site's code added with those, by `Dependent.name`."""
    old: list[OldRow] = field(default_factory=list)
    together: bool = False
    """Whether deleting has rearranged other rows, so that all are to be restored, or none."""
    present: list[RowId] = field(default_factory=list)
    """For `Missing`: the rows that were in scope before anything was written."""
    named: list[RowId] = field(default_factory=list)
    """For `Missing`: those that the input has, and those that have been removed."""

    def __len__(self) -> int:
        """Count the rows that an undo would take back."""
        return len(self.created) + len(self.old)

    def encoded(self) -> str:
        """Return it as JSON, without its empty fields."""
        given = {name: value for name, value in vars(self).items() if value}
        return json.dumps(given, separators=(",", ":"))

    @classmethod
    def decode(cls, text: str) -> Self:
        """Undo `encoded`."""
        stored = json.loads(text)
        return cls(**stored | {"old": [OldRow(*row) for row in stored.get("old", ())]})
