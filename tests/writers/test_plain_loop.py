"""`ModelWriter` leaves what a careful loop does, whatever the way, the chunks or a crash."""

import csv
import os
import random
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from unittest import mock
from uuid import uuid4

import pytest
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import F

from batchmeta import Skip, batch_job, operations, testing
from batchmeta.exceptions import StepFailed
from batchmeta.readers import CsvReader
from batchmeta.writers import ModelWriter
from batchmeta.writers.model import column_cleaning, postgresql
from batchmeta.writers.model.saver import Saver
from tests.oracle.loop import ITEM_ERRORS, Loop
from tests.oracle.models import Book, Employee, Person, Price, Reading, Seat, Stock, Ticket

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("history_in_memory")]

EXAMPLES = int(os.environ.get("LOOP_EXAMPLES", 2))
CODES = list("abcdef")


@pytest.fixture
def history_in_memory(settings):
    """A run without the queue takes a fraction of the time."""
    settings.BATCHMETA = {"REPOSITORY": "batchmeta.repository.memory.MemoryRepository"}


@dataclass
class Table:
    model: type
    cells: dict
    """The values that each key of an item may have."""
    keys: list
    update_fields: list
    options: dict = field(default_factory=dict)
    rules: dict = field(default_factory=dict)
    expressions: dict = field(default_factory=dict)


TABLES = {
    "unique text": Table(
        Person,
        {
            "name": [*CODES, "too long"],
            "email": ["", "", None, "a@x.org", "b@x.org", "c@x.org", "bad"],
            "note": ["", "x"],
            "desk": ["", "1", "2"],
            "active": [True, False],
        },
        keys=[["name"], ["email"]],
        update_fields=[["email"], ["note", "desk"]],
        rules={"null_if_empty": ["email"]},
    ),
    "check": Table(
        Stock,
        {"sku": CODES[:4], "stock": ["0", "5", "100"], "reserved": ["0", "5", "50", "x"]},
        keys=[["sku"]],
        update_fields=[["reserved"], ["stock"]],
        expressions={"stock": [F("stock") - 3, F("stock") * 2]},
    ),
    "parent by code": Table(
        Employee,
        {"code": CODES, "manager": ["", *CODES], "grade": [0, 1, 2, 3, -1]},
        keys=[["code"]],
        update_fields=[["manager"], ["grade"]],
        options={"natural_keys": {"manager": "code"}},
    ),
    "parent by id": Table(
        Employee,
        {
            "id": [1, 2, 3, 4, 5],
            "code": [*CODES, *"ghi"],
            "manager": [None, 1, 2, 3, 4, 5],
            "grade": [0, 1, 2, 3, -1],
        },
        keys=[["id"], ["code"]],
        update_fields=[["manager"]],
    ),
    "renamed parent": Table(
        Employee,
        {"id": [1, 2, 3, 4], "code": CODES, "manager": ["", "", *CODES]},
        keys=[["id"]],
        update_fields=[["code", "manager"]],
        options={"natural_keys": {"manager": "code"}},
    ),
    "derived": Table(
        Book,
        {"code": list("aAbBc"), "title": ["x", "y", "z", ""], "pages": ["1", "2"]},
        keys=[["code"]],
        update_fields=[["pages", "label"], ["title"]],
    ),
    "derived from other rows": Table(
        Ticket, {"code": CODES, "seats": [1, 2]}, keys=[["code"]], update_fields=[["seats"]]
    ),
    "composite key": Table(
        Seat,
        {"row": ["1", 1, "2"], "number": [1, 2, 3], "holder": ["", *CODES[:3]]},
        keys=[["row", "number"], ["holder"]],
        update_fields=[["holder"]],
        rules={"null_if_empty": ["holder"]},
    ),
    "nulls not distinct": Table(
        Price,
        {"sku": ["a", "b"], "region": ["", None, "eu"], "amount": [1, 2, 3], "note": ["", "x"]},
        keys=[["sku", "region"]],
        update_fields=[["amount"]],
        rules={"null_if_empty": ["region"], "nulls_match": True},
    ),
    "typed text": Table(
        Reading,
        {
            "number": ["1", "2", "02", "-3", "4", "5", "6", "7", "x"],
            "amount": ["1.5", "1.50", "-99.99", "0", "+1.5", "1e1", "100"],
            "ratio": ["", "0.1", "0.10", "1e-1"],
            "day": ["", "2024-02-29", "2024-12-31", "2024-12-31", "2024-04-31"],
            "moment": ["", "2024-01-31T23:30:00Z", "2024-02-01 05:00:00+05:30"],
            "valid": ["", "true", "1", "False"],
            "remark": ["", "é", "É", 'a\\N,"\tb', "c\r\nd"],
        },
        keys=[["number"]],
        update_fields=[["amount"], ["ratio", "moment"], ["day", "valid", "remark"]],
    ),
}
MODES = {
    "insert": lambda key, fields: {},
    "ignore": lambda key, fields: {"on_conflict": "ignore"},
    "ignore by key": lambda key, fields: {"on_conflict": "ignore", "unique_fields": key},
    "upsert": lambda key, fields: {"on_conflict": "update", "unique_fields": key},
    "upsert fields": lambda key, fields: {
        "on_conflict": "update",
        "unique_fields": key,
        "update_fields": fields,
    },
    "update": lambda key, fields: {"unique_fields": key, "update_fields": fields},
}


def make_items(table, rng, count, *, always):
    """Dicts that are whole or sparse, or else instances, which nothing converts."""
    sparse = rng.choice([0, 0, 0.3])
    items = [
        {
            name: rng.choice(values)
            for name, values in table.cells.items()
            if name in always or name == "id" or rng.random() >= sparse
        }
        for _ in range(count)
    ]
    lookup = table.options.get("natural_keys", {}).get("manager", "id")
    for place, item in enumerate(items):
        # A loop knows no parent that comes later. The last test here is about those.
        if item.get("manager") in [later.get(lookup, ()) for later in items[place + 1 :]]:
            item["manager"] = None
    return items


def as_instances(table, rng, items):
    loop = Loop(table.model, **table.rules)
    for item in items:
        with suppress(ValidationError):
            values = {name: loop.clean(name, value) for name, value in item.items()}
            for name, expressions in table.expressions.items():
                values |= {name: rng.choice(expressions)} if rng.random() < 0.6 else {}
            if item.keys() == table.cells.keys():
                yield table.model(**{loop.field(n).attname: v for n, v in values.items()})


def contents(table):
    """All of each row, in the order of insertion, but no id that the database chose."""
    names = [f.name for f in table.model._meta.concrete_fields if f.name != "id"]
    names = [f"{name}__code" if name == "manager" else name for name in names]
    ids = ["id"] if "id" in table.cells else []
    return list(table.model.objects.order_by("pk").values_list(*ids, *names))


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def as_file(items, path, rng):
    """Write items as CSV, with a few blank lines. Return the line on which each begins."""
    lines = []
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(items[0]))
        writer.writeheader()
        for item in items:
            file.write("\n" * (rng.random() < 0.05))
            file.flush()
            lines.append(path.read_bytes().count(b"\n") + 1)
            writer.writerow(item)
    return lines


def load(items, writer, *, size, skip, crash=False, processor=None, reader=None):
    """Return the step's outcome, or None if it failed."""

    @batch_job(name=str(uuid4()))
    def job(run):
        policy = Skip(*ITEM_ERRORS, limit=None) if skip else None
        with suppress(StepFailed):
            options = {"chunk_size": size, "skip": policy, "processor": processor}
            run.chunks("load", reader=reader or items, writer=writer, **options)

    if crash:
        with testing.crash_after(1):
            testing.run(job)
    [outcome] = operations.outcomes(testing.run(job).id)
    if outcome.status != "COMPLETED":
        return None
    assert outcome.write_count + outcome.skip_count == len(items)
    assert outcome.read_count == len(items)
    return outcome


def skipped_places(outcome):
    return [skip.line - 1 for skip in outcome.skips]


def writes(item):
    """A processor that leaves something to roll back."""
    transaction.on_commit(list)
    return item


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", TABLES)
def test_the_result_is_a_plain_loops(name, mode, monkeypatch, tmp_path):
    table = TABLES[name]
    monkeypatch.setattr(column_cleaning, "SLICE", 3)
    for seed in range(EXAMPLES):
        rng = random.Random(f"{name} {mode} {seed}")
        key = rng.choice(table.keys)
        fields = [f for f in rng.choice(table.update_fields) if f not in key]
        if not fields and "update_fields" in MODES[mode](key, fields):
            continue
        options = table.options | MODES[mode](key, fields)
        if mode.startswith("up"):
            options["skip_unchanged"] = rng.random() < 0.5
        monkeypatch.setattr(postgresql, "MIN_STAGED_ROWS", rng.choice([1, 1, 1, 16]))
        with rolled_back():
            stored = make_items(table, rng, rng.choice([0, 6]), always=table.cells)
            Loop(table.model, **table.rules, **table.options, on_conflict="ignore").run(stored)
            items = make_items(table, rng, 14, always=key)
            if not table.options and seed % 2:
                items = list(as_instances(table, rng, items))
            compare(table, options, items, rng)
            if seed % 2 == 0:
                items = make_items(table, rng, 14, always=table.cells)
                compare_file(table, options, items, rng, tmp_path / "items.csv")


def by_loop(table, options, items):
    """Return the places of the items that fail, the counts of the others, and the table."""
    with rolled_back():
        loop = Loop(table.model, **table.rules, **options)
        return loop.run(items), dict(loop.counts), contents(table)


def compare_file(table, options, items, rng, path):
    items = [{k: "" if v is None else str(v) for k, v in item.items()} for item in items]
    failed, counts, expected = by_loop(table, options, items)
    lines = as_file(items, path, rng)
    how = rng.choice([{"size": 100}, {"size": 4, "crash": True}, {"size": 5, "processor": dict}])
    with rolled_back():
        writer = ModelWriter(table.model, **options)
        outcome = load(items, writer, reader=CsvReader(path), skip=True, **how)
        skips = [(skip.line, skip.item) for skip in outcome.skips]
        assert skips == [(lines[at], items[at]) for at in failed], (options, how, items)
        assert (outcome.row_counts(), contents(table)) == (counts, expected), (options, how, items)


def compare(table, options, items, rng):
    failed, counts, expected = by_loop(table, options, items)

    def check(items, expected_skips, writers=lambda writer: writer, **how):
        writer = ModelWriter(table.model, copy=rng.random() < 0.7, **options)
        with rolled_back():
            outcome = load(items, writers(writer), **how)
            assert (outcome and skipped_places(outcome)) == expected_skips, (options, how, items)
            if outcome:
                assert contents(table) == expected, (options, how, items)
                assert outcome.row_counts() == counts, (options, how, items)

    check(items, failed, size=100, skip=True)
    with mock.patch.object(Saver, "why_plain", return_value="the test says so"):
        check(items, failed, size=100, skip=True)
    check([item for at, item in enumerate(items) if at not in failed], [], size=100, skip=False)
    size = rng.choice([1, 2, 5])
    rng.choice(
        [
            lambda: check(items, failed, size=size, skip=True, crash=bool(items)),
            lambda: check(items, None if failed else [], size=size, skip=False),
            lambda: check(items, failed, lambda writer: [writer, list], size=100, skip=True),
            lambda: check(items, failed, size=100, skip=True, processor=writes),
        ]
    )()


def refuse_grade_nine(items):
    if any(item["grade"] == 9 for item in items):
        raise IntegrityError("The second writer refuses it.")


@pytest.mark.parametrize("by", ["id", "code"])
@pytest.mark.parametrize("how", ["alone", "upsert", "processor", "two writers"])
def test_in_any_order_a_row_loads_unless_it_or_an_ancestor_is_bad(by, how):
    for seed in range(EXAMPLES):
        rng = random.Random(f"{by} {how} {seed}")
        ids = rng.sample(range(1, 16), 15)
        # Any row may be any row's parent, so there are cycles, and some parents do not exist.
        parents = {pk: rng.choice([None, None, None, 99, *ids]) for pk in ids}
        grades = {pk: rng.choice([0] * 15 + [-1, "x", 9]) for pk in ids}
        bad = {pk for pk in ids if grades[pk] not in (0, 0 if how == "two writers" else 9)} | {99}
        while more := {pk for pk in ids if parents[pk] in bad} - bad:
            bad |= more

        items = [
            {"code": str(pk), "manager": parents[pk], "grade": grades[pk]}
            | ({"id": pk} if by == "id" else {})
            for pk in ids
        ]
        options = {"on_conflict": "update", "unique_fields": [by]} if how == "upsert" else {}
        writer = ModelWriter(Employee, natural_keys={"manager": by}, **options)
        with rolled_back(), mock.patch.object(postgresql, "MIN_STAGED_ROWS", 1):
            outcome = load(
                items,
                [writer, refuse_grade_nine] if how == "two writers" else writer,
                size=100,
                skip=True,
                processor=writes if how == "processor" else None,
            )
            assert outcome.created_count == outcome.write_count
            assert skipped_places(outcome) == [
                place for place, pk in enumerate(ids) if pk in bad
            ], items
            assert dict(Employee.objects.values_list("code", "manager__code")) == {
                str(pk): parents[pk] and str(parents[pk]) for pk in ids if pk not in bad
            }
