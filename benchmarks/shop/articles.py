"""A file with a foreign key and three many-to-many links in each row, all by their codes."""

import random

from benchmarks.shop.orders import COUNTRIES

LINKS = 3
CORRECT = f"SELECT count(*) / {LINKS} FROM shop_article_markets"


def write(path, rows):
    draw = random.Random(0)
    with path.open("w") as file:
        print("code,origin__code,markets__code", file=file)
        for number in range(rows):
            origin, *markets = (f"C{n}" for n in draw.sample(range(1, COUNTRIES + 1), LINKS + 1))
            print(f"A-{number:09},{origin},{'|'.join(markets)}", file=file)
    return path
