"""Upgrades what `storing.py` left, takes everything to its end, and checks the results."""

import json
from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from django.core.management import call_command

from batchmeta import Table, operations, testing
from batchmeta.definitions.tenants import confined
from batchmeta.exceptions import IllegalTransition
from batchmeta.models import Job, Tick
from batchmeta.readers import as_reader
from tests.release.office import jobs
from tests.release.office.common import ARTICLES, SIX, csv, log_in, press, preview, sales
from tests.release.shop.models import Article, Sale


def everything():
    call_command("migrate", verbosity=0)
    left, client = json.loads(Path("left.json").read_text()), log_in()
    _open_every_page(client, left)
    _in_the_admin(client, left)
    _own_jobs(left)
    _schedule(left)

    tags = ("previewed", "completed", "csv", "xlsx", "parquet")
    expected = [("tick", 0), *((tag, number) for tag in tags for number in SIX)]
    if "undone" in left:
        _edited_export(client, left)
        _undoable(left)
        _waiting(left)
        expected += [("waiting", 4), ("sleeping", 3), ("debounced", 2), ("hooked", 7), ("hook", 7)]
    found = sorted(Sale.objects.values_list("tag", "number"))
    assert found == sorted(expected), found
    assert not Job.objects.live().exists()
    print("All is well.")


def _open_every_page(client, left):
    pages = [page for page in left.values() if page.startswith("/")]
    pages += [f"/api/v1/jobs/{job.job_id}/" for job in Job.objects.all()]
    for page in pages:
        assert client.get(page).status_code == 200, page


def _in_the_admin(client, left):
    press(client, left["failed"], "resume")
    exports = {left["exported"]: "csv"}
    for format in ("csv", "xlsx"):
        exports[press(client, left[f"export {format}"], "resume")] = format
    testing.drain()
    press(client, left["previewed"], "confirm")
    testing.drain()
    assert _articles("Q") == [("Q1", "queued")]
    for page, format in exports.items():
        _check_export(format, client.get(f"{page}files/1/"))
    again = preview(client, "sale", "again.csv", csv(*sales("completed")))
    assert "This file has been imported before" in again.text


def _own_jobs(left):
    for format in ("parquet", "csv"):
        operations.retry(left[f"import {format}"])
    for format in jobs.WRITERS:
        resumed = operations.retry(left[f"own {format}"])
        testing.drain()
        launch = operations.follow(resumed.job_id)
        _check_export(format, launch.files[0].response())
        assert Job.objects.by_job_id(resumed.job_id).execution.steps.get().read_count == 4


def _check_export(format, response):
    file = operations.upload(ContentFile(response.getvalue(), f"download.{format}"))
    found = [(row["sku"], row["name"]) for row in as_reader(Table(file)).read(None)]
    assert found == ARTICLES, (format, found)


def _schedule(left):
    with confined("acme"):
        [tick] = Tick.objects.filter(kind="ENQUEUED").with_outcome()
        [job] = Job.objects.all()
    assert (tick.root_job_id, tick.status) == (job.job_id, "COMPLETED")
    assert str(job.job_id) == left["tick"]


def _edited_export(client, left):
    """The export's last column still tells the cell that was edited from the one that was not."""
    data = client.get(f"{left['exported']}files/1/").getvalue()
    Article.objects.filter(sku="A1").update(name="Theirs")
    edited = data.replace("Crème 2".encode(), b"Mine")
    press(client, preview(client, "article", "edited.csv", edited).url, "confirm")
    testing.drain()
    assert _articles("A")[:2] == [("A1", "Theirs"), ("A2", "Mine")]


def _undoable(left):
    def execution_of(job_id):
        return Job.objects.by_job_id(job_id).execution_id

    with pytest.raises(IllegalTransition):
        operations.undo(execution_of(left["undone"]))
    resumed = operations.retry(left["failed list"])
    testing.drain()
    assert _articles("D") == [("D2", "new"), ("D3", "new"), ("D4", "new")]
    for job_id in (left["undoable"], resumed.job_id):
        operations.undo(execution_of(job_id))
    testing.drain()
    for prefix in "BCD":
        assert _articles(prefix) == [(f"{prefix}1", "old"), (f"{prefix}2", "old")]


def _articles(prefix):
    found = Article.objects.filter(sku__startswith=prefix).order_by("sku")
    return list(found.values_list("sku", "name"))


def _waiting(left):
    assert operations.send(left["waiting"], "second", 3).is_awaited
    testing.drain(include_delayed=True)
