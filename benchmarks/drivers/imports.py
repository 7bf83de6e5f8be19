"""Loads the file without batchmeta. Each verb returns the seconds that it took, and the CPU's."""

import csv
import time
from functools import wraps
from itertools import islice
from pathlib import Path

import django
from django.db import connection

from benchmarks.drivers import timed
from benchmarks.shop import trades

django.setup()

from benchmarks.shop.models import Trade  # noqa: E402


def measured(load):
    @wraps(load)
    def verb(path):
        # The first load imports modules and fills caches, which a long-lived process has done.
        load(trades.write(Path(path).with_suffix(".short.csv"), 10))
        with connection.cursor() as cursor:
            cursor.execute("TRUNCATE shop_trade")
        before = time.process_time()
        return timed(lambda: load(Path(path))), time.process_time() - before

    return verb


@measured
def by_hand(path):
    with path.open(newline="") as file:
        rows = csv.DictReader(file)
        while chunk := [Trade(**trades.typed(row)) for row in islice(rows, 1000)]:
            Trade.objects.bulk_create(chunk)


@measured
def by_server(path):
    sql = f"COPY shop_trade ({', '.join(trades.COLUMNS)}) FROM STDIN (FORMAT csv, HEADER)"
    with path.open("rb") as file, connection.cursor() as cursor, cursor.copy(sql) as copy:
        while block := file.read(1 << 16):
            copy.write(block)
