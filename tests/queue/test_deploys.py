"""Jobs that were stored before a deploy renamed their definition or changed its parameters."""

import pytest
from django.core.checks import run_checks

from batchmeta import Secret, batch_job, job, operations, partition, signals, testing
from batchmeta.definitions import registry
from batchmeta.exceptions import JobAlreadyComplete
from batchmeta.models import Job, JobInstance
from batchmeta.worker import inline
from tests.support.queue import claim, run
from tests.testapp.jobs import write
from tests.testapp.models import Row

pytestmark = pytest.mark.django_db


@pytest.fixture
def deploy(monkeypatch):
    """Give a function that forgets the definitions, as a new process does."""

    def forget():
        monkeypatch.setattr(registry, "definitions", {})
        monkeypatch.setattr(registry, "partitions", {})

    forget()
    return forget


def load(run):
    run.chunks("load", reader=range(4), writer=write, chunk_size=2)


def assert_loaded_once():
    assert sorted(Row.objects.values_list("number", flat=True)) == [0, 1, 2, 3]
    assert JobInstance.objects.count() == 1


def stop_halfway(definition, **parameters):
    """Leave an instance with one chunk written, and its next attempt queued."""
    definition.enqueue(**parameters)
    with testing.crash_after(1):
        run(*claim())
    assert Row.objects.count() == 2
    return Job.objects.live().get()


# Another name


def test_a_waiting_job_runs_under_its_former_name(deploy):
    queued = job(name="old")(lambda n: "before").using(idempotency_key="once").enqueue(n=1)
    deploy()
    renamed = job(name="new", was=["older", "old"], lease=1000)(lambda n: "after")
    heard = []

    def receiver(sender, **kwargs):
        heard.append(sender)

    [claimed] = claim()
    stored = queued.current()
    assert (stored.lease_expires_at - stored.execution_time).total_seconds() > 999
    signals.lineage_finished.connect(receiver, sender=renamed)
    testing._run_job(claimed, None)
    assert (queued.current().result, heard) == ("after", ["new"])
    assert renamed.using(idempotency_key="once").enqueue(n=1).pk == queued.pk
    assert operations.request("old", {"n": 2}).definition.name == "new"


def test_a_former_name_that_is_taken_is_reported(deploy):
    job(load)
    job(was="load")(assert_loaded_once)
    assert [problem.id for problem in run_checks(tags=["batchmeta"])] == ["batchmeta.E001"]


@pytest.mark.parametrize("was", ["", "*", "load", ["fine", "x" * 101]])
def test_a_former_name_is_checked_like_a_name(was):
    with pytest.raises(ValueError, match="name"):
        job(was=was)(load)


@pytest.mark.parametrize("resumed_by", ["worker", "enqueue", "run"])
def test_a_renamed_batch_job_resumes_its_instance(deploy, resumed_by):
    waiting = stop_halfway(_old(), day=1)
    deploy()
    renamed = batch_job(name="new", was="old")(_by_day)
    if resumed_by != "worker":
        operations.cancel(waiting.job_id)
    if resumed_by == "run":
        assert inline.dry_run(renamed.request({"day": 1}))[0].steps[0].write_count == 2
        testing.run(renamed, day=1)
    else:
        renamed.enqueue(day=1)
        testing.drain(include_delayed=True)
    assert_loaded_once()
    with pytest.raises(JobAlreadyComplete):
        renamed.enqueue(day=1)
    assert renamed.enqueue(day=2).type == "new"


def test_an_instance_that_only_waits_is_not_queued_again(deploy):
    waiting = _old().enqueue(day=1)
    deploy()
    assert batch_job(name="new", was="old")(_by_day).enqueue(day=1) == waiting


def test_a_renamed_repeatable_job_resumes_its_last_run(deploy):
    operations.cancel(stop_halfway(batch_job(load)).job_id)
    deploy()
    renamed = batch_job(name="new", was="load")(load)
    testing.run(renamed)
    assert_loaded_once()
    assert testing.run(renamed).instance.name == "new"


def _by_day(run, day: int):
    load(run)


def _old():
    return batch_job(name="old")(_by_day)


# Other parameters


def before(number: int, loud: bool = False, note: str | None = None, key: Secret[str] = "k"):
    raise AssertionError


def after(number: int):
    return number


@pytest.mark.parametrize(
    ("passed", "status"),
    [({}, "COMPLETED"), ({"loud": False}, "FAILED"), ({"note": None}, "FAILED")],
)
def test_only_a_parameter_that_was_not_passed_may_go(deploy, passed, status):
    queued = job(name="it")(before).enqueue(number=7, **passed)
    assert queued.payload["loud"] is False  # So an older worker still gets every value.
    deploy()
    job(name="it")(after)
    ended = run(*claim())
    assert ended.status == status
    assert all(name in ended.reason for name in passed)


@pytest.mark.parametrize(
    ("stored", "status"), [({"note": None}, "COMPLETED"), ({"loud": False}, "FAILED")]
)
def test_in_a_job_of_the_first_release_only_none_is_a_default(deploy, stored, status):
    job(name="it")(after)
    Job.objects.create(type="it", payload={"number": 7, **stored})
    assert run(*claim()).status == status


def test_a_default_stays_as_it_was_at_enqueue(deploy):
    job(name="it")(lambda size=1, gone=0: size).enqueue()
    deploy()
    job(name="it")(lambda size=2: size)
    assert run(*claim()).result == 1


def _with_region(run, day: int, region: str = "eu"):
    load(run)


def _only_region(run, region: str = "eu"):
    load(run)


@pytest.mark.parametrize(
    ("old", "new", "parameters"),
    [
        (_with_region, _by_day, {"day": 1}),
        (_by_day, _with_region, {"day": 1}),
        (_only_region, load, {}),
    ],
    ids=["removed", "added", "the last removed"],
)
def test_a_batch_job_keeps_its_instance(deploy, old, new, parameters):
    stop_halfway(batch_job(name="it")(old), **parameters)
    deploy()
    batch_job(name="it")(new)
    testing.drain(include_delayed=True)
    assert_loaded_once()


def _old_part(run, number: int, loud: bool = False):
    raise AssertionError


def _new_part(run, number: int):
    write([number])


def test_partitions_survive_both_changes(deploy):
    def parent(run):
        run.partitions("all", body, [{"number": 1}, {"number": 2}])

    body = partition(_old_part)
    queued = batch_job(parent).enqueue()
    run(*claim())
    assert run(*claim(1)).status == "FAILED"
    deploy()
    body = partition(was="_old_part")(_new_part)
    batch_job(parent)
    testing.drain(raise_errors=False)
    operations.retry(queued.job_id)  # This queues the failed partition from the stored split.
    testing.drain()
    assert sorted(Row.objects.values_list("number", flat=True)) == [1, 2]
