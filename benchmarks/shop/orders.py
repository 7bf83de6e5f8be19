"""A file as people have them: 20 columns, with two foreign keys, quotes, accents and blanks."""

import csv
import random
from datetime import UTC, datetime, timedelta

CUSTOMERS, COUNTRIES = 10_000, 200
# Each heading's type in SQL. `customer` is an id, and `country` is a code.
TYPES = {
    **{"number": "text", "customer": "bigint", "country": "text", "status": "text"},
    **{"name": "text", "street": "text", "city": "text", "postcode": "text", "phone": "text"},
    **{"product": "text", "note": "text", "quantity": "integer", "price": "numeric"},
    **{"discount": "numeric", "weight": "float8", "parcels": "integer", "gift": "boolean"},
    **{"ordered": "date", "shipped": "date", "changed": "timestamptz"},
}
TEXTS = [name for name, kind in TYPES.items() if kind == "text"]
NAMES = ["Zoë Müller", "José Núñez", "Łukasz Żak", "O'Neill, Siobhán", "Åsa Öberg", "Ann Smith"]
CITIES = ["São Paulo", "Kraków", "Zürich", "Washington, D.C.", "Reykjavík", "Leeds"]
NOTES = [""] * 30 + ['Ring twice, then say "parcel"'] * 9 + ["Back door\nMind the dog"]

RELATED = f"""
    INSERT INTO shop_customer (id) SELECT generate_series(1, {CUSTOMERS});
    INSERT INTO shop_country (code) SELECT 'C' || generate_series(1, {COUNTRIES})
"""
STAGE = f"CREATE TEMP TABLE file ({', '.join(map(' '.join, TYPES.items()))})"
COPY = f"COPY file FROM STDIN (FORMAT csv, HEADER, FORCE_NOT_NULL ({', '.join(TEXTS)}))"
STORED = ", ".join(f"{name}_id" if name in ("customer", "country") else name for name in TYPES)
STAGED = f"""
    SELECT {", ".join("shop_country.id" if name == "country" else name for name in TYPES)}
    FROM file JOIN shop_country ON code = country
"""
INSERT = f"INSERT INTO shop_order ({STORED}) {STAGED}"


def write(path, rows):
    draw = random.Random(0)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(TYPES)
        writer.writerows(_record(number, draw) for number in range(rows))
    return path


def _record(number, draw):
    def sometimes(value):
        return value if draw.random() < 0.7 else ""

    moment = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(seconds=draw.randrange(30_000_000))
    return [
        *(f"A-{number:09}", draw.randint(1, CUSTOMERS), f"C{draw.randint(1, COUNTRIES)}"),
        *(draw.choice(["open", "paid", "sent"]), draw.choice(NAMES)),
        *(f"{draw.randint(1, 200)}, rue de l'Église", draw.choice(CITIES)),
        *(f"{draw.randrange(100_000):05}", sometimes(f"020 {draw.randrange(10**8):08}")),
        *(f'Crème brûlée dish, {draw.randint(4, 12)}"', draw.choice(NOTES), draw.randint(1, 99)),
        *(f"{draw.uniform(1, 999):.2f}", sometimes(f"{draw.uniform(0, 30):.1f}")),
        *(sometimes(f"{draw.uniform(0, 20):.3f}"), sometimes(draw.randint(1, 5))),
        *(draw.choice(["true", "false"]), moment.date(), sometimes(moment.date())),
        moment.isoformat(),
    ]


def correct(database, path):
    """Count the stored rows that hold, in every column, what the server reads in the file."""
    database.execute(STAGE)
    with database.connection.cursor().copy(COPY) as copy:
        copy.write(path.read_bytes())
    stored = f"SELECT {STORED} FROM shop_order"
    return database.value(f"SELECT count(*) FROM ({stored} INTERSECT {STAGED}) AS same")
