"""Leaves imports and exports in every state and format, and what release 0.3 added."""

import io
import json
from contextlib import contextmanager
from datetime import timedelta
from functools import partialmethod
from pathlib import Path

import pyarrow
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.db import connection
from pyarrow import parquet

from batchmeta import Cron, Run, Table, operations, signals, testing
from tests.release.office import jobs
from tests.release.office.common import ARTICLES, SIX, csv, log_in, press, preview, sales, xlsx
from tests.release.shop.models import Article


def everything():
    """Note in `left.json` the address or the id of each thing, as its user would."""
    call_command("migrate", run_syncdb=True, verbosity=0)
    # The mixin has no option for it, and a dump should be small.
    Run.chunks = partialmethod(Run.chunks, chunk_size=2)
    User.objects.create_superuser("clerk")
    Article.objects.bulk_create(Article(sku=sku, name=name) for sku, name in ARTICLES)
    client = log_in()

    left = _in_the_admin(client) | _own_jobs() | _schedule()
    if is_0_3 := hasattr(operations, "undo"):
        left |= _undoable() | _waiting()
    # Nothing is drained after this.
    page = preview(client, "article", "queued.csv", csv(("sku", "name"), ("Q1", "queued"))).url
    left["queued"] = press(client, page, "confirm")
    if is_0_3:
        jobs.record.using(on_finish=jobs.hook).enqueue(tag="hooked", number=7)
    Path("left.json").write_text(json.dumps(left, indent=2, default=str) + "\n")


def _in_the_admin(client):
    def confirmed(name, data):
        return press(client, preview(client, "sale", name, data).url, "confirm")

    def exported(format):
        return client.post("/admin/shop/article/export/", {"format": format}).url

    left = {"previewed": preview(client, "sale", "previewed.csv", csv(*sales("previewed"))).url}
    left["completed"] = confirmed("completed.csv", csv(*sales("completed")))
    left["exported"] = exported("csv")
    testing.drain()
    left["failed"] = confirmed("failed.xlsx", xlsx(*sales("xlsx")))
    _fail_in_the_second_chunk()
    for format in ("csv", "xlsx"):
        left[f"export {format}"] = exported(format)
        _fail_in_the_second_chunk()
    return left


def _own_jobs():
    left = {}
    for format in jobs.WRITERS:
        left[f"own {format}"] = jobs.export_as.enqueue(format=format).job_id
        _fail_in_the_second_chunk()
    rows = pyarrow.table({"tag": ["parquet"] * 6, "number": SIX})
    parquet.write_table(rows, data := io.BytesIO())
    for format, content in {"parquet": data.getvalue(), "csv": csv(*sales("csv"))}.items():
        table = _uploaded(f"sales.{format}", content)
        left[f"import {format}"] = jobs.import_sales.enqueue(table=table).job_id
        _fail_in_the_second_chunk()
    return left


def _schedule():
    daily = Cron("0 0 * * *", zone="UTC", params={"tag": "tick"})
    options = {"expect_within": timedelta(hours=1), "labels": {"tenant": "acme"}}
    operations.schedule("daily", "record", daily, **options)
    [ticked] = testing.tick(timedelta(days=1))
    testing.drain()
    return {"tick": ticked.job_id}


def _undoable():
    """Each import changes one article, adds two and deletes one."""

    def replace(prefix):
        Article.objects.bulk_create(Article(sku=f"{prefix}{n}", name="old") for n in (1, 2))
        data = csv(("sku", "name"), *((f"{prefix}{n}", "new") for n in (2, 3, 4)))
        return jobs.replace_articles.enqueue(table=_uploaded("list.csv", data), prefix=prefix)

    undone, done = replace("B"), replace("C")
    testing.drain()
    operations.undo(undone.current().execution_id)
    testing.drain()
    failed = replace("D")
    _fail_in_the_second_chunk()
    return {"undone": undone.job_id, "undoable": done.job_id, "failed list": failed.job_id}


def _waiting():
    left = {tag: jobs.approve.enqueue(tag=tag).job_id for tag in ("waiting", "sleeping")}
    for job_id in left.values():
        operations.send(job_id, "first", 1)
    operations.send(left["sleeping"], "second", 2)
    for number in (1, 2):
        jobs.debounced.enqueue(number=number)
    testing.drain()
    return left


def _uploaded(name, data):
    return Table(operations.upload(ContentFile(data, name)))


def _fail_in_the_second_chunk():
    with _failing_after_a_chunk():
        [attempt] = testing.drain(raise_errors=False)
    assert (attempt.status, "disk is full" in attempt.error) == ("FAILED", True), attempt.error


@contextmanager
def _failing_after_a_chunk():
    """The next statement after a committed chunk raises an error."""
    errors = []

    def arm(**_):
        errors.append(OSError("The disk is full."))

    def execute(run, *arguments):
        if errors:
            raise errors.pop()
        return run(*arguments)

    signals.after_chunk.connect(arm)
    with connection.execute_wrapper(execute):
        yield
    signals.after_chunk.disconnect(arm)
