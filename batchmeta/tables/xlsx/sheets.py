"""A workbook's sheets, and the rows of each."""

from collections.abc import Iterator
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import Element

from openpyxl.utils.cell import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from batchmeta.tables.xlsx.archive import Archive, TooLarge, local_name
from batchmeta.tables.xlsx.cells import CellReader

MAX_SHEETS = 5_000
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_ROW_CHARACTERS = 1_000_000


class Sheet(NamedTuple):
    """A worksheet. `part` is the name of its XML in the archive."""

    title: str
    part: str
    visible: bool


class SheetRow(NamedTuple):
    """A row's values up to its last filled cell, and its raw values for the checksum."""

    line: int
    cells: list[Any]
    raw: list[Any]


class Workbook:
    """An open .xlsx file. With `strip`, its texts lose the spaces around them."""

    def __init__(self, stream: IO[bytes], *, strip: bool) -> None:
        self.sheets: list[Sheet] = []
        self.last_line: int | None = None
        """Of the sheet being read, if it says so. Some programs record too small a number."""
        self._strip = strip
        self._archive = archive = Archive(stream)
        main = dict(archive.links("").values()).get("officeDocument", "xl/workbook.xml")
        links = archive.links(main)
        epoch = WINDOWS_EPOCH
        for parent, entry in archive.entries(main, depth=2):
            if parent == "sheets":
                self._add_sheet(entry, links)
            elif entry.get("date1904") in ("1", "true"):
                epoch = MAC_EPOCH
        usual = {kind: f"xl/{kind}.xml" for kind in ("sharedStrings", "styles")}
        parts = usual | dict(links.values())
        strings, styles = (parts[kind] if parts[kind] in archive.names else None for kind in usual)
        archive.check_expansion(sheet.part for sheet in self.sheets)
        self._cells = CellReader(archive, strings, styles, epoch)

    def rows(self, sheet: Sheet) -> Iterator[SheetRow]:
        """Yield the rows that the file lists, in order. It need not list the empty ones."""
        line, self.last_line = 0, None
        for parent, element in self._archive.elements(sheet.part, depth=2):
            name = local_name(element)
            if (parent, name) == ("sheetData", "row"):
                previous, line = line, int(float(element.get("r", line + 1)))
                if line > MAX_ROWS:
                    raise TooLarge(f"it has a row {line:,}, and a sheet ends at {MAX_ROWS:,}")
                if line <= previous:
                    raise ValueError(f"row {line} comes after row {previous}")
                yield self._row(line, element)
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

    def _row(self, line: int, element: Element) -> SheetRow:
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
                _place(cells, column, value)
                _place(raws, column, raw)
        return SheetRow(line, cells, raws)


def _place(cells: list[Any], column: int, value: Any) -> None:
    if value != "":
        cells += [""] * (column - len(cells))
        cells[column - 1] = value
