"""A parameter arrives as it was given, or is refused."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from http import HTTPStatus
from typing import Annotated, Any
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from django.db import connection
from django.utils.safestring import mark_safe
from pydantic import AfterValidator, BaseModel, StrictBytes

from batchmeta import Secret, batch_job, job, partition, testing
from batchmeta.exceptions import InvalidParameters
from batchmeta.models import Job
from tests.definitions.test_signature import signature

once = pytest.mark.once


class Animal(BaseModel):
    name: str
    notes: Any = None


class Dog(Animal):
    breed: str


@dataclass
class Point:
    x: int


@once
@pytest.mark.parametrize(
    ("annotation", "value", "change"),
    [
        (Any, Decimal("1.1"), "Decimal would arrive as str"),
        (Any, b"text", "bytes would arrive as str"),
        (Any, (1, 2), "tuple would arrive as list"),
        (Any, {1}, "set would arrive as list"),
        (Any, {1: "a"}, "int would arrive as str"),
        (Any, 1e16, "Annotate it as float"),
        (Any, Point(1), "Point would arrive as dict"),
        (list, [{"a": [date(2026, 1, 1)]}], "date would arrive as str"),
        (dict[str, Any], {"a": UUID(int=1)}, "UUID would arrive as str"),
        (set[Any], {Decimal(1)}, "in a set, Decimal would arrive as str"),
        (Any, HTTPStatus.OK, "Annotate it as HTTPStatus"),
        (Any, OrderedDict(a=1), "Annotate it as OrderedDict"),
        (Decimal | str, Decimal(1), "Decimal would arrive as str"),
        (Animal, Animal(name="a", notes=(1,)), "tuple would arrive as list"),
        (Secret[Any], Secret(Decimal(1)), "Decimal would arrive as str"),
        (Annotated[int, AfterValidator(lambda n: n * 2)], 1, "gives another value"),
    ],
)
def test_a_change_is_refused(annotation, value, change):
    with pytest.raises(InvalidParameters, match=f"^x: .*{change}"):
        signature(annotation, job).bind({"x": value})


@once
@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (Any, {"a": [1, 2.0, None, True, "b"]}),
        (Decimal, "1.10"),
        (float, 1e300),
        (bytes, b"text"),
        (datetime, datetime(2026, 1, 1, tzinfo=UTC)),
        (tuple[int, date], (1, date(2026, 1, 1))),
        (frozenset[UUID], {UUID(int=1)}),
        (dict[int, Decimal], {1: Decimal(1)}),
        (list[Point], [Point(1)]),
        (Animal, {"name": "a"}),
        (Secret[str], "hunter2"),
        (datetime, datetime(2026, 10, 25, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Berlin"))),
        (Sequence[int], (1, 2)),
        (set[date], {date(2026, 1, day) for day in range(1, 20)}),
        (HTTPStatus, 200),
        (Any, mark_safe("text")),
    ],
)
def test_what_arrives_as_annotated_is_quiet(annotation, value, recwarn):
    signature(annotation, job).bind({"x": value})
    assert not recwarn.list


@once
@pytest.mark.parametrize(
    ("annotation", "value", "problem"),
    [
        (Any, {1: "a", "1": "b"}, "two keys"),
        (Any, [{"a": {True: 1, "true": 2}}], "two keys"),
        (Any, {date(2026, 1, 1): 1, "2026-01-01": 2}, "two keys"),
        (Animal, Animal(name="a", notes={1: "a", "1": "b"}), "two keys"),
        (dict[int, str], {1: "a", "1": "b"}, "two keys"),
        (list[dict[int, str]], [{"1": "a", "01": "b"}], "two keys"),
        (set[Any], {Decimal(1), "1"}, "two members"),
        (Animal, Dog(name="a", breed="b"), "Dog would arrive as Animal, without 'breed'"),
        (Any, b"\xff", "cannot be stored"),
        (StrictBytes, b"a", "would not fit once it is stored"),
    ],
)
def test_what_would_lose_data_is_refused(annotation, value, problem):
    with pytest.raises(InvalidParameters, match=f"^x: .*{problem}"):
        signature(annotation, job).bind({"x": value})


@pytest.mark.django_db
def test_nothing_is_queued_but_a_job_that_is_stored_still_runs():
    @job
    def pay(amount):
        return repr(amount)

    with pytest.raises(InvalidParameters, match=r"amount: .*Annotate it as Decimal"):
        pay.enqueue(amount=Decimal("1.10"))
    assert not Job.objects.exists()
    Job.objects.filter(pk=pay.enqueue(amount=0).pk).update(payload={"amount": "1.10"})
    assert testing.drain()[0].result == "'1.10'"


@partition
def share(run, amount): ...


@once
@pytest.mark.django_db
def test_a_partition_is_refused_too():
    @batch_job
    def split(run):
        run.partitions("shares", share, [{"amount": Decimal(1)}])

    with pytest.raises(InvalidParameters, match="Annotate it as Decimal"):
        testing.run(split)


@pytest.mark.django_db
@pytest.mark.parametrize("number", [2**64 - 1, -(2**63), 2**64 + 1, -(2**63) - 1])
def test_a_large_integer_arrives_exactly(number):
    @job
    def echo(number: int):
        return str(number)

    echo.enqueue(number=number)
    assert testing.drain()[0].result == str(number)


@pytest.mark.db("mysql")
@pytest.mark.django_db
def test_mysql_would_round_long_numbers_that_have_no_annotation():
    if connection.mysql_is_mariadb:
        pytest.skip("MariaDB keeps JSON as text.")
    with pytest.raises(InvalidParameters, match="Annotate it as int"):
        signature(Any, job).bind({"x": [2**64 + 1]})
    with pytest.raises(InvalidParameters, match="Annotate it as float"):
        signature(Any, job).bind({"x": 1 / 7})


@pytest.mark.django_db
def test_floats_arrive_exactly():
    numbers = [n / 7 * 10.0**power for n in range(1, 50) for power in (-300, -5, 0, 5, 20, 300)]
    numbers += [float(f"{number:.15g}") for number in numbers]

    @job
    def echo(numbers: list[float]):
        return repr(numbers)

    echo.enqueue(numbers=numbers)
    assert testing.drain()[0].result == repr(numbers)
