import csv
import io
import json
import os
import pty
import subprocess
import sys
from enum import IntEnum
from typing import Literal

import pytest
from django.core.management import CommandError

from batchmeta import Cron, Secret, batch_job, job, testing
from batchmeta.models import Job, JobExecution
from project.atlas.models import Country, Navaid, Region
from project.atlas.samples import write_samples
from tests.support.commands import batch
from tests.support.processes import ROOT, database_url, wait_until
from tests.support.queue import claim, expire
from tests.testapp import jobs

pytestmark = pytest.mark.django_db(transaction=True)


def test_the_real_atlas(public_data):
    output = batch("run", "import_atlas", f"directory={public_data}/ourairports")

    assert [model.objects.count() for model in (Country, Region, Navaid)] == [249, 3987, 11004]
    assert ["navaids", "COMPLETED", "11,008", "11,004", "0", "4", "12", "11,004", "0", "0"] in map(
        str.split, output.splitlines()
    )
    assert Country.objects.get(name="Namibia").code == "NA"
    assert Region.objects.get(name="Canillo Parish").local_code == "02"
    assert sum(Country.objects.values_list("navaid_count", flat=True)) == 11004


def test_run_history_and_the_export_of_skips(tmp_path):
    write_samples(tmp_path, 50)
    batch("run", "import_atlas", f"directory={tmp_path}", "chunk_size=7")
    with pytest.raises(CommandError, match="already complete"):
        batch("run", "import_atlas", f"directory={tmp_path}")

    [record] = json.loads(batch("history", "import_*", "--json"))
    assert (record["status"], record["skipped"], record["parameters"]["chunk_size"]) == (
        "COMPLETED",
        4,
        "7",
    )
    assert "summarise" in batch("history", "--execution", record["id"])
    assert "Nothing has run" in batch("history", "--status=failed")
    exported = batch("history", "--execution", record["id"], "--skips=navaids")
    assert [row["frequency_khz"] for row in csv.DictReader(io.StringIO(exported))] == ["-1"] * 4


@pytest.mark.once
@pytest.mark.parametrize(
    ("arguments", "cause", "stored"),
    [
        (["load_csv", "file=nowhere.csv"], "nowhere.csv", 1),
        (["lod_csv"], "no job named 'lod_csv'", 0),
        (["load", "directory=.", "rows=many"], "rows: Input should be a valid integer", 0),
    ],
)
def test_a_mistake_is_one_line_and_a_non_zero_exit(processes, arguments, cause, stored):
    process = processes.batch("run", *arguments)
    assert process.finish() == 1
    [line] = process.output.splitlines()
    assert cause in line
    assert Job.objects.count() == JobExecution.objects.count() == stored


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["enqueue", "record"], "number: Field required"),
        (["enqueue", "record", "number=1", "colour=red"], "colour: There is no such name"),
        (["enqueue", "record", "7"], "name=value"),
        (["enqueue", "record", "number=1", "--run-after=soon"], "run_after"),
        (["run", "record", "number=1"], "plain job"),
        (["stop", "404"], "no execution 404"),
        (["cancel", "7"], "no job 7"),
        (["pause", "two words"], "queue"),
        (["prune", "--older-than=30"], "such as"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(CommandError, match=cause):
        batch(*arguments)
    assert not Job.objects.exists()


def test_typed_text_becomes_the_parameters_types():
    class Size(IntEnum):
        SMALL = 1

    @job
    def typed(
        ids: list[int], size: Size, mode: Literal[1, 2], code: str, limit: int | None = 5
    ): ...

    batch(
        "enqueue", "typed", "ids=[1,2]", "size=1", "mode=2", "code=007=x", "limit=", "--priority=3"
    )
    stored = Job.objects.get()
    assert stored.payload == {"ids": [1, 2], "size": 1, "mode": 2, "code": "007=x", "limit": None}
    assert stored.priority == 3


def test_the_operators_verbs():
    @batch_job
    def broken(run):
        run.step("only", lambda step: 1 / 0)

    job_id = json.loads(batch("enqueue", "broken", "--json"))["job_id"]
    batch("pause", "default"), batch("worker", "--burst")
    assert "CANCELLED" in batch("cancel", job_id)
    assert "RETRY_PENDING" in batch("retry", job_id)
    batch("resume", "default"), batch("worker", "--burst")
    execution = JobExecution.objects.get().pk
    assert "attempt 3" in batch("restart", execution)
    assert "ABANDONED" in batch("abandon", execution)
    assert "Would delete 1 job(s) and 1 instance" in batch("prune", "--older-than=0s", "--dry-run")
    assert "Deleted 1" in batch("prune", "--older-than=0s")


def test_listings_show_text_as_text_and_no_secret():
    @job
    def noisy(token: Secret[str]):
        """Makes [bold]noise[/bold]."""
        raise OSError(f"\x1b[2J[red] {token.get_secret_value()}")

    noisy.enqueue(token="hunter2")
    testing.drain(raise_errors=False)

    assert "[bold]noise" in batch("definitions")
    assert "\ufffd[2J[red] *****" in batch("jobs", "noisy", "--status=failed")
    assert "hunter2" not in batch("jobs", "--json")
    assert "noisy" in {each["name"] for each in json.loads(batch("definitions", "--json"))}


def test_status_shows_what_is_wrong_and_serves_as_a_health_check(processes):
    job(name="nightly", schedule=Cron("0 3 * * *", zone="Europe/Paris"))(lambda: None)
    jobs.record.enqueue(number=1)
    expire(*claim())
    jobs.record.using(run_after=600).enqueue(number=2)
    unknown = Job.objects.create(type="from_a_later_release", queued_at="2020-01-01T00:00Z")

    report = json.loads(batch("status", "--json"))
    [queue] = report["queues"]
    assert (queue["depth"], queue["delayed"], queue["running"]) == (1, 1, 1)
    assert queue["oldest_wait"] > 86_400
    assert report["schedules"][0]["zone"] == "Europe/Paris"
    with pytest.raises(CommandError, match=r"No worker is alive.*expired"):
        batch("status", "--check")

    processes.worker()
    wait_until(Job.objects.filter(status="COMPLETED").exists)
    assert "knows from_a_later_release" in batch("status")
    unknown.delete()
    assert "Problem" not in batch("status", "--check", "--max-wait=1m")


@pytest.mark.once
def test_a_terminal_gets_a_progress_bar(tmp_path):
    ours, theirs = pty.openpty()
    command = [sys.executable, "manage.py", "batch", "run", "load", f"directory={tmp_path}"]
    environment = {**os.environ, "DATABASE_URL": database_url(), "TERM": "xterm"}
    with subprocess.Popen(command, cwd=ROOT, env=environment, stdout=theirs):
        shown = b""
        while b"is COMPLETED" not in shown:
            shown += os.read(ours, 65536)
    os.close(ours), os.close(theirs)
    assert "━".encode() in shown
    assert b"100 read" in shown
