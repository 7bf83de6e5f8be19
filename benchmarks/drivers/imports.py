"""Loads the file without batchmeta. Each verb returns the seconds that it took, and the CPU's."""

import csv
import time
from functools import wraps
from itertools import islice
from pathlib import Path

import django
from django.db import connection, transaction

from benchmarks.drivers import timed
from benchmarks.shop import orders, trades

django.setup()

from benchmarks.shop.models import OwnTrade, Trade  # noqa: E402


def measured(load):
    @wraps(load)
    def verb(path, table):
        # The first load imports modules and fills caches, which a long-lived process has done.
        short = {"trades": trades, "orders": orders}[table].write(Path(f"{path}.short.csv"), 10)
        load(short, table)
        with connection.cursor() as cursor:
            cursor.execute("TRUNCATE shop_trade, shop_order")
        before = time.process_time()
        return timed(lambda: load(Path(path), table)), time.process_time() - before

    return verb


@measured
def by_hand(path, table):
    with path.open(newline="") as file:
        rows = csv.DictReader(file)
        while chunk := [Trade(**trades.typed(row)) for row in islice(rows, 1000)]:
            Trade.objects.bulk_create(chunk)


@measured
def by_save(path, table):
    with path.open(newline="") as file, transaction.atomic():
        for row in csv.DictReader(file):
            trade = OwnTrade(**trades.typed(row))
            trade.clean_fields()
            trade.save()


@measured
def by_server(path, table):
    with connection.cursor() as cursor:
        if table == "trades":
            _copy(cursor, trades.COPY, path)
        else:
            cursor.execute(orders.STAGE)
            _copy(cursor, orders.COPY, path)
            cursor.execute(f"{orders.INSERT}; DROP TABLE file")


@measured
def by_bare_chunks(path, table):
    """The least that chunks cost: nothing is parsed, checked or checkpointed."""
    with path.open("rb") as file, connection.cursor() as cursor:
        header = next(file)
        while lines := b"".join(islice(file, 1000)):
            with transaction.atomic(), cursor.copy(trades.COPY) as copy:
                copy.write(header + lines)


def _copy(cursor, sql, path):
    with path.open("rb") as file, cursor.copy(sql) as copy:
        while block := file.read(1 << 16):
            copy.write(block)
