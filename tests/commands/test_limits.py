"""Limits in the commands."""

import io
import json

import pytest
from django.core.management import CommandError, call_command

from batchmeta.queue import admission

pytestmark = pytest.mark.django_db


def batch(line):
    call_command("batch", *line.split(), stdout=(output := io.StringIO()))
    return output.getvalue()


def test_enqueue_takes_limits_and_jobs_and_status_show_them():
    for _ in range(2):
        batch("enqueue record number=1 --rate 1/15m --rate-key crm --concurrency 3 --fair-key acme")
    admission.promote_due()
    shown, _ = json.loads(batch("jobs --json"))
    names = ("rate_key", "rate_limit", "rate_period", "concurrency", "fair_key", "gate")
    assert [shown[name] for name in names] == ["crm", 1, 900, 3, "acme", "THROTTLED"]
    assert "rate crm 1 1 1 900.0" in " ".join(batch("status").split())
    assert json.loads(batch("status --json"))["queues"][0]["throttled"] == 1


@pytest.mark.parametrize("options", ["--rate fast", "--rate 0/1s", "--rate 5/", "--rate-key crm"])
def test_a_bad_rate_is_refused(options):
    with pytest.raises(CommandError, match="--rate"):
        batch(f"enqueue record number=1 {options}")
