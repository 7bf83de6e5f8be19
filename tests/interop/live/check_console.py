"""READ_ONLY, on a database that only Spring Batch has written, as a role that can only SELECT."""

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import ProgrammingError

from tests.interop.console import Console
from tests.schema.scratch import Scratch


@pytest.fixture
def theirs(jvm, django_db_setup, django_db_blocker, tmp_path):
    with django_db_blocker.unblock(), Scratch("java", tmp_path) as database:
        database.sql(jvm.script())
        database.sql("CREATE ROLE viewer LOGIN")
        database.sql("GRANT SELECT ON ALL TABLES IN SCHEMA public TO viewer")
        jvm.connect(database.url)
        owner = database.connection.settings_dict["USER"]
        log_in(database, "viewer")
        yield database
        jvm.disconnect()
        log_in(database, owner)
        database.sql("DROP OWNED BY viewer; DROP ROLE viewer")
        call_command("flush", interactive=False, verbosity=0)


def log_in(database, role):
    database.connection.close()
    database.connection.settings_dict["USER"] = role


def test_the_admin_and_the_api_show_javas_history(jvm, theirs, settings):
    settings.BATCHMETA = {**settings.BATCHMETA, "DATABASE": theirs.alias, "READ_ONLY": True}
    with pytest.raises(ProgrammingError, match="permission denied"):
        theirs.sql("DELETE FROM batch_job_instance")
    one = [["batch", "String", "one"]]
    failed = jvm.note(job="note", parameters=one, samples=["BigDecimal"], fail=True)
    illegible = jvm.note(job="deep", samples=["deep"])
    skipping = jvm.count(job="count", items=5, chunk_size=2, skip_limit=1, bad={"write": [4]})
    running = jvm.begin(job="running")

    call_command("check")
    call_command("migrate", verbosity=0)
    console = Console(User.objects.create_superuser("viewer"))
    ids = [execution["id"] for execution in (running, skipping, illegible, failed)]
    assert console.lists("note")["executions"] == ids

    page, answer = console.execution(failed["id"])
    assert "Steps$Bad" in page
    assert answer["context"]["BigDecimal"] == "-1.50"
    page, answer = console.execution(illegible["id"])
    assert "rO0AB" in page
    assert answer["context"].startswith("rO0AB")
    assert console.execution(skipping["id"])[1]["counters"]["write_skip_count"] == 1
    assert console.execution(running["id"])[1]["status"] == "STARTING"
