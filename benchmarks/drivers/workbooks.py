"""Writes the table as a workbook with a flat-memory library, in the peers' environment."""

import time

import django
import rustpy_xlsxwriter
import xlsxwriter

from benchmarks.drivers import timed
from benchmarks.shop import trades

django.setup()

from benchmarks.shop.models import Trade  # noqa: E402


def _measure(work):
    Trade.objects.exists()  # Connects.
    before = time.process_time()
    return timed(work), time.process_time() - before


def by_xlsxwriter(path):
    def write():
        options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
        with xlsxwriter.Workbook(path, options) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, trades.COLUMNS)
            for line, row in enumerate(Trade.objects.values_list(*trades.COLUMNS).iterator(), 1):
                sheet.write_row(line, 0, row)

    return _measure(write)


def by_rustpy(path):
    rows = Trade.objects.values(*trades.COLUMNS).iterator()
    return _measure(lambda: rustpy_xlsxwriter.write_worksheet(rows, path))
