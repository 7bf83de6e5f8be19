"""However a column of marks is written, each says what `spellings` does of its row's values."""

import random
import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from types import SimpleNamespace

import pytest

from batchmeta.admin.import_export.marks import MOST_DIGESTS, Marks
from batchmeta.tables import spellings as module
from batchmeta.tables.export_values import to_cell
from batchmeta.tables.spellings import ONE_SPELLING, spellings
from tests.catalog.models import Specimen

pytestmark = pytest.mark.once

PIECES = [*'0019.,-/:+e%$ \r\n\xa0é"\\', "12", "mar", "MAY", "true", "pm", "abc", "\u0661"]
DIGITS = [*"-./ +(,", "1", "02", "12", "123", "2026", "20260102"]


def number(rng):
    return rng.randrange(-(limit := 10 ** rng.randrange(14)), limit)


DRAWS = {
    "key": number,
    "amount": lambda rng: Decimal(number(rng)).scaleb(rng.randrange(-8, 2)),
    "ratio": lambda rng: number(rng) / 10 ** rng.randrange(8),
    "address": lambda rng: "".join(rng.choices(DIGITS, k=rng.randrange(7))),
    "text": lambda rng: "".join(rng.choices(PIECES, k=rng.randrange(5))),
    "day": lambda rng: date(1890, 1, 1) + timedelta(rng.randrange(70_000)),
    "flag": lambda rng: rng.choice([True, False, None]),
    "moment": lambda rng: datetime.fromtimestamp(rng.uniform(0, 2e9), UTC),
    "big": lambda rng: rng.choice([1, "1", True, 1.0, Decimal(1), None]),
}


def test_the_patterns_pass_over_no_spelling(monkeypatch):
    rng = random.Random(0)
    names = ("key", "amount", "ratio", "text", "address", "day")
    values = [DRAWS[name](rng) for name in names for _ in range(1500)]
    quick = [*map(spellings, values)]
    for name in ("SHORT_NUMBER", "NOT_A_TIME"):
        monkeypatch.setattr(module, name, re.compile("(?!)"))
    assert quick == [*map(spellings, values)]
    for kind, pattern in ONE_SPELLING.items():
        lone = [v for v in values if type(v) is kind and pattern.fullmatch(str(v))]
        assert len(lone) > 200
        assert [spellings(value)[1] for value in lone] == [[str(value)] for value in lone]


@pytest.mark.parametrize("key", [["key"], ["text", "amount", "day"]], ids=" ".join)
def test_a_mark_has_the_key_and_the_digests_of_each_value(key):
    admin = SimpleNamespace(opts=Specimen._meta, import_fields=[*DRAWS, "note"], import_key=key)
    marks, rng = Marks(admin, "{}", 7), random.Random(1)
    pools = {name: [None, *(draw(rng) for _ in range(150))] for name, draw in DRAWS.items()}
    for _ in range(3):
        page = {name: rng.choices(pool, k=100) for name, pool in pools.items()}
        for cell, *values in zip(marks.write(page), *page.values(), strict=True):
            row, mark = dict(zip(page, values, strict=True)), marks.read(cell)
            assert re.fullmatch(r"was-[\w-]+", cell)
            assert (mark.key, mark.highest_id) == ({n: to_cell(row[n]) for n in key}, 7)
            assert mark.cells.keys() == row.keys()
            for name, (kind, digests, digester) in mark.cells.items():
                expected, texts = spellings(row[name])
                assert kind == expected
                assert digests == b"".join(map(digester.digest, texts[:MOST_DIGESTS]))
