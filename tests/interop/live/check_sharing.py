"""Both engines on one set of tables, whichever of them made it."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import pytest
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from batchmeta import batch_job
from batchmeta.exceptions import JobAlreadyComplete, JobAlreadyRunning
from batchmeta.repository import get_repository
from tests.interop import cases, ports
from tests.interop.spring import SpringError
from tests.interop.test_console import SPRINGS_TABLES

# One parameter of each shared type, named after its Java class.
EVERY_TYPE = {java: (java, value) for java, value in cases.PARAMETERS}
ZONE = "Asia/Tokyo"


def values(text):
    return {name: value for name, (_, value) in EVERY_TYPE.items()} | {"String": text}


def in_java(text):
    pairs = EVERY_TYPE | {"String": ("String", text)}
    return {"job": "note", "parameters": ports.java_parameters(pairs)}


def note(body=lambda run, step: None):
    @batch_job(name="note")
    def job(
        run,
        String: str,
        Long: int,
        BigInteger: int,
        Boolean: bool,
        Double: float,
        BigDecimal: Decimal,
        UUID: UUID,
        LocalDate: date,
        LocalTime: time,
        LocalDateTime: datetime,
        Date: datetime,
    ):
        run.step("note", lambda step: body(run, step), atomic=False)

    return job


@pytest.fixture(autouse=True)
def _far_from_utc(spring, url, settings):
    spring.connect(url, serializer="jackson", zone=ZONE)
    settings.BATCHMETA = {**settings.BATCHMETA, "HISTORY_TIME_ZONE": ZONE}


def test_we_refuse_what_spring_completed_or_is_running(spring, either_schema):
    job = note()
    assert spring.note(**in_java("done"))["status"] == "COMPLETED"
    spring.begin(**in_java("busy"))
    for launch in (job.run, job.enqueue):
        with pytest.raises(JobAlreadyComplete):
            launch(**values("done"))
        with pytest.raises(JobAlreadyRunning):
            launch(**values("busy"))
    assert job.run(**values("another")).status == "COMPLETED"


def test_spring_refuses_what_we_completed_or_are_running(spring, either_schema):
    def meanwhile(run, step):
        with pytest.raises(SpringError, match="JobExecutionAlreadyRunning"):
            spring.note(**in_java("ours"))

    assert note(meanwhile).run(**values("ours")).status == "COMPLETED"
    with pytest.raises(SpringError, match="JobInstanceAlreadyComplete"):
        spring.note(**in_java("ours"))
    assert spring.note(**in_java("another"))["status"] == "COMPLETED"


def test_each_reads_the_others_execution(spring, either_schema):
    long_text = "x" * 3000

    def fill(run, step):
        run.context.update(cases.WRITTEN)
        step.context.update(long=long_text)

    ours = note(fill).run(**values("ours"))
    theirs = spring.note(**in_java("theirs"), samples=["Long", "BigDecimal", "HashMap", "long"])

    seen = spring.describe(execution=ours.id)
    assert (seen["job"], seen["status"], seen["exit_code"]) == ("note", "COMPLETED", "COMPLETED")
    assert seen["parameters"] == theirs["parameters"] | {"String": "String ours"}
    assert seen["context"].keys() >= cases.WRITTEN.keys()
    assert seen["context"]["long"] == f"Long {2**40}"
    assert seen["context"]["decimal"] == "BigDecimal 1.50"
    assert seen["context"]["date"] == "LocalDate 2024-01-31"
    assert seen["steps"][0]["context"]["long"] == f"String {long_text}"
    assert seen["steps"][0]["counts"] == ours.steps[0].counts()
    assert seen["create_time"] <= theirs["create_time"]

    read = get_repository().execution(theirs["id"])
    assert (read.status, read.steps[0].counts()) == ("COMPLETED", theirs["steps"][0]["counts"])
    assert {p.value for p in set(read.parameters) ^ set(ours.parameters)} == {"ours", "theirs"}
    expected = {name: cases.SAMPLES[name] for name in ("Long", "BigDecimal", "HashMap")}
    for context in (read.context, read.steps[0].context):
        assert context.items() >= {**expected, "long": long_text}.items()
    assert ours.create_time <= read.create_time <= timezone.now() + timedelta(milliseconds=1)


def test_springs_default_serializer_cannot_read_our_contexts(spring, url):
    ours = note().run(**values("ours"))
    spring.connect(url, zone=ZONE)
    with pytest.raises(SpringError, match="Failed to deserialize"):
        spring.describe(execution=ours.id)
    with pytest.raises(SpringError):
        spring.note(**in_java("ours"))
    assert spring.note(**in_java("another"))["status"] == "COMPLETED"


def test_migrate_changes_no_row_and_no_column(spring, springs_tables):
    def snapshot():
        with connection.cursor() as cursor:
            for table in sorted(SPRINGS_TABLES):
                yield connection.introspection.get_table_description(cursor, table)
                # xmin changes with any update, even one to the same values.
                cursor.execute(f"SELECT xmin::text, * FROM {table} ORDER BY ctid")
                rows = cursor.fetchall()
                assert rows
                yield rows

    spring.note(**in_java("theirs"), samples=["long"], fail=True)
    before = list(snapshot())
    call_command("migrate", "batchmeta", verbosity=0)
    assert list(snapshot()) == before
    assert spring.note(**in_java("theirs"))["status"] == "COMPLETED"
