"""The buttons and the operations agree, in every combination of statuses."""

from contextlib import contextmanager
from itertools import product

import pytest
from django.db import transaction

from batchmeta import operations
from batchmeta.definitions.statuses import BatchStatus, JobStatus
from batchmeta.exceptions import BatchError, IllegalTransition
from batchmeta.models import Job, JobExecution, clock
from batchmeta.operations import rules
from batchmeta.repository import get_repository
from tests.admin.jobs import define_load, ended

pytestmark = [pytest.mark.django_db, pytest.mark.once]


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def statuses():
    return [[*model.objects.values_list("pk", "status")] for model in (Job, JobExecution)]


def effective(table, key):
    """Return the operations that are accepted and change a status."""
    before, names = statuses(), []
    for name in table:
        with undone():
            try:
                getattr(operations, name)(key)
            except BatchError:
                continue
            if statuses() != before:
                names.append(name)
    return tuple(names)


def execution_buttons(job):
    state = rules.ExecutionState(get_repository().execution(job.execution_id))
    return rules.available(rules.EXECUTION, state).names


def set_attempt(job, status, lease=60):
    row = Job.objects.filter(pk=job.pk)
    if status:
        row.update(status=status, lease_expires_at=clock.from_now(lease))
    else:
        row.delete()


# An execution's own attempt: none for another program's, and else one that ends together with it.
ATTEMPTS = {
    "STARTING": [None],
    "STARTED": [None, "RUNNING", "WAITING", "QUEUED"],
    "STOPPING": [None, "CANCEL_REQUESTED"],
    "COMPLETED": [None, "COMPLETED"],
    "STOPPED": [None, "CANCELLED", "INTERRUPTED"],
    "FAILED": [None, "FAILED", "INTERRUPTED"],
    "ABANDONED": [None, "FAILED", "CANCELLED"],
    "UNKNOWN": [None, "FAILED"],
}


@pytest.fixture
def failed():
    return ended(define_load(), fail_at=15)


@pytest.mark.parametrize("status", BatchStatus.values)
def test_an_execution_has_a_button_for_exactly_what_takes_effect(failed, status):
    JobExecution.objects.update(status=status)
    for attempt, lease in product(ATTEMPTS[status], [60, -60]):
        with undone():
            set_attempt(failed, attempt, lease)
            worked = effective(rules.EXECUTION, failed.execution_id)
            assert execution_buttons(failed) == worked, (attempt, lease)


@pytest.mark.parametrize("status", ["RETRY_PENDING", "RUNNING", "FAILED", "CANCELLED"])
def test_so_has_an_execution_whose_restart_has_not_launched(failed, status):
    set_attempt(operations.restart(failed.execution_id), status)
    assert execution_buttons(failed) == effective(rules.EXECUTION, failed.execution_id) != ()


@pytest.mark.parametrize("status", JobStatus.values)
def test_a_job_has_a_button_for_exactly_what_takes_effect(failed, status):
    executions = [each for each, attempts in ATTEMPTS.items() if status in attempts]
    job = failed if executions else operations.restart(failed.execution_id)
    for execution in executions or ["FAILED"]:
        JobExecution.objects.update(status=execution)
        set_attempt(job, status)
        offered = rules.available(rules.JOB, job.current()).names
        assert offered == effective(rules.JOB, job.job_id), execution


@pytest.mark.parametrize("name", [*rules.EXECUTION, *rules.JOB])
def test_each_operation_obeys_its_row_of_the_table(failed, monkeypatch, name):
    def refuse(state):
        raise IllegalTransition("Not today.")

    table = rules.JOB if name in rules.JOB else rules.EXECUTION
    monkeypatch.setitem(table, name, rules.Rule(refuse))
    with pytest.raises(IllegalTransition, match="Not today"):
        getattr(operations, name)(failed.job_id if table is rules.JOB else failed.execution_id)
