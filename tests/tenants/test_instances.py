"""Tenants share no instance and no idempotency key, by whichever way a job is launched."""

import pytest
from django.core.files.base import ContentFile

from batchmeta import Table, batch_job, exceptions, job, operations, partition, signals, testing
from batchmeta.definitions import registry
from batchmeta.imports.plans import plan_for
from batchmeta.models import Job, JobInstance
from batchmeta.queue import admission
from batchmeta.spring.parameters import job_key
from batchmeta.worker import inline
from tests.engine.test_deadlocks import ring, start
from tests.tenants.middleware import current, tenant

pytestmark = pytest.mark.django_db
EVERYONE = ("a", "b", "A", "")


@pytest.fixture
def seen():
    return []


@pytest.fixture
def failing():
    """The tenants whose jobs fail at their third item."""
    return set()


@pytest.fixture
def count(seen, failing):
    def count(run, items=range(4)):
        def write(chunk):
            if current.get() in failing and len(seen_by(seen, current.get())) == 2:
                raise OSError("Not now")
            seen.extend((current.get(), item) for item in chunk)

        run.chunks("count", reader=items, writer=write, chunk_size=2)

    return count


@pytest.fixture
def monthly(count):
    @batch_job
    def monthly(run, month: str):
        count(run)
        return current.get()

    return monthly


def seen_by(seen, name):
    return [item for by, item in seen if by == name]


def as_each(work, names=EVERYONE):
    results = []
    for name in names:
        with tenant(name):
            results.append(work())
    return results


def parameter(execution, name):
    return next(p.value for p in execution.parameters if p.name == name)


def test_each_tenant_has_its_own_instance_once(monthly):
    jobs = as_each(lambda: monthly.enqueue(month="12"))
    assert as_each(lambda: monthly.enqueue(month="12")) == jobs
    testing.drain()
    assert [each.current().result for each in jobs] == list(EVERYONE)
    for name, each in zip(EVERYONE, jobs, strict=True):
        with tenant(name), pytest.raises(exceptions.JobAlreadyComplete) as refusal:
            monthly.enqueue(month="12")
        assert refusal.value.execution_id == each.current().execution_id


def test_keys_are_those_of_spring_batch_and_unchanged_without_a_tenant(monthly):
    jobs = as_each(lambda: monthly.enqueue(month="12"), ["a", ""])
    keys = [job_key({"month": "12", "run.tenant": "a"}), job_key({"month": "12"})]
    assert [each.instance_key for each in jobs] == keys


def test_a_label_alone_makes_a_tenant(monthly, settings):
    settings.BATCHMETA = {}
    jobs = [monthly.using(labels={"tenant": name}).enqueue(month="12") for name in "ab"]
    assert len({*jobs, monthly.enqueue(month="12")}) == 3


def test_each_tenant_has_its_own_idempotency_keys():
    @job(idempotency_key="order")
    def charge(amount: int): ...

    jobs = as_each(lambda: charge.enqueue(amount=1), ["a", "b", ""])
    assert len(set(jobs)) == 3
    assert as_each(lambda: charge.enqueue_many([{"amount": 1}])[0], ["a", "b", ""]) == jobs
    assert as_each(lambda: Job.objects.by_idempotency_key("order"), ["a", "b", ""]) == jobs
    with tenant("c"):
        assert Job.objects.by_idempotency_key("order") is None
        assert charge.enqueue(amount=2).idempotency_key == "order"
        with pytest.raises(exceptions.IdempotencyConflict):
            charge.enqueue(amount=1)
    for each in jobs:
        operations.cancel(each.job_id)
    assert [operations.retry(each.job_id).tenant for each in jobs] == ["a", "b", ""]


def test_concurrency_keys_stay_shared():
    @job(concurrency_key="printer")
    def send(): ...

    jobs = as_each(send.enqueue, "ab")
    admission.promote_due()
    assert [each.current().gate for each in jobs] == ["OPEN", "BLOCKED"]


def test_a_deadlock_over_shared_keys_names_no_job_of_another_tenant():
    owned = [
        each.using(labels={"tenant": name}) for each, name in zip(ring("ab"), "ab", strict=True)
    ]
    _, newest = start(*owned)
    testing.drain(raise_errors=False)
    assert "a job outside this tenant" in newest.current().error
    assert "has_a" not in newest.current().error


def part(run): ...


def test_children_and_partitions_are_their_parents_tenants(monthly, seen):
    @job(idempotency_key="only")
    def plain():
        return current.get()

    body = partition(part)

    @batch_job
    def yearly(run):
        run.partitions("parts", body, [{}])
        months = run.jobs("months", monthly, [{"month": "12"}])
        return [*months.results(), *run.jobs("plain", plain, [{}]).results()]

    with tenant("b"):
        testing.run(monthly, month="12")
    jobs = as_each(yearly.enqueue, "ab")
    testing.drain()
    assert [each.current().result for each in jobs] == [["a", "a"], ["b", "b"]]
    assert seen_by(seen, "a") == seen_by(seen, "b") == [0, 1, 2, 3]
    parts = Job.objects.partitions().values_list("tenant", "parent__tenant")
    assert sorted(parts) == [("a", "a"), ("b", "b")]
    assert Job.objects.filter(tenant="a").count() == Job.objects.filter(tenant="b").count() == 4


@pytest.mark.parametrize(
    "history", ["sql", pytest.param("mongodb", marks=pytest.mark.db("mongodb"))]
)
@pytest.mark.parametrize("repeatable", [False, True])
def test_a_run_resumes_only_its_own_tenants_instance(
    count, seen, failing, repeatable, history, request, settings
):
    if history == "mongodb":
        before = settings.BATCHMETA
        request.getfixturevalue("mongodb")
        settings.BATCHMETA = settings.BATCHMETA | {"MIDDLEWARE": before["MIDDLEWARE"]}

    @batch_job(repeatable=repeatable)
    def sync(run):
        count(run)

    failing |= {"", "a"}
    for name in ("", "a"):
        with tenant(name), pytest.raises(OSError, match="Not now"):
            testing.run(sync)
    failing.clear()
    as_each(lambda: testing.run(sync), ["b", "a", ""])
    assert [seen_by(seen, name) for name in ("b", "a", "")] == [[0, 1, 2, 3]] * 3


def test_each_tenant_numbers_its_own_runs():
    @batch_job(repeatable=True)
    def sync(run): ...

    executions = as_each(lambda: testing.run(sync), ["", "", "a", "b", "a", "", "a"])
    assert [parameter(each, "run.id") for each in executions] == list("1211233")


def test_a_dry_run_starts_from_its_own_tenants_checkpoint(monthly, seen, failing):
    failing.add("a")
    with tenant("a"), pytest.raises(OSError, match="Not now"):
        testing.run(monthly, month="12")
    failing.clear()
    executions = as_each(lambda: inline.dry_run(monthly.request({"month": "12"}))[0], "ab")
    assert [each.totals.read_count for each in executions] == [2, 4]


def test_a_renamed_job_keeps_each_tenants_instance(monthly, count, seen, failing):
    failing.add("a")
    with tenant("a"), pytest.raises(OSError, match="Not now"):
        testing.run(monthly, month="12")
    failing.clear()
    del registry.definitions["monthly"]

    @batch_job(was="monthly")
    def closing(run, month: str):
        count(run)

    as_each(lambda: testing.run(closing, month="12"), "ba")
    assert seen_by(seen, "a") == seen_by(seen, "b") == [0, 1, 2, 3]
    assert sorted(JobInstance.objects.values_list("job_name", flat=True)) == ["closing", "monthly"]


def test_an_import_concerns_only_its_own_tenant(count, seen, failing):
    @batch_job
    def load(run, table: Table):
        count(run, table)

    def request(last, name="rows.csv"):
        file = operations.upload(ContentFile(f"n\n1\n2\n3\n{last}\n".encode(), name))
        return load.request({"table": file})

    def case_of(request):
        return plan_for(request, may_see=bool, may_continue=bool).case

    failing.add("a")
    with tenant("a"):
        broken = operations.enqueue(request("x"))[0]
    testing.drain(raise_errors=False)
    failing.clear()
    found = as_each(lambda: operations.unfinished_import(request(4)), ["a", "b", ""])
    assert [each and each.id for each in found] == [broken.current().execution_id, None, None]

    with tenant("b"):
        operations.enqueue(request(4))
        testing.drain()
    with tenant("a"):
        corrected = request(4, "other name.csv")
        assert case_of(corrected) != "imported"
    operations.restart(broken.current().execution_id, corrected.arguments.values)
    testing.drain()
    assert len(seen_by(seen, "a")) == len(seen_by(seen, "b")) == 4
    for name in "ab":
        with tenant(name):
            assert case_of(request(4, "again.csv")) == "imported"
    assert case_of(request(4)) == "new"


def test_a_launch_belongs_to_a_user_of_one_tenant(monthly, django_user_model):
    user = django_user_model.objects.create_user("clerk")
    boss = django_user_model.objects.create_superuser("boss")
    with tenant("a"):
        own, _ = operations.enqueue(operations.request("monthly", {"month": "1"}, user=user))
        assert operations.follow(own.job_id, user).job == own
    for name, who in (("b", user), ("b", boss), ("", user)):
        with tenant(name), pytest.raises(exceptions.NotFound):
            operations.follow(own.job_id, who)
    assert operations.follow(own.job_id, boss).job == own

    for_a = operations.request("monthly", {"month": "2"}, {"labels": {"tenant": "a"}}, user=user)
    operators, _ = operations.enqueue(for_a)
    assert operations.follow(operators.job_id, user).job == operators
    with tenant("a"), pytest.raises(exceptions.NotFound):
        operations.follow(operators.job_id, user)


@pytest.mark.parametrize("signal", [signals.after_job, signals.lineage_finished])
def test_receivers_of_a_jobs_end_run_as_its_tenant(monthly, signal):
    heard = []

    def receiver(**arguments):
        heard.append(current.get())

    for name in ("a", "", "b"):
        with tenant(name):
            monthly.enqueue(month="12")
    signal.connect(receiver)
    try:
        testing.drain()
    finally:
        signal.disconnect(receiver)
    assert (heard, current.get()) == (["a", "", "b"], "")
