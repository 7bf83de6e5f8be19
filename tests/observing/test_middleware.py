from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta

import pytest
from django.core import checks
from django.core.management import call_command
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from batchmeta import Cron, RetryLater, job, operations, testing
from batchmeta.exceptions import InvalidParameters
from batchmeta.models import Job
from tests.observing.site import TENANT, acting_as
from tests.support.queue import claim, run, statuses
from tests.testapp import tasks
from tests.testapp.models import Row

pytestmark = pytest.mark.django_db

seen = []


@pytest.fixture(autouse=True)
def _forget():
    seen.clear()


class Outer:
    @contextmanager
    def around(self, job):
        name = type(self).__name__
        seen.append(f"{name} enters")
        try:
            yield
        except BaseException as error:
            seen.append(f"{name} sees {type(error).__name__}")
            raise
        seen.append(f"{name} leaves")


class Inner(Outer):
    pass


class Reading:
    @contextmanager
    def around(self, job):
        with CaptureQueriesContext(connection) as queries:
            seen.append((job.type, job.labels, job.queue, job.attempt_number, job.partition))
            assert job.job_id == job.root_job_id
        seen.append((len(queries), connection.in_atomic_block))
        yield


class Swallowing:
    @contextmanager
    def around(self, job):
        try:  # noqa: SIM105
            yield
        except BaseException:
            pass


class FailingBefore:
    def around(self, job):
        raise KeyError("tenant")


class Postponing:
    def around(self, job):
        raise RetryLater(60)


class FailingAfter:
    @contextmanager
    def around(self, job):
        try:
            yield
        finally:
            raise SystemExit("cleaning up")


class NeverYielding:
    @contextmanager
    def around(self, job):
        yield from ()


class Uncalled:
    def around(self, job):
        return transaction.atomic


class Wrapping:
    def around(self, job):
        return transaction.atomic()


class Labelling:
    adds = {}

    def on_enqueue(self, labels):
        seen.append(dict(labels))
        labels.update(self.adds)


def test_a_worker_runs_every_kind_of_job_as_its_tenant(jobs, use, worker):
    use(TENANT)
    for name in ("plain", "coroutine", "atomic", "flaky", "fan_out"):
        with acting_as(name):
            getattr(jobs, name).enqueue()
    with acting_as("task"):
        task = tasks.add.enqueue(1)
    assert worker("--burst", "--threads=2", MIDDLEWARE=[TENANT]).finish() == 0

    tags = sorted(Row.objects.values_list("tag", flat=True))
    assert tags == ["atomic", *["fan_out"] * 3, "flaky", "flaky", "plain"]
    assert Job.objects.get(type="coroutine").result == "coroutine"
    assert Job.objects.labelled(tenant="task").get(job_id=task.id).status == "COMPLETED"


@pytest.mark.django_db(transaction=True)
def test_so_do_run_the_command_a_dry_run_and_the_test_helpers(jobs, use):
    use(Outer, TENANT)
    with acting_as("acme"):
        call_command("batch", "run", "two_steps", "--dry-run", verbosity=0)
        call_command("batch", "run", "two_steps", verbosity=0)
        jobs.two_steps.run(catch=True)
        testing.run(jobs.two_steps, fail=True, catch=True)
        tasks.add.enqueue(1)
    testing.drain()
    assert seen == ["Outer enters", "Outer leaves"] * 5
    assert Job.objects.labelled(tenant="acme").count() == 4


@pytest.mark.django_db(transaction=True)
def test_the_job_is_loaded_and_its_transaction_has_not_begun(jobs, use):
    use(Reading)
    jobs.atomic.using(labels={"a": "b"}).enqueue()
    testing.drain()
    assert seen == [("atomic", {"a": "b"}, "default", 1, ""), (0, False)]


@pytest.mark.parametrize(
    ("name", "parameters", "error"),
    [
        ("atomic", {"fail": True}, "ValueError"),
        ("two_steps", {"fail": True}, "ValueError"),
        ("postponed", {}, "RetryLater"),
    ],
)
def test_the_first_is_outermost_and_each_sees_the_job_s_own_error(
    jobs, use, name, parameters, error
):
    use(Outer, Swallowing, Inner)
    queued = getattr(jobs, name).enqueue(**parameters)
    run(claim()[0])
    assert seen == ["Outer enters", "Inner enters", f"Inner sees {error}", f"Outer sees {error}"]
    assert statuses(queued)[0] == ("INTERRUPTED" if error == "RetryLater" else "FAILED")


def test_waiting_and_stopping_are_no_errors(jobs, use):
    @job(takes_context=True)
    def cancelled(context):
        context._controls.halt()
        assert context.cancel_requested

    use(Outer)
    jobs.fan_out.enqueue()
    cancelled.enqueue()
    assert [each.status for each in testing.drain()].count("CANCELLED") == 1
    assert seen == ["Outer enters", "Outer leaves"] * 5


@pytest.mark.parametrize("name", ["plain", "atomic", "two_steps"])
@pytest.mark.parametrize(
    ("middleware", "reason"),
    [
        (FailingBefore, "KeyError"),
        (NeverYielding, "didn't yield"),
        (Uncalled, "needs the decorator @contextmanager"),
        (Wrapping, "opens a transaction"),
    ],
)
def test_one_that_cannot_be_entered_fails_the_job_unrun(jobs, use, name, middleware, reason):
    use(Outer, middleware, Inner)
    queued = getattr(jobs, name).enqueue()
    [failed] = testing.drain(raise_errors=False)
    assert (failed.status, Row.objects.count()) == ("FAILED", 0)
    assert reason in failed.reason
    assert seen == ["Outer enters", f"Outer sees {failed.error_type.rpartition('.')[2]}"]

    use()
    operations.retry(queued.job_id)
    assert [each.status for each in testing.drain()] == ["COMPLETED"]


def test_one_can_postpone_a_job(jobs, use):
    use(Postponing)
    queued = jobs.plain.enqueue()
    run(claim()[0])
    assert (statuses(queued), Row.objects.count()) == (["INTERRUPTED", "RETRY_PENDING"], 0)


def test_one_that_fails_afterwards_changes_no_outcome(jobs, use, caplog):
    use(FailingAfter)
    for name in ("plain", "atomic", "two_steps"):
        getattr(jobs, name).enqueue()
    jobs.atomic.enqueue(fail=True)
    ended = [(each.status, each.reason) for each in testing.drain(raise_errors=False)]
    assert ended == [*[("COMPLETED", "")] * 3, ("FAILED", "ValueError: no stock")]
    assert Row.objects.count() == 3
    assert caplog.text.count("A middleware failed after") == 4


def test_what_on_enqueue_adds_is_validated(jobs, use, monkeypatch, admin_user):
    use(Labelling)
    request = operations.request("plain", {}, {"labels": {"a": "b"}}, user=admin_user)
    assert operations.enqueue(request)[0].labels == seen[0]
    assert seen == [{"a": "b", "user": str(admin_user.pk)}]
    for labels in ({"user": "0"}, {"tenant": 7}):
        monkeypatch.setattr(Labelling, "adds", labels)
        with pytest.raises(InvalidParameters):
            operations.enqueue(request)
        with pytest.raises(InvalidParameters):
            jobs.plain.enqueue_many([{}])
    assert Job.objects.count() == 1


@pytest.mark.parametrize(("adds", "stored"), [({"a": "b"}, {"a": "b"}), ({"a": None}, {})])
def test_a_tick_is_labelled_and_is_not_lost_if_that_fails(use, monkeypatch, adds, stored):
    @job(schedule=Cron("* * * * *"), labels={"team": "ops"})
    def tick():
        pass

    use(Labelling)
    monkeypatch.setattr(Labelling, "adds", adds)
    testing.tick(timedelta(minutes=2))
    assert Job.objects.get(type="tick").labels == {"team": "ops", **stored}


class Returning:
    def on_enqueue(self, labels):
        return {**labels, "tenant": "acme"}


def test_labels_that_are_returned_are_not_lost_silently(jobs, use):
    use(Returning)
    with pytest.raises(TypeError, match="must change its dict in place"):
        jobs.flaky.enqueue()


class AsyncEnqueue:
    async def on_enqueue(self, labels): ...


class Undecorated:
    def around(self, job):
        yield


class AsyncAround:
    @asynccontextmanager
    async def around(self, job):
        yield


@pytest.mark.once
@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("shop.Missing", "No module named 'shop'"),
        ("Tenant", "doesn't look like a module path"),
        (f"{__name__}.AsyncEnqueue", "cannot be `async def`"),
        (f"{__name__}.Undecorated", "with @contextmanager"),
        (f"{__name__}.AsyncAround", "with @contextmanager"),
        ("builtins.object", "neither on_enqueue() nor around()"),
        ("django.middleware.common.CommonMiddleware", "get_response"),
    ],
)
def test_a_bad_path_is_a_system_check_error(use, path, message):
    use(TENANT, path)
    [error] = checks.run_checks(tags=["batchmeta"])
    assert error.id == "batchmeta.E008"
    assert path in error.msg
    assert message in error.msg
