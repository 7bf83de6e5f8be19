"""Builds .xlsx files from XML as Excel and Google Sheets write it.

`libreoffice.xlsx` holds the cells of `SHOWN` in test_cells.py, as LibreOffice 7.4 saves them.
"""

from xml.sax.saxutils import escape, quoteattr
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl.utils import get_column_letter

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"


def number(stored, number_format="General"):
    """A cell whose XML holds `stored`. The format is a code, or the id of a built-in one."""
    return "n", stored, number_format


def shared(stored):
    return "s", stored, "General"


def inline(stored):
    return "inlineStr", stored, "General"


def formula(stored):
    return "str", stored, "General"


def boolean(stored):
    return "b", stored, "General"


def save(path, rows, *, date1904=False):
    """Save rows of cells. A plain string is a shared string, and None is left out."""
    strings, formats, lines = [], {"General": 0}, []
    for line, row in enumerate(rows, 1):
        cells = []
        for column, cell in enumerate(row, 1):
            if cell is None:
                continue
            kind, stored, number_format = shared(cell) if isinstance(cell, str) else cell
            text = f'<t xml:space="preserve">{escape(stored)}</t>'
            content = f"<v>{escape(stored)}</v>"
            if kind == "s":
                content = f"<v>{len(strings)}</v>"
                strings.append(f"<si>{text}</si>")
            elif kind == "inlineStr":
                content = f"<is>{text}</is>"
            style = formats.setdefault(number_format, len(formats))
            place = f"{get_column_letter(column)}{line}"
            cells.append(f'<c r="{place}" s="{style}" t="{kind}">{content}</c>')
        if cells:
            lines.append(f'<row r="{line}">{"".join(cells)}</row>')
    ids = {code: code if isinstance(code, int) else 164 + n for code, n in formats.items()}
    codes = "".join(
        f'<numFmt numFmtId="{ids[code]}" formatCode={quoteattr(code)}/>'
        for code in formats
        if isinstance(code, str)
    )
    xfs = "".join(f'<xf numFmtId="{each}"/>' for each in ids.values())
    styles = f"<numFmts>{codes}</numFmts><cellXfs>{xfs}</cellXfs>"
    return save_xml(path, lines, strings=strings, styles=[styles], date1904=date1904)


def save_xml(path, rows, *, strings=(), styles=(), sheets=1, date1904=False, prolog=""):
    """Save pieces of XML. All the sheets have the same rows."""
    targets = {"worksheet": "worksheets/sheet1", "sharedStrings": "sharedStrings"}
    targets["styles"] = "styles"
    types = "".join(
        f'<Override PartName="/xl/{name}.xml" ContentType="{TYPE}.{kind}+xml"/>'
        for kind, name in (targets | {"sheet.main": "workbook"}).items()
    )
    listed = "".join(
        f'<sheet name="Sheet{n}" sheetId="{n}" r:id="worksheet"/>' for n in range(1, sheets + 1)
    )
    parts = {
        "[Content_Types].xml": [f'<Types xmlns="{PACKAGE}/content-types">{types}</Types>'],
        "_rels/.rels": [_links({"officeDocument": "xl/workbook"})],
        "xl/_rels/workbook.xml.rels": [_links(targets)],
        "xl/workbook.xml": [
            f'<workbook {MAIN} xmlns:r="{OFFICE}"><workbookPr date1904="{date1904:d}"/>'
            f"<sheets>{listed}</sheets></workbook>"
        ],
        "xl/worksheets/sheet1.xml": [
            f"{prolog}<worksheet {MAIN}><sheetData>",
            *rows,
            "</sheetData></worksheet>",
        ],
        "xl/sharedStrings.xml": [f"<sst {MAIN}>", *strings, "</sst>"],
        "xl/styles.xml": [f"<styleSheet {MAIN}>", *styles, "</styleSheet>"],
    }
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, pieces in parts.items():
            with archive.open(name, "w") as part:
                for piece in pieces:
                    part.write(piece.encode())
    return path


def _links(targets):
    links = "".join(
        f'<Relationship Id="{kind}" Type="{OFFICE}/{kind}" Target="{name}.xml"/>'
        for kind, name in targets.items()
    )
    return f'<Relationships xmlns="{PACKAGE}/relationships">{links}</Relationships>'
