"""`XlsxReader`."""

from batchmeta.readers.workbook import WorkbookReader


class XlsxReader(WorkbookReader):
    """Reads a worksheet as dicts, keyed as by `CsvReader`. Cells keep their types; empty is "".

    A number also knows how its cell shows it, so 123 formatted as `00000` is 123 in a numeric
    field and "00123" in a text field. `sheet` is needed if several sheets have data.
    """

    extension = ".xlsx"
    parser = "batchmeta.tables.xlsx.sheets.XlsxWorkbook"
