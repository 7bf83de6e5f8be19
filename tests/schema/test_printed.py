"""`batch schema`, as a DBA uses it."""

import io
import re

import pytest
from django.core.management import CommandError, call_command
from django.test.utils import CaptureQueriesContext

from batchmeta import testing
from batchmeta.databases.offline import PLATFORMS
from batchmeta.models import StepExecution
from tests.release.site import FIRST, Site
from tests.schema.test_routers import TablesFromTheDba
from tests.testapp.jobs import one_step

pytestmark = pytest.mark.db


def printed(*arguments):
    call_command("batch", "schema", *arguments, stdout=(output := io.StringIO()))
    return output.getvalue()


def changes_of_migrate(scratch):
    """Migrate, and return the statements that a site without a DBA's rights could not run."""
    with CaptureQueriesContext(scratch.connection) as queries:
        scratch.migrate()
    statements = (query["sql"] or "" for query in queries)
    return [sql for sql in statements if re.match(r"(CREATE|ALTER|DROP) .*batch_", sql, re.S)]


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_the_sql_makes_what_migrate_makes_and_migrate_adopts_it(scratch):
    scratch.migrate()
    migrated = scratch.shape()
    scratch.migrate(zero=True)
    script = printed()
    assert scratch.relations() == set()

    scratch.sql(script)
    assert scratch.shape() == migrated
    assert changes_of_migrate(scratch) == []

    one_step.enqueue(name="a")
    assert [job.status for job in testing.drain()] == ["COMPLETED"]
    assert StepExecution.objects.get().step_name == "only"

    scratch.sql(printed("--drop"))
    assert scratch.relations() == set()
    scratch.migrate(zero=True)
    assert scratch.sql("SELECT * FROM django_migrations") == []


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_the_upgrade_as_sql_makes_what_migrate_makes(scratch, tmp_path):
    scratch.migrate()
    migrated = scratch.shape()
    scratch.sql(printed("--drop") + "DROP TABLE django_migrations")

    released = Site(tmp_path, scratch.url, FIRST)
    scratch.sql(released.manage("batch", "schema"))
    scratch.sql(printed("--upgrade-from=0.1"))
    assert scratch.shape() == migrated
    assert changes_of_migrate(scratch) == []


@pytest.mark.once
def test_the_upgrade_is_printed_though_a_router_keeps_migrate_away(settings):
    settings.DATABASE_ROUTERS = [TablesFromTheDba()]
    script = printed("--upgrade-from=0.1", "--platform=postgresql").splitlines()
    patient = re.findall(r"SET lock_timeout = '250ms';\n(.*?)RESET", "\n".join(script), re.DOTALL)
    assert "".join(patient).splitlines() == [
        line for line in script if "ADD COLUMN IF NOT EXISTS" in line or "SET DEFAULT" in line
    ]
    in_use = [line for line in script if re.search(r"INDEX .*batch_(jobs|schedules)_", line)]
    assert in_use
    assert all("INDEX CONCURRENTLY" in line for line in in_use)
    with pytest.raises(CommandError, match="either --drop or --upgrade-from"):
        printed("--upgrade-from=0.1", "--drop")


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


@pytest.mark.once
def test_the_upgrade_from_the_second_release_has_only_the_later_tables():
    created = re.findall(
        r'CREATE TABLE "(\w+)"', printed("--upgrade-from=0.2", "--platform=postgresql")
    )
    assert {"batch_files", "batch_file_blocks"} <= set(created)
    assert "batch_instance_aliases" not in created
