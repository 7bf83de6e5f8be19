"""Upgrades what `storing.py` left, prints what it finds there, and takes every job to its end."""

import json
import os
from datetime import UTC, datetime
from io import StringIO
from pathlib import Path

from django.core.management import call_command
from django.db.models import F

from batchmeta import operations
from batchmeta.exceptions import JobAlreadyComplete
from batchmeta.models import Job, LogLine, RateWindow, Schedule
from batchmeta.repository import get_repository
from tests.release.shop.common import CORRECTED, YEAR, latest, let_time_pass, upload, work
from tests.release.shop.jobs import KEPT, copy, load, sell, stock


def sql():
    call_command("migrate", verbosity=0)
    call_command("makemigrations", "batchmeta", check=True, verbosity=0)
    has_uploads, is_0_2 = Path("media").exists(), Schedule.objects.filter(name="live").exists()
    if os.environ.get("MOVE_FILES"):
        call_command("batch", "move-files", stdout=StringIO())
        assert not list(Path("media").glob("batchmeta-*/*"))
    found = _history() | {
        "jobs": sorted(set(Job.objects.values_list("status", flat=True))),
        "result": sell.using(idempotency_key="sold").enqueue(tag="done", number=1).result,
    }
    _require_complete(load, "completed", "in.csv")

    # So that it does not matter how long ago the release was.
    let_time_pass()
    leap_day = datetime(2024, 2, 29, tzinfo=UTC)
    Schedule.objects.filter(paused_at=None).update(next_tick=leap_day)
    operations.restart(2)
    operations.resume("slow")
    copy.run()
    if has_uploads:
        _require_complete(load, "sent", upload("sales (1).csv"))
        load.enqueue(tag="uploaded", file=upload("sales (1).csv"))
        operations.retry(latest("stopped").job_id)
    if is_0_2:
        found |= _since_0_2()
    work()
    if is_0_2:
        _require_complete(load, "corrected", upload("again.csv", CORRECTED))
    print(json.dumps(found))


def _since_0_2():
    preview = latest("previewed")
    found = {
        "gates": sorted(set(Job.objects.live().values_list("gate", flat=True))),
        "labelled": [job.payload["tag"] for job in Job.objects.labelled(tenant="acme")],
        "logged": LogLine.objects.filter(message="Handing out child.").exists(),
        "previewed": preview.result["load"]["created"],
    }
    for window in RateWindow.objects.all():
        window.started = [[until - YEAR.total_seconds(), n] for until, n in window.started]
        window.due_at = F("due_at") - YEAR
        window.save()
    operations.confirm(preview.job_id)
    operations.retry(latest("exported").job_id)
    return found


def mongodb():
    print(json.dumps(_history()))
    _require_complete(stock, "completed", "in.csv")
    _require_complete(stock, "sent", upload("sales (1).csv"))
    operations.recover(5)
    stock.run(tag="running", file="in.csv")
    stock.run(tag="failed", file="in.csv")
    stock.run(tag="uploaded", file=upload("sales (1).csv"))


def _history():
    return {
        "executions": [each.status for each in reversed(get_repository().executions())],
        "context": get_repository().execution(1).context == KEPT,
        "skips": [[skip.line, skip.item] for skip in operations.outcomes(1)[-1].skips],
    }


def _require_complete(definition, tag, file):
    try:
        definition.run(tag=tag, file=file)
    except JobAlreadyComplete:
        return
    raise AssertionError(f"{tag} ran again.")
