"""Writes or parses a file without batchmeta. Each verb returns its seconds, and the CPU's."""

import csv
import time
from collections import deque
from pathlib import Path

import django
import openpyxl

from benchmarks.drivers import timed
from benchmarks.shop import trades

django.setup()

from benchmarks.shop.models import Trade  # noqa: E402


def _measure(work):
    before = time.process_time()
    return timed(work), time.process_time() - before


def export(path):
    def write():
        with Path(path).open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(trades.COLUMNS)
            writer.writerows(Trade.objects.values_list(*trades.COLUMNS).iterator())

    Trade.objects.exists()  # Connects.
    return _measure(write)


def parse(path):
    def read():
        workbook = openpyxl.load_workbook(path, read_only=True, data_only=True)
        deque(workbook.active.iter_rows(values_only=True), maxlen=0)

    return _measure(read)
