import json

import pytest
from django.core.management import CommandError

from tests.support.children import waiting_parent
from tests.support.commands import batch

pytestmark = pytest.mark.django_db


def test_children_are_counted_and_listed():
    parent = waiting_parent()
    detail = batch("history", "--execution", parent.execution_id)
    assert "Child jobs of send: 2 QUEUED, 2 COMPLETED, 1 FAILED." in detail
    failed = json.loads(batch("jobs", "--parent", parent.job_id, "--status", "failed", "--json"))
    assert [(job["payload"], job["attempt_number"]) for job in failed] == [({"n": 1}, 2)]
    with pytest.raises(CommandError, match="There is no job x"):
        batch("jobs", "--parent", "x")
