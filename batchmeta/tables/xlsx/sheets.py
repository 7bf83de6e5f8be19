"""A workbook's sheets, and the rows of each."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import IO, Any
from xml.etree.ElementTree import Element

from openpyxl.utils.cell import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from batchmeta.tables.workbook import (
    MAX_COLUMNS,
    MAX_MERGES,
    MAX_ROW_CHARACTERS,
    MAX_SHEETS,
    Merge,
    Sheet,
    SheetRow,
    TooLarge,
    check_line,
    place,
)
from batchmeta.tables.xlsx.archive import Archive, local_name
from batchmeta.tables.xlsx.cells import CellReader

TRUE = ("1", "true")
# Text that a cell holds has its > escaped, or is not followed by the end of an empty element.
MERGE = re.compile(
    rb"""mergeCell\s+ref\s*=\s*["']\$?([A-Z]+)\$?(\d+):\$?([A-Z]+)\$?(\d+)["']\s*/?>"""
)


class XlsxWorkbook:
    """An open .xlsx file. With `strip`, its texts lose the spaces around them."""

    def __init__(self, stream: IO[bytes], *, strip: bool) -> None:
        self.sheets: list[Sheet] = []
        self.last_line: int | None = None
        self._strip = strip
        self._archive = archive = Archive(stream)
        main = dict(archive.links("").values()).get("officeDocument", "xl/workbook.xml")
        links = archive.links(main)
        epoch, is_calculated = WINDOWS_EPOCH, True
        for parent, entry in archive.entries(main, depth=2):
            if parent == "sheets":
                self._add_sheet(entry, links)
            elif entry.get("date1904") in TRUE:
                epoch = MAC_EPOCH
            elif entry.get("fullCalcOnLoad") in TRUE:
                is_calculated = False
        usual = {kind: f"xl/{kind}.xml" for kind in ("sharedStrings", "styles")}
        parts = usual | dict(links.values())
        strings, styles = (parts[kind] if parts[kind] in archive else None for kind in usual)
        archive.check_expansion(sheet.part for sheet in self.sheets)
        self._cells = CellReader(archive, strings, styles, epoch, is_calculated=is_calculated)

    def rows(self, sheet: Sheet) -> Iterator[SheetRow]:
        """Yield the rows that the file lists, in order. It need not list the empty ones."""
        return self._rows(sheet, self._merges(sheet))

    def has_data(self, sheet: Sheet) -> bool:
        """Whether any cell of the sheet has a value."""
        return any(any(row.cells) for row in self._rows(sheet, {}))

    def _merges(self, sheet: Sheet) -> dict[int, list[Merge]]:
        """Return the merges by their first line. The file lists them after all of the rows."""
        merges = defaultdict(list)
        for count, match in enumerate(self._archive.search(sheet.part, MERGE)):
            if count == MAX_MERGES:
                raise TooLarge(f"it has more than {MAX_MERGES:,} merged cells")
            left, right = (column_index_from_string(match[n].decode()) for n in (1, 3))
            if left <= right:
                merges[int(match[2])].append(Merge(range(left - 1, right), int(match[4])))
        return merges

    def _rows(self, sheet: Sheet, merges: Mapping[int, Sequence[Merge]]) -> Iterator[SheetRow]:
        line, self.last_line = 0, None
        for parent, element in self._archive.elements(sheet.part, depth=2):
            name = local_name(element)
            if (parent, name) == ("sheetData", "row"):
                previous, line = line, int(float(element.get("r", line + 1)))
                check_line(line, previous)
                yield self._row(line, element, merges.get(line, ()))
            elif name == "dimension":
                last = element.get("ref", "").rpartition(":")[2]
                self.last_line = int("".join(filter(str.isdecimal, last)) or 0)

    def _add_sheet(self, entry: Element, links: dict[str, tuple[str, str]]) -> None:
        # Old workbooks with macros list sheets that have no link.
        if link := next((value for key, value in entry.items() if key.endswith(":id")), None):
            kind, part = links[link]
            if kind != "chartsheet":
                visible = entry.get("state", "visible") == "visible"
                self.sheets.append(Sheet(entry.attrib["name"], part, visible))
        if len(self.sheets) > MAX_SHEETS:
            raise TooLarge(f"it has more than {MAX_SHEETS:,} sheets")

    def _row(self, line: int, element: Element, merges: Sequence[Merge]) -> SheetRow:
        cells: list[Any] = []
        raws: list[Any] = []
        read = self._cells.read
        column = characters = 0
        for cell in element:
            letters = cell.get("r", "").rstrip("0123456789")
            column = column_index_from_string(letters) if letters else column + 1
            if column > MAX_COLUMNS:
                raise TooLarge(f"row {line} has more than {MAX_COLUMNS:,} columns")
            if not len(cell):
                continue
            value, raw = read(cell)
            if type(value) is str:
                characters += len(raw)
                if characters > MAX_ROW_CHARACTERS:
                    raise TooLarge(f"row {line} has more than {MAX_ROW_CHARACTERS:,} characters")
                if self._strip:
                    value, raw = value.strip(), raw.strip()
            if len(cells) == len(raws) == column - 1 and value != "" and raw != "":
                cells.append(value)
                raws.append(raw)
            else:
                place(cells, column, value)
                place(raws, column, raw)
        return SheetRow(line, cells, raws, element.get("hidden") in TRUE, merges)
