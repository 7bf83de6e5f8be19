"""`Inference`: finds what a step's file shows about its ambiguous numbers and dates."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from batchmeta.tables.cells.notation import RuledOut
from batchmeta.tables.evidence import Evidence, has_open_date, has_open_number
from batchmeta.tables.item_columns import ItemColumns
from batchmeta.tables.read_cells import ReadCells


@dataclass
class Inference:
    """Reads the whole file once, when a writer first meets an ambiguous cell.

    A restart reads it again, since the rest of the file may have been corrected.
    """

    read_again: Callable[[], Iterator[Sequence[Mapping[str, Any]]]] | None = None
    """Gives all the rows of the step's files in batches, if it reads files."""
    is_one_file: bool = False
    found: dict[str, RuledOut] = field(default_factory=dict)
    """What the file rules out, by the key of each column that was looked at."""
    _renamed: set[str] = field(default_factory=set)

    def for_chunk(
        self,
        items: ItemColumns,
        numbers: Sequence[str],
        dates: Sequence[str],
        cells: ReadCells | None,
    ) -> dict[str, RuledOut]:
        """Return what is ruled out for each of these columns that has an ambiguous cell."""
        columns = items.by_key()
        tests = dict.fromkeys(numbers, has_open_number) | dict.fromkeys(dates, has_open_date)
        keys = [key for key, is_open in tests.items() if is_open(columns[key])]
        if not keys:
            return {}
        if not self.read_again:
            (evidence := Evidence()).add([items], numbers, ())
            return {key: _doubt(evidence.of_numbers(numbers)) for key in keys if key in numbers}
        if not self.found.keys() >= {*keys}:
            self._read(self.read_again(), items.keys, numbers, dates)
        result = {}
        for key in keys:
            # The file says nothing about the text that job code has made, or about another file.
            is_made = cells and tests[key](cells.others(columns[key]))
            is_shown = self.is_one_file and not is_made and key not in self._renamed
            agrees_with_python = self.is_one_file and [*self.found[key]] == [","]
            result[key] = (
                self.found[key] if is_shown or agrees_with_python else _doubt(self.found[key])
            )
        return result

    @property
    def for_download(self) -> dict[str, RuledOut]:
        """What a download of skipped rows must carry, as those rows alone may not show it."""
        found = self.found if self.is_one_file else {}
        return {key: each for key, each in found.items() if key not in self._renamed}

    def _read(
        self,
        batches: Iterator[Sequence[Mapping[str, Any]]],
        keys: Sequence[str],
        numbers: Sequence[str],
        dates: Sequence[str],
    ) -> None:
        first = next(batches, ())
        headings = {key: None for row in first for key in row}
        renamed = {key for key in (*numbers, *dates) if not any(key in row for row in first)}
        sources = [*numbers]
        if not renamed.isdisjoint(numbers):
            # A processor has renamed a number's column, so it may be any that the items lack.
            sources += [key for key in headings if key not in keys]
            renamed.update(numbers)
        (evidence := Evidence()).add(chain([first], batches), sources, dates)
        self._renamed |= renamed
        self.found |= dict.fromkeys(numbers, evidence.of_numbers(sources))
        self.found |= {key: evidence.of_dates(key) for key in dates}


def _doubt(ruled_out: RuledOut) -> RuledOut:
    """Return what follows from cells that may be in another notation: `1.234` is not safe."""
    return {".": ruled_out["."], ",": ""} if "." in ruled_out else {}
