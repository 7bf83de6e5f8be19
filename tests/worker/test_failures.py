"""A failure is reported as what it is."""

import pytest

from batchmeta.models import JobExecution, SkippedItem, StepExecution
from tests.support.queue import statuses
from tests.testapp.models import Row
from tests.worker import jobs

pytestmark = pytest.mark.usefixtures("site")


@pytest.mark.portable
@pytest.mark.parametrize(("business", "calls"), [(["default"], 2), (["default", "down"], 0)])
def test_another_database_being_down_is_the_jobs_own_error(processes, tmp_path, business, calls):
    plain, batch = jobs.needs_other.enqueue(), jobs.survives_other.enqueue()
    environment = {"EMPTY_DIRECTORY": str(tmp_path)}
    assert processes.worker("--burst", env=environment, BUSINESS_DATABASES=business).finish() == 0

    assert statuses(plain) == ["FAILED", "RETRY_PENDING"]
    assert (plain.current().not_before - plain.queued_at).total_seconds() > 200
    assert statuses(batch) == ["COMPLETED"]
    assert JobExecution.objects.get().exit_code == f"OperationalError after {calls} calls"
    assert StepExecution.objects.get().status == "FAILED"
    assert not SkippedItem.objects.exists()


@pytest.mark.parametrize(
    ("definition", "status"),
    [
        (jobs.fails_after_commit, "COMPLETED"),
        pytest.param(jobs.step_fails_after_commit, "FAILED", marks=pytest.mark.once),
    ],
)
def test_a_callback_that_raises_is_logged_and_holds_up_no_other(processes, definition, status):
    job = definition.enqueue()
    worker = processes.worker("--burst")
    assert worker.finish() == 0

    assert statuses(job) == [status]
    tags = Row.objects.order_by("pk").values_list("tag", flat=True)
    assert list(tags) == ["work", "later callback", "finished"]
    assert "on_commit() callback failed" in worker.output
    assert "ZeroDivisionError" in worker.output
