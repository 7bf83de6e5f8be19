"""Has LibreOffice save the files in this directory: `python tests/readers/saved/make.py`.

They were last saved by LibreOffice 7.4. The tests do not need it.
"""

import shutil
import subprocess
import tempfile
from datetime import datetime, time, timedelta
from pathlib import Path

from openpyxl import Workbook

HERE = Path(__file__).parent
CSV = "csv:Text - txt - csv (StarCalc):"
SETTINGS = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Setup/L10N"><prop oor:name="ooSetupSystemLocale">
<value>{}</value></prop></item></oor:items>"""
KINDS = [
    ("zeros", 123, "00000"),
    ("prefix", 123, '"A-"0000'),
    ("pattern", 1234567, "000-0000"),
    ("percent", 0.155, "0.0%"),
    ("money", 1234.5, "[$$-409]#,##0.00;[RED]-[$$-409]#,##0.00"),
    ("places", -2.5, "0.00"),
    ("general", 4711, "General"),
    ("formula", "=9.99*1.19", "0.00"),
    ("empty result", '=""', "General"),
    ("day", datetime(2026, 1, 31), "yyyy-mm-dd"),
    ("moment", datetime(2026, 1, 31, 11), "yyyy-mm-dd hh:mm"),
    ("time", time(11), "hh:mm"),
    ("duration", timedelta(hours=36), "[h]:mm"),
    ("short duration", timedelta(minutes=90), "[h]:mm"),
    ("truth", "=1=1", "General"),
    ("text", " Crème  brûlée\n😀", "General"),
    ("missing", "=NA()", "General"),
    ("failed", "=1/0", "General"),
]


def kinds():
    """Each kind of cell, a merged value, a hidden row and a hidden sheet."""
    workbook = Workbook()
    sheet = workbook.active
    for row in (["Kinds of cell"], [], ["kind", "value", "group"]):
        sheet.append(row)
    for kind, value, code in KINDS:
        sheet.append([kind, value])
        sheet.cell(sheet.max_row, 2).number_format = code
    sheet["C4"] = "codes"
    sheet.merge_cells("A1:C1")
    sheet.merge_cells("C4:C6")
    sheet.row_dimensions[5].hidden = True
    lists = workbook.create_sheet("Lists")
    lists.append(["unit"])
    lists.append(["kg"])
    lists.sheet_state = "hidden"
    return workbook


def prices(note, total, currency, day):
    """A price list with a note, a hidden row and totals."""
    workbook = Workbook()
    sheet = workbook.active
    sheet.append(note)
    sheet.append(["sku", "name", "price", "launched"])
    for n in range(1, 31):
        sheet.append([f"C{n}", f"Crème n° {n}", n * 100 + 0.5, datetime(2026, 1, n)])
    sheet.append([*total, "=SUM(C3:C32)"])
    for row in sheet.iter_rows(min_row=3):
        row[2].number_format, row[3].number_format = currency, day
    sheet.row_dimensions[10].hidden = True
    return workbook


def save(workbook, name, locale, *formats):
    with tempfile.TemporaryDirectory() as folder:
        (profile := Path(folder, "profile", "user")).mkdir(parents=True)
        (profile / "registrymodifications.xcu").write_text(SETTINGS.format(locale))
        workbook.save(source := Path(folder, f"{name}.xlsx"))
        for format in formats:
            office = ["soffice", f"-env:UserInstallation={profile.parent.as_uri()}", "--headless"]
            saved = Path(folder, "saved")
            subprocess.run([*office, "--convert-to", format, "--outdir", saved, source], check=True)
        shutil.copytree(saved, HERE, dirs_exist_ok=True)


def merged(workbook):
    workbook.active.merge_cells("C3:C5")
    return workbook


if __name__ == "__main__":
    save(kinds(), "kinds", "en-US", "xlsx", "xls", "ods")
    english = ["Supplier", "ACME"], ["Total", "30 items"], "[$$-409]#,##0.00", "mm/dd/yyyy"
    save(prices(*english), "prices-en", "en-US", f"{CSV}44,34,76")
    save(merged(prices(*english)), "prices-en", "en-US", "xlsx")
    german = ["Lieferant", "ACME"], ["Summe", "30 Artikel"], "#,##0.00 [$€-407]", r"dd\.mm\.yyyy"
    save(prices(*german), "prices-de", "de-DE", f"{CSV}59,34,65535")
    save(merged(prices(*german)), "prices-de", "de-DE", "ods", "xls")
