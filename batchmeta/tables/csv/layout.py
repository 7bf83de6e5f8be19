"""Which delimiter and header the top of a CSV file shows."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from batchmeta.exceptions import InputError
from batchmeta.tables.header import Header, HeaderRule, SampleRow, sample_rows
from batchmeta.tables.spreadsheet import unescape_formulas

if TYPE_CHECKING:
    from _csv import Reader as Parser


@dataclass
class Layout:
    """The sample as one delimiter splits it."""

    delimiter: str
    sample: list[SampleRow]
    header: SampleRow

    @property
    def body(self) -> list[SampleRow]:
        """The rows below the header."""
        return [row for row in self.sample if row.line > self.header.line]

    @property
    def at_top(self) -> bool:
        """Whether there is no title above the header."""
        return self.header is self.sample[0]

    def fits(self, row: SampleRow) -> bool:
        """Whether the row has a cell for each heading, and no value past the last."""
        return row.extent <= self.header.extent <= len(row.cells)

    def follows_title_of(self, other: "Layout") -> bool:
        """Whether the header is the next row that the other has, and one cell to that one."""
        first = next((row for row in other.body if row.line == self.header.line), None)
        is_next = all(len(row.cells) == 1 for row in other.body if row.line <= self.header.line)
        return bool(first and is_next and self.body and all(map(self.fits, self.body)))

    @property
    def consistent(self) -> bool:
        """Whether at least half of the rows fit the header."""
        fits = list(map(self.fits, self.body))
        return sum(fits) * 2 >= len(fits) if fits else self.at_top or self.header.after_blank


def find_layout(
    lines: list[str], rule: HeaderRule, delimiters: str, quotechar: str | None, unescape: bool
) -> tuple[str, Header]:
    """Return the delimiter and the header that the first lines show, or raise InputError."""
    samples = {each: sample_rows(_rows(lines, each, quotechar, unescape)) for each in delimiters}
    layouts = [
        Layout(delimiter, sample, header)
        for delimiter, sample in samples.items()
        if (header := rule.find(sample))
    ]
    best = _likeliest(layouts, rule)
    if not best:
        return delimiters[0], rule.header(None, samples[delimiters[0]])
    if len(best) > 1:
        raise InputError(
            f"{rule.source}, line {best[0].header.line or 1}: the cells could be separated by "
            f"{' or '.join(repr(layout.delimiter) for layout in best)}. "
            + rule.audience.advice("Set delimiter=.", "Choose the separator of its cells.")
        )
    layout = best[0]
    # Some programs end every row but the header with a delimiter.
    ends = [row.cells[len(layout.header.cells) :] for row in layout.body]
    if len(ends) > 1 and all(end == [""] for end in ends):
        layout.header.cells.append("")
    return layout.delimiter, rule.header(layout.header, layout.sample)


def _likeliest(layouts: list[Layout], rule: HeaderRule) -> list[Layout]:
    if rule.columns and layouts:
        layouts.sort(key=lambda each: (len(rule.missing(each.header)), -len(each.header.cells)))
        if rule.line != 0 or len(rule.columns) == 1:
            return layouts[:1]
        return [each for each in layouts if each.consistent] or layouts[:1]
    if rule.line:
        split = [each for each in layouts if len(each.header.cells) > 1]
        return [each for each in split if each.consistent] or split or layouts[:1]
    if named := [each for each in layouts if rule.fields_in(each.header)]:
        return [max(named, key=lambda each: rule.fields_in(each.header))]
    consistent = [each for each in layouts if each.consistent]
    if not consistent:
        return [each for each in layouts if each.at_top]
    # A lower header counts only if it follows a blank row and does not fit the first table.
    top = min(consistent, key=lambda each: each.header.line)
    # Or if that table is only a title with a comma, over rows that have decimal commas.
    for lower in consistent:
        if lower.follows_title_of(top):
            return [lower]
    misfits = [row.line for row in top.body if row.after_blank and not top.fits(row)]
    return [each for each in consistent if each.header.line in (top.header.line, *misfits)]


def parse(lines: Iterator[str], delimiter: str, quotechar: str | None, strip: bool) -> "Parser":
    """Return a parser that raises `csv.Error` on a misplaced quote."""
    return csv.reader(
        lines,
        delimiter=delimiter,
        quotechar=quotechar,
        quoting=csv.QUOTE_MINIMAL if quotechar else csv.QUOTE_NONE,
        skipinitialspace=strip and delimiter != " ",
        strict=True,
    )


def _rows(
    lines: list[str], delimiter: str, quotechar: str | None, unescape: bool
) -> Iterator[tuple[int, list[str]]]:
    parser = parse(iter(lines), delimiter, quotechar, strip=True)
    while (start := parser.line_num) < len(lines):
        try:
            cells = next(parser)
            yield start + 1, [*unescape_formulas(cells)] if unescape else cells
        except csv.Error:
            if 0 < start < parser.line_num - 1 == len(lines) - 1:
                return  # The sample ends inside a quoted cell of several lines.
            yield start + 1, [lines[start]]
