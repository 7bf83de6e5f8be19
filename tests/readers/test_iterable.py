import json
import os
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import dataclass
from operator import itemgetter
from uuid import UUID, uuid4

import pytest
from django.utils import timezone

from batchmeta.exceptions import InputChanged
from batchmeta.readers import IterableReader
from tests.readers.driving import position_after, read_all
from tests.support.processes import ROOT
from tests.testapp.models import Row

pytestmark = pytest.mark.once

START = int(time.time())
HEX = [f"{n:032x}" for n in range(9)]
READ_A_SET = """
import json, sys
from itertools import islice
from batchmeta.readers import IterableReader

reader = IterableReader({(f"item {n}", frozenset("abc")) for n in range(50)})
items = [name for name, _ in islice(reader.read(json.loads(sys.argv[1])), 25)]
print(json.dumps([items, reader.position()]))
"""


class Parcel:
    def __init__(self, id):
        self.id = id


def resume(before, after, count=3, **options):
    position = position_after(IterableReader(before, **options), count)
    return read_all(IterableReader(after, **options), position)


def test_a_set_has_one_order_under_any_hash_seed():
    names, position = [], None
    for seed in "12":
        command = [sys.executable, "-c", READ_A_SET, json.dumps(position)]
        output = subprocess.check_output(command, cwd=ROOT, env={"PYTHONHASHSEED": seed})
        items, position = json.loads(output)
        names += items
    assert len(set(names)) == 50


class Label:
    __slots__ = ("itself", "text")

    def __init__(self, text):
        self.text, self.itself = text, self


@dataclass
class Line:
    number: int
    parts: list


WITHOUT_IDS = {
    "uuid beside a column that stays": lambda n: {"uuid": UUID(int=n), "amount": 5},
    "hexadecimal": lambda n: (f"{n:032x}", "same"),
    "near the Unix time": lambda n: {"number": START + n},
    "floats": lambda n: n / 2,
    "past the 16th column": lambda n: (*range(20), n),
    "a column that the first lacks": lambda n: {"a": 1} | ({"b": n} if n % 3 else {}),
    "deep inside": lambda n: {"a": {"b": {"c": {"d": {"e": [n]}}}}},
    "an object": lambda n: Label(str(n)),
    "a dataclass": lambda n: Line(1, [Label(n)]),
    "an unsaved instance": lambda n: Row(number=1, tag=HEX[n]),
    "an empty id": lambda n: {"id": "", "n": n},
}


@pytest.mark.parametrize("make", WITHOUT_IDS.values(), ids=WITHOUT_IDS)
def test_an_item_without_an_id_is_compared_whole(make):
    assert len(resume(map(make, range(9)), map(make, range(9)))) == 6
    with pytest.raises(InputChanged, match=r"IterableReader\(items, key=lambda"):
        resume(map(make, range(9)), map(make, range(3, 9)))


@pytest.mark.parametrize("name", ["id", "pk", "_id"])
def test_an_item_with_an_id_is_compared_by_that_alone(name):
    def items(numbers):
        return ({name: START + n, "at": timezone.now(), "token": uuid4()} for n in numbers)

    assert len(resume(items(range(9)), items(range(9)))) == 6
    with pytest.raises(InputChanged, match=f"differ in ..{name}"):
        resume(items(range(9)), items(range(3, 9)))


@pytest.mark.parametrize("key", [itemgetter("n"), itemgetter("shop", "n")])
def test_the_key_that_a_refusal_asks_for_resumes_the_same_step(key):
    def items(numbers):
        return ({"shop": 1, "n": n, "token": uuid4()} for n in numbers)

    position = position_after(IterableReader(items(range(9))), 3)
    with pytest.raises(InputChanged, match=r"differ in \['token'\].*key="):
        read_all(IterableReader(items(range(9))), position)
    with pytest.raises(InputChanged):
        read_all(IterableReader(items(range(3, 9)), key=key), position)
    reader = IterableReader(items(range(9)), key=key)
    assert next(reader.read(position))["n"] == 3
    assert len(read_all(IterableReader(items(range(9)), key=key), reader.position())) == 5
    with pytest.raises(InputChanged, match="key=, which is gone"):
        read_all(IterableReader(items(range(9))), reader.position())


@pytest.mark.parametrize("make", [lambda n: object(), lambda n: (n, iter(()))])
def test_what_cannot_be_compared_resumes_only_when_asked(make):
    items = [*map(make, range(9))]
    position = position_after(IterableReader(items), 3)
    with pytest.raises(InputChanged, match="cannot be compared"):
        read_all(IterableReader(items), position)
    assert read_all(IterableReader(items, key=lambda item: None), position) == items[3:]


@pytest.mark.parametrize(
    ("make", "key", "columns", "checksums"),
    [
        (str, None, [""], [274689467]),
        (lambda n: {"id": n, "token": uuid4()}, None, ["id", "token"], [274689467, 2952834049]),
        (
            lambda n: (UUID(int=n), None, [n]),
            None,
            ["0", "1", "2"],
            [2760272853, 4282505490, 1118821648],
        ),
        (lambda n: {"n": n}, itemgetter("n"), ["key="], [274689467]),
        (lambda n: object(), None, [""], [4282505490]),
    ],
)
def test_a_position_of_release_0_2(make, key, columns, checksums):
    position = {"count": 3, "length": 9, "sorted": False, "columns": columns}
    position["checksums"] = checksums
    reader = IterableReader([*map(make, range(9))], key=key)
    assert len(read_all(reader, position)) == 6
    with pytest.raises(InputChanged):
        read_all(IterableReader([*map(make, range(3, 9))], key=key), position)
    with pytest.raises(InputChanged):
        read_all(IterableReader(map(make, range(2)), key=key), position)


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (HEX, HEX[::-1]),
        (HEX, HEX[3:]),
        ([{"id": UUID(code)} for code in HEX], [{"id": UUID(code)} for code in HEX[3:]]),
        ([(1, n) for n in range(9)], [(1, n) for n in range(3, 9)]),
        (list(enumerate("abcdefg")), list(enumerate("gfedcba"))),
        (list(map(Parcel, "abcdefg")), list(map(Parcel, "bacdefg"))),
        (dict.fromkeys("abcdefg").keys(), dict.fromkeys("bacdefg").keys()),
    ],
)
def test_other_items_are_refused(before, after, count):
    with pytest.raises(InputChanged, match="are not those that are committed"):
        resume(before, after, count)


@pytest.mark.parametrize("keys", ["abcdef", range(11, 17)])
def test_a_count_beside_the_keys_does_not_hide_that_some_are_gone(keys):
    with pytest.raises(InputChanged, match=r"they differ in \[1\]"):
        resume(enumerate(keys), enumerate(keys[2:]), 2)


@pytest.mark.django_db
def test_rows_that_left_a_query_are_noticed():
    Row.objects.bulk_create(Row(number=n, tag=HEX[n]) for n in range(9))
    rows = Row.objects.order_by("number").values("tag")
    with (
        closing(rows.iterator()) as before,
        closing(rows.filter(number__gte=3).iterator()) as after,
        pytest.raises(InputChanged, match=r"they differ in \['tag'\]"),
    ):
        resume(before, after)


def test_a_key_replaces_the_id():
    before, after = ([{"id": n + run, "kind": n // 2} for n in range(5)] for run in (0, 10))
    assert resume(before, after, key=itemgetter("kind")) == after[3:]
    assert resume(before, after, key=lambda item: None) == after[3:]
    with pytest.raises(InputChanged, match="their keys differ"):
        resume(before, after[2:], key=itemgetter("kind"))
    with pytest.raises(TypeError, match="not a object"):
        read_all(IterableReader([1], key=lambda item: object()))


def test_a_set_without_an_order_runs_but_does_not_resume():
    items = {object() for _ in range(5)}
    assert set(read_all(IterableReader(items))) == items
    with pytest.raises(InputChanged, match="no evident order"):
        resume(items, items)


def test_a_bare_count_finishes_a_set_in_the_order_that_it_began_in(monkeypatch):
    monkeypatch.delitem(os.environ, "PYTHONHASHSEED", raising=False)
    numbers = {n * 1001 for n in range(20)}
    assert list(numbers) != sorted(numbers)
    reader = IterableReader(numbers)
    assert next(reader.read(5)) == list(numbers)[5]
    assert read_all(IterableReader(numbers), reader.position()) == list(numbers)[6:]
    with pytest.raises(InputChanged, match="differs in each process"):
        read_all(IterableReader(set("abcdefg")), 5)


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize(
    "number",
    [
        lambda codes: ({"id": n, "code": code} for n, code in enumerate(codes)),
        lambda codes: ({"id": str(n), "code": code} for n, code in enumerate(codes)),
        lambda codes: ({"id": 7, "code": code} for code in codes),
        lambda codes: ({"id": 7 + n % 2, "code": code} for n, code in enumerate(codes)),
    ],
)
def test_an_id_that_counts_or_repeats_is_no_id(number, count):
    assert len(resume(number(HEX), number(HEX), count)) == 9 - count
    if count > 1 or len({item["id"] for item in number(HEX)}) != 2:
        with pytest.raises(InputChanged, match=r"differ in \['code'\].*key="):
            resume(number(HEX), number(HEX[count:]), count)


@pytest.mark.parametrize("spell", [int, str])
def test_a_list_numbered_from_one_is_refused_once_items_have_left_it(spell):
    def numbered(codes):
        return [{"id": spell(n), "code": code} for n, code in enumerate(codes, 1)]

    assert len(resume(numbered(HEX[:8]), numbered(HEX))) == 6
    with pytest.raises(InputChanged, match="had 9 items"):
        resume(numbered(HEX), numbered(HEX[3:]))


def test_rows_numbered_from_one_may_be_changed_by_the_job():
    def rows(done):
        return ({"id": n, "token": HEX[n] if n <= done else None} for n in range(1, 9))

    assert [row["id"] for row in resume(rows(0), rows(3))] == [4, 5, 6, 7, 8]
