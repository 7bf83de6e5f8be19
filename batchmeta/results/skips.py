"""The items that a step skipped, and their export as CSV."""

import csv
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal, TextIO, overload

from batchmeta.utils.spreadsheet import escape_formula

EXPLANATION = ("_source", "_line", "_phase", "_error")

Phase = Literal["read", "process", "write"]


@dataclass(frozen=True, kw_only=True)
class Skipped:
    """An item that was set aside. `line` is its record number where the reader has no lines."""

    phase: Phase
    line: int
    item: Any
    error: str
    source: str = ""


class Skips:
    """The items that a step skipped. They are loaded from history each time they are iterated."""

    def __init__(self, count: int, load: Callable[[], Iterator[Skipped]]) -> None:
        self._count = count
        self._load = load

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Skipped]:
        return self._load()

    def __repr__(self) -> str:
        return f"<Skips: {len(self):,}>"

    @overload
    def __getitem__(self, index: int) -> Skipped: ...
    @overload
    def __getitem__(self, index: slice) -> list[Skipped]: ...
    def __getitem__(self, index: int | slice) -> Skipped | list[Skipped]:
        if isinstance(index, slice):
            return list(islice(self, *index.indices(len(self))))
        return next(islice(self, range(len(self))[index], None))

    def rows(self) -> Iterator[list[str]]:
        """Yield a header, then each item in its own columns, followed by where and why."""
        columns = list({name: None for skip in self for name in _cells(skip.item)})
        yield [*map(escape_formula, columns), *EXPLANATION]
        for skip in self:
            cells = _cells(skip.item)
            row = [*map(cells.get, columns), skip.source, skip.line, skip.phase, skip.error]
            yield [escape_formula(_text(cell)) for cell in row]

    def write_csv(self, file: TextIO | str | os.PathLike[str]) -> None:
        """Export the items to an open text file or a path, to be corrected and imported again."""
        if isinstance(file, str | os.PathLike):
            with Path(file).open("w", newline="", encoding="utf-8") as opened:
                self.write_csv(opened)
        else:
            csv.writer(file).writerows(self.rows())


def _cells(item: Any) -> dict[str, Any]:
    if not isinstance(item, dict):
        return {} if item is None else {"_item": item}
    # An export that is imported again brings the old explanation with it.
    return {name: value for name, value in item.items() if name not in EXPLANATION}


def _text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
