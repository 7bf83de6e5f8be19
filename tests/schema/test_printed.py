"""`batch schema`, as a DBA uses it."""

import io
import re

import pytest
from django.core.management import call_command

from batchmeta import testing
from batchmeta.databases.offline import PLATFORMS
from batchmeta.models import StepExecution
from tests.testapp.jobs import one_step


def printed(*arguments):
    call_command("batch", "schema", *arguments, stdout=(output := io.StringIO()))
    return output.getvalue()


def shape(scratch):
    """Every column, index and constraint, as the server reports them."""
    tables = scratch.relations() & set(scratch.connection.introspection.table_names())
    described = {t: (scratch.columns(t), scratch.constraints(t)) for t in tables if "_seq" not in t}
    return scratch.relations(), described


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_the_sql_makes_what_migrate_makes_and_migrate_adopts_it(scratch):
    scratch.migrate()
    migrated = shape(scratch)
    scratch.migrate(zero=True)
    script = printed()
    assert scratch.relations() == set()

    scratch.sql(script)
    assert shape(scratch) == migrated
    scratch.migrate()
    assert shape(scratch) == migrated

    one_step.enqueue(name="a")
    assert [job.status for job in testing.drain()] == ["COMPLETED"]
    assert StepExecution.objects.get().step_name == "only"

    scratch.sql(printed("--drop"))
    assert scratch.relations() == set()
    scratch.migrate(zero=True)
    assert scratch.sql("SELECT * FROM django_migrations") == []


def test_the_tables_of_a_dba_outlive_migrating_back(scratch):
    scratch.sql(printed())
    theirs = scratch.relations()
    scratch.migrate()
    scratch.migrate(zero=True)
    assert "batch_jobs" in scratch.relations() == theirs


EVERY_PLATFORM = f"""
import sys
sys.modules.update(psycopg=None, MySQLdb=None)
import django; django.setup()
from django.core.management import call_command
for platform in {PLATFORMS}:
    call_command("batch", "schema", platform=platform)
    call_command("batch", "schema", platform=platform, drop=True)
"""


@pytest.mark.once
@pytest.mark.slow
def test_any_platform_is_printed_with_the_prefix_and_needs_no_driver(processes, tmp_path):
    untouched = tmp_path / "untouched.sqlite3"
    environment = {"DATABASE_URL": f"sqlite:///{untouched}"}
    process = processes.python("-c", EVERY_PLATFORM, env=environment, TABLE_PREFIX="ops_")
    assert process.finish() == 0

    created, dropped = (
        sorted(re.findall(rf"^{verb} (?:TABLE|SEQUENCE) \W(\w+)", process.output, re.MULTILINE))
        for verb in ("CREATE", "DROP")
    )
    assert created == dropped
    assert created.count("ops_jobs") == created.count("ops_job_instance_seq") == len(PLATFORMS)
    assert "batch_" not in process.output
    assert not untouched.exists()
