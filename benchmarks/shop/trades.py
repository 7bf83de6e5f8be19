"""The file that is imported: six typed columns, of which the first is unique."""

from datetime import date, timedelta
from decimal import Decimal

COLUMNS = ["reference", "symbol", "quantity", "price", "day", "settled"]
DAYS = [(date(2025, 1, 1) + timedelta(days)).isoformat() for days in range(365)]
BAD_EVERY = 100
COPY = f"COPY shop_trade ({', '.join(COLUMNS)}) FROM STDIN (FORMAT csv, HEADER)"
# Makes a loaded table what it was before the file, in which 1% of the rows have changed.
OUTDATE = f"UPDATE shop_trade SET quantity = -1 WHERE mod(reference, {BAD_EVERY}) = 0"


def write(path, rows, fault=None):
    """With a `fault`, 1% of the rows have a bad "value", or a "key" that is taken."""
    with path.open("w") as file:
        print(*COLUMNS, sep=",", file=file)
        for n in range(rows):
            faulty = fault if n % BAD_EVERY == BAD_EVERY - 1 else None
            reference = n - 1 if faulty == "key" else n
            quantity = "n/a" if faulty == "value" else n % 1000
            price, settled = f"{n * 7 % 9973}.{n % 10000:04}", "true" if n % 3 else "false"
            file.write(f"{reference},SYM{n % 500},{quantity},{price},{DAYS[n % 365]},{settled}\n")
    return path


def typed(row):
    return {
        "reference": int(row["reference"]),
        "symbol": row["symbol"],
        "quantity": int(row["quantity"]),
        "price": Decimal(row["price"]),
        "day": date.fromisoformat(row["day"]),
        "settled": row["settled"] == "true",
    }


# Counts the rows that hold, in every column, what `write` gave them.
CORRECT = """
    SELECT count(*) FROM shop_trade
    WHERE symbol = 'SYM' || mod(reference, 500) AND quantity = mod(reference, 1000)
      AND price = mod(reference * 7, 9973) + mod(reference, 10000) * 0.0001
      AND day = date '2025-01-01' + mod(reference, 365)::int AND settled = (mod(reference, 3) > 0)
"""
