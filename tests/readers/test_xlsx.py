from datetime import datetime

import pytest
from openpyxl import Workbook

from batchmeta.exceptions import InputError
from batchmeta.readers import XlsxReader
from tests.readers.driving import read_all

pytestmark = pytest.mark.once


@pytest.fixture
def save(tmp_path):
    def save(**sheets):
        workbook = Workbook()
        for title, rows in sheets.items():
            sheet = workbook.create_sheet(title)
            for row in rows:
                sheet.append(row)
        workbook.save(tmp_path / "in.xlsx")
        return tmp_path / "in.xlsx"

    return save


def test_cells_keep_their_types_under_a_title(save):
    day = datetime(2024, 1, 31)
    path = save(Prices=[["Prices"], [], ["SKU ", "Day", "N"], [" 02", day, 0], [], ["B"]])
    reader = XlsxReader(path)
    assert read_all(reader) == [{"sku": "02", "day": day, "n": 0}, {"sku": "B", "day": "", "n": ""}]
    assert reader.line == 6


@pytest.mark.parametrize("noted", [0, 7, 9])
def test_a_note_beside_a_single_column_is_not_taken_for_the_header(save, noted):
    rows = [[f"A{n}", *["check this"] * (n == noted)] for n in range(10)]
    with pytest.raises(InputError, match="could be the header, or data under line 1"):
        read_all(XlsxReader(save(One=[["sku"], *rows])))


def test_error_cells_and_stray_cells_are_bad_records(save):
    failed, stray = read_all(XlsxReader(save(One=[["a", "b"], [1, "#DIV/0!"], [1, 2, 3]])))
    assert "line 2, column b: the cell holds the error #DIV/0!" in str(failed)
    assert failed.item == {"a": 1, "b": "#DIV/0!"}
    assert "line 3" in str(stray)


def test_one_of_several_sheets_must_be_chosen(save):
    path = save(One=[["a"], [1]], Two=[["a"], [2]])
    assert read_all(XlsxReader(path, sheet="Two")) == [{"a": 2}]
    for sheet in (None, "Three"):
        with pytest.raises(InputError, match=r"'One', 'Two'\. Set sheet="):
            read_all(XlsxReader(path, sheet=sheet))


def test_another_kind_of_file_is_refused(write):
    with pytest.raises(InputError, match=r"not a readable \.xlsx workbook"):
        read_all(XlsxReader(write("a,b\n1,2\n", "in.xlsx")))
