import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import closing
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


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("wrap", [list, iter])
@pytest.mark.parametrize(
    "make",
    [
        lambda n: timezone.now(),
        lambda n: (timezone.now(), n),
        lambda n: ("same", uuid4()),
        lambda n: (n, secrets.token_urlsafe()),
        lambda n: {"id": uuid4(), "at": time.time()},
        lambda n: {"id": str(uuid4()), "n": n},
        lambda n: {"note": f"Made at {timezone.now()}"},
        lambda n: {"id": n, "stock": secrets.randbelow(10**9)},
        lambda n: {"n": n, "meta": {"at": timezone.now()}},
        lambda n: Row(tag=uuid4().hex),
        lambda n: object(),
        lambda n: (n, time.time_ns()),
        lambda n: {"at": time.time_ns() // 1000, "same": 1},
    ],
)
def test_items_that_rightly_differ_in_each_run_resume(make, wrap, count):
    before, after = (wrap([make(n) for n in range(9)]) for _ in range(2))
    assert len(resume(before, after, count)) == 9 - count


def test_a_list_of_fresh_uuids_resumes():
    assert len(resume(*([uuid4() for _ in range(9)] for _ in range(2)))) == 6


def test_items_that_the_job_took_apart_resume():
    rows = [{"a": str(n), "b": n} for n in range(9)]
    position = position_after(IterableReader(rows), 3)
    for row in rows[:3]:
        row["a"] = int(row.pop("b"))
    assert read_all(IterableReader(rows), position) == rows[3:]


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
        ([object() for _ in range(9)], [object() for _ in range(6)]),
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
def test_uuids_from_a_database_are_not_taken_for_fresh_ones():
    Row.objects.bulk_create(Row(number=n, tag=HEX[n]) for n in range(9))
    rows = Row.objects.order_by("number").values("tag")
    with (
        closing(rows.iterator()) as before,
        closing(rows.filter(number__gte=3).iterator()) as after,
        pytest.raises(InputChanged, match=r"they differ in \['tag'\]"),
    ):
        resume(before, after)


def test_a_key_replaces_the_judgement():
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
