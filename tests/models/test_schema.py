from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.core import checks
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.db.models import F, Max
from django.db.models.functions import ExtractHour, TruncDate
from django.utils import timezone

from batchmeta import Cron, conf, job, testing
from batchmeta.databases import dialect
from batchmeta.models import JobExecution, clock
from tests.testapp.jobs import one_step

pytestmark = pytest.mark.django_db

HEAD = "create_time TS!, start_time TS, end_time TS, status V10"
TAIL = "exit_code V2500, exit_message V2500, last_updated TS"
COUNTS = "commit read filter write read_skip write_skip process_skip rollback"
CONTEXT = "short_context V2500!, serialized_context TEXT"
SPRING = {
    "job_instance": "job_instance_id I!, version I, job_name V100!, job_key V32!",
    "job_execution": f"job_execution_id I!, version I, job_instance_id I!, {HEAD}, {TAIL}",
    "job_execution_params": "job_execution_id I!, parameter_name V100!, parameter_type V100!, "
    "parameter_value V2500, identifying C1!",
    "step_execution": "step_execution_id I!, version I!, step_name V100!, job_execution_id I!, "
    f"{HEAD}, {', '.join(f'{name}_count I' for name in COUNTS.split())}, {TAIL}",
    "step_execution_context": f"step_execution_id I!, {CONTEXT}",
    "job_execution_context": f"job_execution_id I!, {CONTEXT}",
}
TYPES = {"int8": "I", "varchar": "V", "bpchar": "C", "timestamp": "TS", "text": "TEXT"}


def sql(statement, *params):
    with connection.cursor() as cursor:
        cursor.execute(statement, params)
        return cursor.fetchall()


@pytest.mark.db("postgresql")
@pytest.mark.parametrize("table", SPRING)
def test_the_history_tables_are_springs(table):
    columns = sql(
        "SELECT column_name, udt_name, character_maximum_length, is_nullable, column_default "
        "FROM information_schema.columns WHERE table_name = %s ORDER BY ordinal_position",
        f"batch_{table}",
    )
    described = [
        f"{name} {TYPES[kind]}{length or ''}{'!' * (nullable == 'NO')}{default or ''}"
        for name, kind, length, nullable, default in columns
    ]
    assert ", ".join(described) == SPRING[table]


@pytest.mark.db("postgresql")
def test_ids_come_from_springs_sequences():
    execution = testing.run(one_step, name="a")
    names = ("job_instance", "job_execution", "step_execution")
    ids = [sql(f"SELECT currval('batch_{name}_seq')")[0][0] for name in names]
    assert ids == [execution.instance.id, execution.id, execution.steps[0].id]


@pytest.mark.db("postgresql")
@pytest.mark.parametrize("zone", ["CET", "EET", "MET", "WET", "EST", "GMT", "EST5EDT", "Etc/GMT+5"])
def test_a_zone_whose_name_is_also_an_abbreviation_keeps_its_summer_time(settings, zone):
    settings.BATCHMETA = {"HISTORY_TIME_ZONE": zone}
    testing.run(one_step, name="a")
    for month in (1, 7):
        instant = datetime(2026, month, 15, 12, tzinfo=UTC)
        JobExecution.objects.update(start_time=clock.storable(instant))
        [(stored,)] = sql("SELECT start_time FROM batch_job_execution")
        assert stored == timezone.make_naive(instant, ZoneInfo(zone))
        assert clock.in_utc(JobExecution.objects.get().start_time) == instant


@pytest.mark.db("postgresql", "mysql")
def test_a_zone_that_the_server_lacks_is_reported():
    [problem] = dialect().shortcomings("Atlantis")
    assert "does not know the time zone Atlantis" in problem


@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo"])
@pytest.mark.parametrize("use_tz", [True, False])
def test_timestamps_hold_the_history_zone_and_act_as_ordinary_datetimes(settings, zone, use_tz):
    settings.BATCHMETA = {"HISTORY_TIME_ZONE": zone}
    settings.USE_TZ, settings.TIME_ZONE = use_tz, "America/New_York"
    testing.run(one_step, name="a")
    instant = datetime(2026, 1, 31, 23, 30, 0, 123456, UTC)
    moment = instant if use_tz else timezone.make_naive(instant)
    executions = JobExecution.objects
    executions.update(start_time=moment)
    executions.update(end_time=F("start_time") + timedelta(hours=6))

    [(stored,)] = sql("SELECT start_time FROM batch_job_execution")
    assert stored == timezone.make_naive(instant, ZoneInfo(zone))
    assert executions.get().start_time == executions.aggregate(at=Max("start_time"))["at"] == moment
    derived = executions.values_list(
        TruncDate("start_time"), TruncDate("end_time"), ExtractHour("start_time")
    )
    assert derived.get() == (date(2026, 1, 31), date(2026, 2, 1), 18)
    assert executions.filter(
        start_time=moment, start_time__gte=moment, end_time__gt=moment
    ).exists()
    assert not executions.filter(start_time__lt=moment).exists()


SITE = """
import django; django.setup()
from django.core.management import call_command
from django.db import connections
from batchmeta import conf, operations
from project.atlas.jobs import import_atlas
from project.atlas.samples import write_samples
from pathlib import Path
from datetime import timedelta
import os
for alias in connections:
    call_command("migrate", database=alias, verbosity=0)
call_command("makemigrations", "batchmeta", "atlas", check=True, dry_run=True)
directory = Path(os.environ["VAR_DIR"])
write_samples(directory, 20)
job = import_atlas.using(concurrency_key="k").enqueue(directory=str(directory))
call_command("batch", "worker", "--burst")
assert job.current().execution.steps.get(step_name="navaids").skips.count() == 4
call_command("batch", "status", skip_checks=False)
assert operations.prune(timedelta()).instances == 1
for alias in connections:
    tables = connections[alias].introspection.table_names()
    print(alias, sum(table.startswith(conf.table("")) for table in tables))
call_command("migrate", "batchmeta", "zero", database=conf.get().DATABASE, verbosity=0)
"""


@pytest.mark.once
@pytest.mark.slow
def test_a_site_with_a_long_prefix_and_a_database_of_its_own(processes, tmp_path):
    (tmp_path / "two.py").write_text(
        "from project.settings import *\n"
        "DATABASES['meta'] = {**DATABASES['default'], 'NAME': VAR_DIR / 'meta.sqlite3'}\n"
        "BATCHMETA = {'DATABASE': 'meta', 'TABLE_PREFIX': '_The_Back_Office_Of_The_Company_'}\n"
        "USE_TZ, TIME_ZONE = False, 'Asia/Tokyo'"
    )
    environment = {
        "DJANGO_SETTINGS_MODULE": "two",
        "PYTHONPATH": str(tmp_path),
        "VAR_DIR": str(tmp_path),
        "DATABASE_URL": f"sqlite:///{tmp_path}/default.sqlite3",
    }
    process = processes.python("-c", SITE, env=environment)
    assert process.finish() == 0
    assert "default 0\nmeta 26\n" in process.output
    assert "batchmeta.W001" in process.output


@pytest.mark.once
def test_importing_the_package_loads_no_model(processes):
    check = "import batchmeta, sys; assert 'batchmeta.models' not in sys.modules"
    assert processes.python("-c", check, env={"DJANGO_SETTINGS_MODULE": ""}).finish() == 0


def reported():
    return {m.id for m in checks.run_checks(tags=["batchmeta"], include_deployment_checks=True)}


@pytest.mark.parametrize(
    ("setting", "database", "id"),
    [
        ({"REPOSITORY": "no.Such"}, {}, "E003"),
        ({"DATABASE": "other"}, {}, "E004"),
        ({}, {"AUTOCOMMIT": False}, "E006"),
        ({}, {"OPTIONS": {"isolation_level": "serializable"}}, "W002"),
        ({"LEASE_SECONDS": 1}, {}, "W003"),
        pytest.param({}, {"OPTIONS": {}}, "W004", marks=pytest.mark.db("sqlite")),
    ],
)
def test_checks_of_settings(settings, monkeypatch, setting, database, id):
    assert reported() == set()
    settings.BATCHMETA = setting
    for key, value in database.items():
        monkeypatch.setitem(connection.settings_dict, key, value)
    assert f"batchmeta.{id}" in reported()


def test_checks_of_definitions():
    @job(name="record", schedule=Cron("0 0 * * *", params={"number": "many"}))
    def twin(number: int): ...

    assert reported() == {"batchmeta.E001", "batchmeta.E002"}


def test_a_misspelt_setting_is_named(settings):
    settings.BATCHMETA = {"LEASE_SECOND": 5}
    with pytest.raises(ImproperlyConfigured, match="LEASE_SECOND"):
        conf.get()
