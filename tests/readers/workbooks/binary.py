"""Builds an .xlsb file, which LibreOffice cannot save, from the records of [MS-XLSB]."""

from struct import pack
from zipfile import ZIP_DEFLATED, ZipFile

from tests.readers.workbooks import OFFICE, PACKAGE

FORMATS = {0: None, 164: "00000", 9: None, 14: None}
"""By id, in the order of the styles: General, leading zeros, a percentage and a date."""


def record(kind, *pieces):
    data = b"".join(pieces)
    return _varint(kind) + _varint(len(data)) + data


def text(value):
    return pack("<I", len(data := value.encode("utf-16-le")) // 2) + data


def row(index, *cells, hidden=False):
    """A cell is its record's kind, its style and its value's bytes."""
    start = record(0, pack("<IIHBBBI", index, 0, 300, 0, 0x10 * hidden, 0, 0))
    return start + b"".join(
        record(kind, pack("<II", column, style), value)
        for column, (kind, style, value) in enumerate(cells)
    )


def save(path):
    """Save a visible and a hidden sheet, each with cells of every kind."""
    rows = [
        row(0, (7, 0, pack("<I", 0)), (6, 0, text(" value "))),
        row(1, (6, 0, text("codes")), (2, 1, pack("<i", 123 << 2 | 2))),
        row(2, (1, 0, b""), (2, 2, pack("<i", 15 << 2 | 3)), hidden=True),
        row(3, (4, 0, b"\1"), (5, 3, pack("<d", 46053))),
        row(4, (2, 0, pack("<d", -2.5)[4:]), (9, 0, pack("<d", 7) + bytes(10))),
        row(5, (8, 0, text("é😀") + bytes(10)), (3, 0, b"\x2a")),
    ]
    size, merge = record(148, pack("<4I", 0, 5, 0, 1)), record(176, pack("<4I", 1, 2, 0, 0))
    merges = [record(177, pack("<I", 1)), merge, record(178)]
    sheets = [record(156, pack("<II", n, n + 1), text("worksheet"), text(f"S{n}")) for n in (0, 1)]
    styles = [record(47, pack("<HH", 0, format_id), bytes(12)) for format_id in FORMATS]
    parts = {
        "workbook": [record(153, bytes(12)), record(143), *sheets, record(144), record(132)],
        "worksheet": [record(129), size, record(145), *rows, record(146), *merges, record(130)],
        "sharedStrings": [record(159, pack("<II", 1, 1)), record(19, b"\0", text("group"))],
        "styles": [
            record(615, pack("<I", 1)),
            record(44, pack("<H", 164), text(FORMATS[164])),
            record(617, pack("<I", len(styles))),
            *styles,
        ],
    }
    links = "".join(
        f'<Relationship Id="{kind}" Type="{OFFICE}/{kind}" Target="{kind}.bin"/>' for kind in parts
    )
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        listing = f'<Relationships xmlns="{PACKAGE}/relationships">{links}</Relationships>'
        archive.writestr("xl/_rels/workbook.bin.rels", listing)
        for name, records in parts.items():
            archive.writestr(f"xl/{name}.bin", b"".join(records))
    return path


def _varint(number):
    return bytes([number] if number < 0x80 else [number & 0x7F | 0x80, number >> 7])
