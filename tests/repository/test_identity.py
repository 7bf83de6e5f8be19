import decimal
import hashlib
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from uuid import UUID

import pytest

from batchmeta import File, Secret, batch_job
from batchmeta.exceptions import ParametersTooLarge
from batchmeta.repository.identity import identify
from batchmeta.spring.parameters import job_key

pytestmark = pytest.mark.once

Colour = Enum("Colour", {"RED": "red", "ONE": 1})
ID = "0f8fad5b-d9cb-469f-a165-70867728950e"
MOMENT = datetime(2024, 1, 31, 10, 15, tzinfo=UTC)


def md5(text):
    return hashlib.md5(text.encode()).hexdigest()


@pytest.mark.parametrize(
    ("values", "six", "five"),
    [
        ({"file": "a.csv"}, "b207739e603ee2d352b34f160464905f", "8601cf52c2b96f82053ec89d9f79f5d7"),
        ({"run.id": 1}, "c10c24e08259063ee40f28b6aa617f12", "947cce338b790a4bb6cf8425e98bcf94"),
        ({"rate": 1e7}, "86e32c3aba9d458be6d0d22a8f5ccd17", "fa32d739e8f0431f0aa5cd852456799b"),
        ({"dry": True}, "d52c4bbadea8b44872babf195dfdfa43", "77cdfc947adeb6f4bf8feaab67585561"),
        (
            {"day": date(2024, 1, 31)},
            "de491e2d005bf6ffffdf51f617aecbf5",
            "9320be150ced3b97df7dbc3ef61b0ebd",
        ),
        ({}, "d41d8cd98f00b204e9800998ecf8427e", "d41d8cd98f00b204e9800998ecf8427e"),
    ],
)
def test_keys_are_spring_batchs(settings, values, six, five):
    assert job_key(values) == six
    settings.BATCHMETA = {"SPRING_BATCH_VERSION": 5}
    assert job_key(values) == five


@pytest.mark.parametrize(
    ("value", "java", "stored", "printed"),
    [
        ("Zoë, 'x'", "lang.String", "Zoë, 'x'", None),
        (File("a.csv", "default"), "lang.String", "storage://default/a.csv", None),
        (Colour.RED, "lang.String", "red", None),
        (Colour.ONE, "lang.Long", "1", None),
        (-(2**63), "lang.Long", "-9223372036854775808", None),
        (2**63, "math.BigInteger", "9223372036854775808", None),
        (False, "lang.Boolean", "false", None),
        (0.0, "lang.Double", "0.0", None),
        (0.001, "lang.Double", "0.001", None),
        (0.0001, "lang.Double", "1.0E-4", None),
        (9999999.0, "lang.Double", "9999999.0", None),
        (-12345678.9, "lang.Double", "-1.23456789E7", None),
        (Decimal("1.50"), "math.BigDecimal", "1.50", None),
        (Decimal("1E+3"), "math.BigDecimal", "1E+3", None),
        (UUID(ID.upper()), "util.UUID", ID, None),
        (date(2024, 1, 31), "time.LocalDate", "2024-01-31", None),
        (time(10, 15), "time.LocalTime", "10:15:00", "10:15"),
        (time(10, 15, 30), "time.LocalTime", "10:15:30", None),
        (time(10, 15, 0, 120000), "time.LocalTime", "10:15:00.12", "10:15:00.120"),
        (time(10, 15, 0, 10), "time.LocalTime", "10:15:00.00001", "10:15:00.000010"),
        (time(10, 15, tzinfo=UTC), "lang.String", "10:15:00+00:00", None),
        (
            MOMENT.replace(tzinfo=None),
            "time.LocalDateTime",
            "2024-01-31T10:15:00",
            "2024-01-31T10:15",
        ),
        (MOMENT, "util.Date", "2024-01-31T10:15:00Z", "Wed Jan 31 11:15:00 CET 2024"),
        (MOMENT.replace(microsecond=1), "lang.String", "2024-01-31T10:15:00.000001+00:00", None),
    ],
)
def test_each_type_is_stored_and_hashed_as_java_would(settings, value, java, stored, printed):
    @batch_job
    def job(run, x: str): ...

    settings.BATCHMETA = {"HISTORY_TIME_ZONE": "Europe/Berlin"}
    with decimal.localcontext(prec=3):
        identity = identify(job, {"x": value})
    assert [(p.type, p.value) for p in identity.parameters] == [(f"java.{java}", stored)]
    rest = f"value={printed or stored}, type=class java.{java}, identifying=true"
    assert identity.key == md5(f"JobParameter{{name='x', {rest}}}")

    settings.BATCHMETA = {"HISTORY_TIME_ZONE": "Europe/Berlin", "SPRING_BATCH_VERSION": 5}
    assert identify(job, {"x": value}).key == md5(f"x={{{rest}}};")


def test_names_are_sorted_by_utf_16():
    names = ["B", "a", "\U00020000", "\ufb01"]
    rest = "value=, type=class java.lang.String, identifying=true"
    expected = md5("".join(f"JobParameter{{name='{name}', {rest}}}" for name in names))
    assert job_key(dict.fromkeys(reversed(names), "")) == expected


def test_one_moment_has_one_key_in_any_zone():
    assert job_key({"at": MOMENT}) == job_key(
        {"at": MOMENT.astimezone(timezone(timedelta(hours=9)))}
    )


def test_none_secrets_and_non_identifying_values_stay_out_of_the_key():
    @batch_job(non_identifying={"size"})
    def job(run, file: str, token: Secret[str], size: int = 5, region: str | None = None): ...

    identity = identify(job, job.request({"file": "a.csv", "token": "hunter2"}).arguments.values)
    assert identity.key == job_key({"file": "a.csv"})
    assert [(p.name, p.value, p.identifying) for p in identity.parameters] == [
        ("file", "a.csv", True),
        ("size", "5", False),
        ("token", "**********", False),
    ]


def test_a_value_must_fit_its_column():
    @batch_job
    def job(run, text: str): ...

    assert identify(job, {"text": "x" * 2500})
    with pytest.raises(ParametersTooLarge, match=r"text: .* 2,500 characters"):
        identify(job, {"text": "x" * 2501})
