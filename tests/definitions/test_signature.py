import json
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from enum import Enum
from typing import Annotated, Any, Literal
from uuid import UUID

import pytest
from pydantic import BaseModel, Field, SecretStr

from batchmeta import File, Secret, batch_job, job
from batchmeta.exceptions import InvalidParameters, ParametersTooLarge
from tests.testapp.models import Row

pytestmark = pytest.mark.once

Level = Enum("Level", {"LOW": 1, "HIGH": 2})
ID = UUID(int=7)


def signature(annotation, decorator=batch_job):
    def function(run, x): ...
    def plain(x): ...

    chosen = function if decorator is batch_job else plain
    chosen.__annotations__["x"] = annotation
    return decorator(chosen).signature


@pytest.mark.parametrize(
    ("annotation", "text", "value"),
    [
        (str, "007", "007"),
        (int, "7", 7),
        (float, "0.5", 0.5),
        (bool, "false", False),
        (Decimal, "1.50", Decimal("1.50")),
        (date, "2026-01-31", date(2026, 1, 31)),
        (time, "10:15:00.000001", time(10, 15, 0, 1)),
        (datetime, "2026-01-31T10:15Z", datetime(2026, 1, 31, 10, 15, tzinfo=UTC)),
        (UUID, str(ID), ID),
        (Level, "2", Level.HIGH),
        (Literal[1, "all"], "1", 1),
        (int | None, "", None),
        (File, "storage://default/a.csv", File("a.csv", "default")),
    ],
)
def test_a_scalar_is_the_same_typed_given_and_stored(annotation, text, value):
    schema = signature(annotation)
    typed, given = schema.bind(schema.parse({"x": text})), schema.bind({"x": value})
    stored = schema.load(json.loads(json.dumps(given.payload)))
    for values in (typed.values, given.values, stored):
        assert (type(values["x"]), str(values["x"])) == (type(value), str(value))


def test_only_a_plain_job_takes_lists_and_dicts():
    annotation = dict[str, list[date]]
    schema = signature(annotation, job)
    arguments = schema.bind(schema.parse({"x": '{"a": ["2026-01-31"]}'}))
    assert arguments.values == schema.load(arguments.payload) == {"x": {"a": [date(2026, 1, 31)]}}
    with pytest.raises(TypeError, match=r"'x' .* must be annotated as a scalar"):
        signature(annotation)


def test_errors_name_each_field():
    @batch_job
    def load(run, day: date, size: Annotated[int, Field(gt=0)] = 1): ...

    with pytest.raises(InvalidParameters) as caught:
        load.request({"size": 0, "dya": 1})
    assert caught.value.errors == {
        "day": "Field required",
        "size": "Input should be greater than 0",
        "dya": "There is no such name",
    }


def test_defaults_are_fixed_with_the_rest():
    @batch_job
    def load(run, size: int = 5, day: "date | None" = None): ...

    assert load.request({}).arguments.payload == {"size": 5, "day": None}
    assert load.signature.json_schema()["properties"]["size"]["default"] == 5


def test_digits_are_not_taken_for_a_unix_time():
    with pytest.raises(InvalidParameters, match="2026-01-31"):
        signature(datetime).parse({"x": "20260131"})


@pytest.mark.parametrize("value", ["a\x00", "\ud800", float("nan"), object(), iter([1])])
def test_what_cannot_be_stored_is_refused(value):
    with pytest.raises(InvalidParameters, match=r"^x: "):
        signature(Any, job).bind({"x": [value]})


def test_limits_on_size_and_depth():
    circle = []
    circle.append(circle)
    for value in ("x" * 1_000_001, circle, 2**5000):
        with pytest.raises(ParametersTooLarge):
            signature(Any, job).bind({"x": value})


def test_signatures_that_are_no_schema():
    with pytest.raises(TypeError, match="object's key"):
        signature(Row, job)
    with pytest.raises(TypeError, match=r"not \*\*rest"):
        job(lambda **rest: None)
    with pytest.raises(TypeError, match="first argument"):
        batch_job(lambda: None)


class Token(Secret[str]): ...


@pytest.mark.parametrize("annotation", [Secret[str], Secret[str] | None, SecretStr, Token])
def test_a_secret_is_kept_apart_from_the_payload(annotation):
    schema = signature(annotation, job)
    arguments = schema.bind({"x": "hunter2"})
    assert (arguments.payload, arguments.secrets) == ({"x": "**********"}, {"x": "hunter2"})
    assert schema.load(arguments.secrets)["x"].get_secret_value() == "hunter2"
    assert schema.json_schema()["properties"]["x"]["writeOnly"]


class Login(BaseModel):
    password: Secret[str]


@dataclass
class Account:
    password: Secret[str]


@pytest.mark.parametrize("annotation", [Any, Login, Account])
def test_a_secret_inside_another_parameter_is_refused(annotation):
    with pytest.raises(InvalidParameters, match="a parameter of its own"):
        signature(annotation, job).bind({"x": {"password": Secret("hunter2")}})


def test_a_rejected_secret_is_not_quoted():
    with pytest.raises(InvalidParameters) as caught:
        signature(Secret[int]).bind({"x": "hunter2"})
    assert "hunter2" not in repr(caught.value)
