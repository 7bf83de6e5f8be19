from datetime import UTC, datetime

import pytest
from asgiref.sync import async_to_sync

from batchmeta import operations, signals, testing
from batchmeta.definitions import registry
from batchmeta.exceptions import InvalidParameters, JobCancelled, LeaseLost
from batchmeta.models import Job, LogLine
from batchmeta.tasks import Backend, compat
from batchmeta.worker.runners import runner_for
from tests.support.queue import claim
from tests.testapp import tasks
from tests.testapp.jobs import record

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _own_receivers(monkeypatch):
    ours = [compat.signals.task_started, compat.signals.task_finished, signals.lineage_finished]
    for signal in ours:
        monkeypatch.setattr(signal, "receivers", list(signal.receivers))


def test_a_task_runs_and_its_result_can_be_fetched():
    result = tasks.add.using(priority=7, queue_name="mail").enqueue(1, b=2)
    assert (result.status, result.attempts, result.started_at) == ("READY", 0, None)
    testing.drain()

    result.refresh()
    assert (result.status, result.return_value, result.attempts) == ("SUCCESSFUL", [3], 1)
    assert result.enqueued_at <= result.started_at <= result.finished_at
    fetched = tasks.add.get_result(result.id)
    assert (fetched.args, fetched.kwargs) == ([1], {"b": 2})
    assert (fetched.task.priority, fetched.task.queue_name) == (7, "mail")


def test_async_and_deferred_tasks():
    later = tasks.add.using(run_after=datetime(2999, 1, 1, tzinfo=UTC)).enqueue(1)
    result = async_to_sync(tasks.create_row.aenqueue)(5)
    testing.drain()

    assert async_to_sync(tasks.create_row.aget_result)(result.id).return_value == 5
    assert tasks.add.get_result(later.id).status == "READY"


def test_retries_come_from_the_backends_options():
    result = tasks.third_time_lucky.enqueue()
    testing.drain()

    result.refresh()
    assert (result.return_value, result.attempts) == (result.id, 3)
    assert [error.exception_class for error in result.errors] == [ConnectionError] * 2


def test_signals_come_from_the_class_and_a_failure_is_logged_with_its_traceback(caplog):
    heard = []

    def receiver(sender, task_result, **kwargs):
        heard.append((sender, task_result.status))

    for name in ("task_enqueued", "task_started", "task_finished"):
        getattr(compat.signals, name).connect(receiver)
    tasks.divide.enqueue(1, 0)
    testing.drain(raise_errors=False)

    assert heard == [(Backend, "READY"), (Backend, "RUNNING"), (Backend, "FAILED")]
    [logged] = [r for r in caplog.records if "tasks" in r.name and r.levelname == "ERROR"]
    assert logged.exc_info[0] is ZeroDivisionError


def test_a_cancelled_task_is_failed_with_a_real_exception_class():
    result = tasks.add.enqueue(1)
    operations.cancel(result.id)
    result.refresh()
    assert (result.status, result.errors[0].exception_class) == ("FAILED", JobCancelled)


@pytest.mark.parametrize("argument", [float("nan"), "\x00", {1: 2}])
def test_what_json_lets_through_but_cannot_be_stored_is_refused(argument):
    with pytest.raises(InvalidParameters, match="args"):
        tasks.add.enqueue(argument)


def test_unknown_ids_and_a_task_that_is_gone():
    backend, result = tasks.add.get_backend(), tasks.add.enqueue(1)
    for unknown in ("nonsense", str(record.enqueue(number=1).job_id)):
        with pytest.raises(compat.exceptions.TaskResultDoesNotExist):
            backend.get_result(unknown)

    Job.objects.update(queue="removed")
    del registry.definitions["tests.testapp.tasks.add"]
    assert backend.get_result(result.id).task.module_path == "tests.testapp.tasks.add"


@pytest.mark.once
def test_a_worker_finds_tasks_by_itself_and_recovers_them(processes):
    result = tasks.dies_once.enqueue()
    assert processes.worker("--burst", processes=1).finish() == 0

    result.refresh()
    assert (result.return_value, result.errors[0].exception_class) == ("survived", LeaseLost)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("task", [tasks.add, tasks.create_row])
def test_with_no_receiver_a_task_logs_the_same_and_is_completed_in_bulk(task, caplog):
    def run_one():
        result = task.enqueue(1)
        runner = runner_for(*claim())
        with caplog.at_level("INFO", compat.signals.logger.name):
            caplog.clear()
            runner.run(defer_completion=True)
        return runner.unrecorded, [line.replace(result.id, "ID") for line in caplog.messages]

    def receiver(task_result, **kwargs):
        heard.append(task.get_result(task_result.id).status)

    heard, (in_bulk, lines) = [], run_one()
    assert (in_bulk, len(lines)) == (True, 2)
    compat.signals.task_started.connect(receiver)
    compat.signals.task_finished.connect(receiver)
    assert run_one() == (False, lines)
    assert heard == ["RUNNING", "SUCCESSFUL"]
    assert not LogLine.objects.exists()
