import ast
from pathlib import Path

import pytest

import batchmeta
from batchmeta.definitions.statuses import LIVE, JobStatus
from batchmeta.exceptions import IllegalTransition
from batchmeta.queue import transitions
from tests.testapp.jobs import record

pytestmark = pytest.mark.once


def test_only_a_live_attempt_changes_and_each_can_be_cancelled():
    assert set(transitions.TRANSITIONS) == set(LIVE)
    assert all(JobStatus.CANCELLED in following for following in transitions.TRANSITIONS.values())


@pytest.mark.django_db
def test_a_change_that_the_table_lacks_is_refused_and_writes_nothing():
    job = record.enqueue(number=1)
    with pytest.raises(IllegalTransition, match="QUEUED cannot become COMPLETED"):
        transitions.move(job, JobStatus.COMPLETED, result=1)
    assert (job.status, job.current().status, job.current().result) == ("QUEUED", "QUEUED", None)

    transitions.move(job, JobStatus.CANCELLED)
    assert job.status == job.current().status == "CANCELLED"
    with pytest.raises(IllegalTransition):
        transitions.change(["RUNNING", "CANCELLED"], JobStatus.COMPLETED)


def modules_that_write(column):
    package = Path(batchmeta.__file__).parent
    for name in ("queue", "lifecycle", "worker", "operations"):
        for path in (package / name).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                match node:
                    case ast.Attribute(attr=attr, ctx=ast.Store()) if attr == column:
                        yield path.stem
                    case ast.Call(func=ast.Attribute(attr="update" | "create"), keywords=given):
                        yield from (path.stem for keyword in given if keyword.arg == column)


def test_no_module_writes_a_status_or_a_gate_by_itself():
    assert set(modules_that_write("status")) == set()
    assert set(modules_that_write("gate")) == {"admission"}
