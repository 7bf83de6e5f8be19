"""INITIALIZE_SCHEMA, and what is said when tables are missing."""

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from tests.support.processes import wait_until

pytestmark = [pytest.mark.db, pytest.mark.django_db(transaction=True)]

MISSING = r"^The table batch_\w+ is missing\. Run `manage\.py migrate --database scratch`\.$"
VERBS = {"run": ["run", "no_steps"], "worker": ["worker", "--burst"]}


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("mode", [None, "always", "never"])
@pytest.mark.slow
def test_who_makes_the_tables(scratch, settings, mode, verb):
    settings.BATCHMETA |= {"INITIALIZE_SCHEMA": mode} if mode else {}
    if mode == "always" or (mode is None and connection.vendor == "sqlite"):
        call_command("batch", *VERBS[verb])
        assert "batch_jobs" in scratch.relations()
        assert scratch.sql("SELECT DISTINCT app FROM django_migrations") == [("batchmeta",)]
    else:
        with pytest.raises(CommandError, match=MISSING):
            call_command("batch", *VERBS[verb])
        assert scratch.relations() == set()


@pytest.mark.parametrize("verb", [["enqueue", "record", "number=1"], ["jobs"], ["status"]])
def test_other_verbs_only_say_to_migrate(scratch, settings, verb):
    settings.BATCHMETA |= {"INITIALIZE_SCHEMA": "always"}
    with pytest.raises(CommandError, match=MISSING):
        call_command("batch", *verb)
    assert scratch.relations() == set()


# Each finds the migration pending, and none goes on until all have.
TOGETHER = """
import os, sys, time, django; django.setup()
from pathlib import Path
from django.core.management import call_command
from django.db import connection
from batchmeta.databases.schema import schema_of

Schema = type(schema_of(connection))

def together(self, lock=Schema.lock):
    Path(sys.argv[1], str(os.getpid())).touch()
    while not Path(sys.argv[1], "go").exists():
        time.sleep(0.005)
    return lock(self)

Schema.lock = together
call_command("batch", "worker", "--burst")
"""


@pytest.mark.slow
def test_workers_that_start_together_migrate_once(scratch, processes, tmp_path):
    (gate := tmp_path / "gate").mkdir()
    options = {"env": {"DATABASE_URL": scratch.url}, "INITIALIZE_SCHEMA": "always"}
    workers = [processes.python("-c", TOGETHER, gate, **options) for _ in range(3)]
    wait_until(lambda: len(list(gate.iterdir())) == len(workers))
    (gate / "go").touch()

    assert [worker.finish() for worker in workers] == [0, 0, 0]
    applied = scratch.sql("SELECT app, name FROM django_migrations")
    assert ("batchmeta", "0001_initial") in applied
    assert len(applied) == len(set(applied))
