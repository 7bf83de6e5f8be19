"""A burst of enqueues runs once, with the last parameters, and none is lost."""

from datetime import timedelta
from threading import Barrier, Thread
from uuid import UUID

import pytest
from django.db import connection, connections, transaction
from django.db.models import F

from batchmeta import Debounce, Rate, Retry, Secret, batch_job, job, operations, testing
from batchmeta.databases import dialect
from batchmeta.exceptions import InvalidParameters
from batchmeta.models import Job, Label, clock
from batchmeta.queue import admission
from tests.support.queue import claim, elsewhere, run, statuses

pytestmark = pytest.mark.django_db
racing = pytest.mark.db("postgresql", "mysql")
committing = pytest.mark.django_db(transaction=True)

BY_SHOP = Debounce("reindex:{shop}", seconds=30, at_most=300)


@pytest.fixture
def runs():
    return []


@pytest.fixture
def reindex(runs):
    @job(debounce=BY_SHOP, retry=Retry(attempts=2, backoff=600))
    def reindex(shop: int, version: int, token: Secret[str] | None = None):
        runs.append((shop, version))
        if version < 0:
            raise ValueError
        return token and token.get_secret_value()[::-1]

    return reindex


def pass_time(seconds):
    times = ("not_before", "debounced_at", "debounce_until")
    Job.objects.live().update(**{name: F(name) - timedelta(seconds=seconds) for name in times})


def due_in(job):
    return round((job.current().not_before - clock.now()).total_seconds(), -1)


def on_two_rows(reindex):
    """Enqueue versions 1 and 2 as callers do whose transactions overlap."""
    with elsewhere() as start, transaction.atomic():
        first = reindex.enqueue(shop=1, version=1)
        second = start(reindex.enqueue, shop=1, version=2).result(20)
    assert first != second
    return first, second


def test_a_burst_is_one_job_that_runs_after_the_quiet_time(reindex, runs):
    first = reindex.enqueue(shop=1, version=1, token="abc")
    other = reindex.enqueue(shop=2, version=1)
    pass_time(20)
    last = reindex.enqueue(shop=1, version=2, token="xyz")
    assert (last, last.payload["version"], Job.objects.count()) == (first, 2, 2)
    assert (due_in(first), due_in(other)) == (30, 10)
    assert not testing.drain()
    pass_time(30)
    testing.drain()
    assert runs == [(1, 2), (2, 1)]
    assert first.current().result == "zyx"


def test_a_burst_that_goes_on_runs_after_at_most(reindex, runs):
    for version in range(1, 18):
        reindex.enqueue(shop=1, version=version)
        pass_time(20)
        testing.drain()
    assert runs == [(1, 15)]
    testing.drain(include_delayed=True)
    assert runs == [(1, 15), (1, 17)]


def test_enqueues_while_it_runs_cause_one_more_run_which_does_not_overlap(reindex, runs):
    reindex.enqueue(shop=1, version=1)
    pass_time(30)
    [running] = claim()
    for version in (2, 3, 4):
        reindex.enqueue(shop=1, version=version)
        pass_time(40)
        assert not claim()
    run(running)
    testing.drain(include_delayed=True)
    assert runs == [(1, 1), (1, 4)]


def test_a_job_that_has_come_due_waits_again_if_the_burst_goes_on(reindex, runs):
    first = reindex.enqueue(shop=1, version=1)
    pass_time(30)
    admission.promote_due()
    second = reindex.using(labels={"by": "cron"}).enqueue(shop=1, version=2)
    assert not testing.drain()
    assert (due_in(first), statuses(first), statuses(second)) == (30, ["QUEUED"], ["CANCELLED"])
    assert str(first.job_id) in second.current().reason
    assert Job.objects.labelled(by="cron").live().get() == first
    assert reindex.enqueue(shop=1, version=3) == first
    testing.drain(include_delayed=True)
    assert runs == [(1, 3)]


def test_a_backlog_runs_the_last_parameters_once_at_most_has_passed(reindex, runs):
    reindex.enqueue(shop=1, version=1)
    pass_time(400)
    reindex.enqueue(shop=1, version=2)
    testing.drain()
    assert runs == [(1, 2)]
    assert not Job.objects.live()


def test_the_last_options_and_labels_apply(reindex):
    first = reindex.using(labels={"by": "a", "old": "x"}).enqueue(shop=1, version=1)
    last = reindex.using(labels={"by": "b"}, queue="slow", priority=3, rate=Rate(5))
    last.enqueue(shop=1, version=2)
    stored = first.current()
    assert (stored.queue, stored.priority, stored.rate_limit) == ("slow", 3, 5)
    assert list(Label.objects.values_list("name", "value")) == [("by", "b")]


def test_merged_parameters_never_run_under_another_concurrency_key(reindex, runs):
    @job(concurrency_key="b")
    def holder(): ...

    holder.enqueue()
    [holding] = claim()
    reindex.using(concurrency_key="a").enqueue(shop=1, version=1)
    pass_time(400)
    reindex.using(concurrency_key="b").enqueue(shop=1, version=2)
    assert not testing.drain()
    run(holding)
    testing.drain()
    assert runs == [(1, 2)]


def test_a_rollback_takes_back_its_own_enqueue_only(reindex, runs):
    reindex.enqueue(shop=1, version=1)
    with transaction.atomic():
        reindex.enqueue(shop=1, version=2)
        transaction.set_rollback(True)
    testing.drain(include_delayed=True)
    assert runs == [(1, 1)]


def test_enqueue_many_joins_and_keeps_its_order(reindex, runs, django_assert_max_num_queries):
    earlier = reindex.enqueue(shop=0, version=0)
    with django_assert_max_num_queries(30):
        jobs = reindex.enqueue_many({"shop": n % 3, "version": n} for n in range(1200))
    assert jobs == [earlier, *jobs[1:3]] * 400
    testing.drain(include_delayed=True)
    assert runs == [(0, 1197), (1, 1198), (2, 1199)]


def test_tenants_users_and_other_jobs_have_bursts_of_their_own(reindex, runs, admin_user):
    @job(debounce=BY_SHOP)
    def other(shop: int):
        runs.append("other")

    for version, tenant in enumerate(["acme", "bolt", "acme"]):
        reindex.using(labels={"tenant": tenant}).enqueue(shop=1, version=version)
    reindex.enqueue(shop=1, version=3)
    operations.enqueue(operations.request("reindex", {"shop": 1, "version": 4}, user=admin_user))
    other.enqueue(shop=1)
    testing.drain(include_delayed=True)
    assert runs == [(1, 2), (1, 1), (1, 3), (1, 4), "other"]


def test_a_retry_with_older_parameters_gives_way(reindex, runs):
    failing = reindex.enqueue(shop=1, version=-1)
    pass_time(30)
    run(*claim())
    later = reindex.enqueue(shop=1, version=2)
    pass_time(30)
    run(*claim())
    assert runs == [(1, -1), (1, 2)]
    assert (statuses(failing), statuses(later)) == (["FAILED", "CANCELLED"], ["COMPLETED"])


def test_a_retry_that_comes_first_leaves_the_next_run(reindex, runs):
    reindex.enqueue(shop=1, version=-1)
    pass_time(30)
    run(*claim())
    reindex.enqueue(shop=1, version=2)
    testing.drain(raise_errors=False)
    assert runs == [(1, -1), (1, -1)]
    testing.drain(include_delayed=True)
    assert runs[2:] == [(1, 2)]


def test_an_enqueue_after_a_cancel_begins_another_burst(reindex, runs):
    operations.cancel(reindex.enqueue(shop=1, version=1).job_id)
    reindex.enqueue(shop=1, version=2)
    testing.drain(include_delayed=True)
    assert runs == [(1, 2)]


def test_each_hook_of_a_burst_is_told_once(reindex):
    told = []

    def hook(name):
        def tell(job_id: UUID):
            told.append((name, job_id))

        return reindex.using(on_finish=job(name=name)(tell))

    a, b, c = map(hook, "abc")
    first = a.enqueue(shop=1, version=1)
    b.enqueue(shop=1, version=2)
    pass_time(400)
    for each in (c, a, reindex):
        each.enqueue(shop=1, version=3)
    testing.drain()
    assert sorted(told) == [(name, first.job_id) for name in "abc"]


def test_keyed_launches_and_children_get_jobs_of_their_own(reindex, runs):
    @batch_job
    def parent(run):
        run.jobs("all", reindex, [{"shop": 1, "version": n} for n in (3, 4)])

    waiting = reindex.enqueue(shop=1, version=1)
    keyed = reindex.using(idempotency_key="form").enqueue(shop=1, version=2)
    parent.enqueue()
    testing.drain()
    assert runs == [(1, 2), (1, 3), (1, 4)]
    assert (keyed.concurrency_key, statuses(waiting)) == (waiting.concurrency_key, ["QUEUED"])


def test_a_repeatable_batch_job_is_debounced(runs):
    @batch_job(debounce=BY_SHOP, repeatable=True)
    def rebuild(run, shop: int, version: int):
        run.step("all", lambda step: runs.append(version))

    for _ in range(2):
        rebuild.enqueue_many({"shop": 1, "version": n} for n in (1, 2))
        testing.drain(include_delayed=True)
    assert runs == [2, 2]
    waiting = rebuild.enqueue(shop=1, version=3)
    testing.run(rebuild, shop=1, version=4)
    assert (runs[2:], statuses(waiting)) == ([4], ["COMPLETED"])


@pytest.mark.once
@pytest.mark.parametrize(
    ("define", "problem"),
    [
        (lambda f: job(debounce=BY_SHOP, run_after=5)(f), "no run_after"),
        (lambda f: job(debounce=BY_SHOP)(f).using(run_after=5), "no run_after"),
        (lambda f: job(debounce=BY_SHOP, if_active="reject")(f), "accepts every enqueue"),
        (lambda f: job(debounce=BY_SHOP, concurrency=2)(f), "concurrency must be 1"),
        (lambda f: job(debounce=BY_SHOP, idempotency_key="{shop}")(f), "never debounced"),
        (lambda f: job(debounce=Debounce("{shop_id}", 1))(f), "no parameter"),
        (lambda f: job(f).using(debounce=Debounce("{shop_id}", 1)), "no parameter"),
        (lambda f: job(debounce=30)(f), "instance of Debounce"),
        (lambda f: batch_job(debounce=BY_SHOP)(f), "repeatable=True"),
        (lambda f: Debounce("", 1), "1 to 255"),
        (lambda f: Debounce("k", -1), "number of seconds"),
        (lambda f: Debounce("k", float("nan")), "number of seconds"),
        (lambda f: Debounce("k", timedelta(minutes=1), at_most=5), "cannot be shorter"),
    ],
)
def test_what_cannot_work_is_refused(define, problem):
    def function(run: int, shop: int): ...

    with pytest.raises(ValueError, match=problem):
        define(function)


def test_a_long_key_fits_or_is_refused():
    @job(debounce=Debounce("{key}", 1))
    def keyed(key: str): ...

    first, second = (keyed.enqueue(key='"."' + "k" * 251 + end) for end in "ab")
    assert first.concurrency_key != second.concurrency_key
    with pytest.raises(InvalidParameters, match="debounce: "):
        keyed.enqueue(key="k" * 256)


@committing
def test_racing_callers_cause_one_run(reindex, runs):
    together = Barrier(4)

    def call():
        together.wait()
        for version in range(10):
            reindex.enqueue(shop=1, version=version)
        connections.close_all()

    threads = [Thread(target=call) for _ in range(together.parties)]
    for step in (Thread.start, Thread.join):
        for thread in threads:
            step(thread)
    assert Job.objects.count() <= together.parties
    testing.drain(include_delayed=True)
    assert runs == [(1, 9)]


@racing
@committing
@pytest.mark.parametrize("rolls_back", [False, True])
def test_no_caller_waits_for_anothers_transaction(reindex, runs, rolls_back):
    reindex.enqueue(shop=1, version=1)
    with elsewhere() as start, transaction.atomic():
        reindex.enqueue(shop=1, version=2)
        start(reindex.enqueue, shop=1, version=3).result(20)
        transaction.set_rollback(rolls_back)
    testing.drain(include_delayed=True)
    assert runs == [(1, 3)]


@racing
@committing
@pytest.mark.parametrize(("rolls_back", "version"), [(False, 2), (True, 1)])
def test_no_worker_takes_a_job_that_a_caller_is_changing(reindex, runs, rolls_back, version):
    reindex.enqueue(shop=1, version=1)
    pass_time(30)
    with elsewhere() as start, transaction.atomic():
        reindex.enqueue(shop=1, version=2)
        assert not start(claim).result(20)
        transaction.set_rollback(rolls_back)
    testing.drain(include_delayed=True)
    assert runs == [(1, version)]


@racing
@committing
def test_an_enqueue_that_commits_after_the_claim_runs_after_it(reindex, runs):
    reindex.enqueue(shop=1, version=1)
    pass_time(30)
    admission.promote_due()
    with elsewhere() as start, transaction.atomic():
        reindex.enqueue(shop=1, version=2)
        start(lambda: run(*claim())).result(20)
    testing.drain(include_delayed=True)
    assert runs == [(1, 1), (1, 2)]


@racing
@committing
@pytest.mark.parametrize(("locked", "expected"), [(0, [(1, 2)]), (1, [(1, 1), (1, 2)])])
def test_older_parameters_never_run_last_because_their_row_was_locked(
    reindex, runs, locked, expected
):
    rows = on_two_rows(reindex)
    Job.objects.filter(pk=rows[1 - locked].pk).update(gate="OPEN")
    pass_time(400)
    with elsewhere() as start, transaction.atomic():
        Job.objects.lock_by_id(rows[locked].pk)
        start(lambda: list(map(run, claim()))).result(20)
    testing.drain(include_delayed=True)
    assert runs == expected


@racing
@committing
@pytest.mark.parametrize("meanwhile", ["joined", "ran", "inserted"])
def test_a_caller_under_repeatable_read_loses_nothing(reindex, runs, meanwhile, monkeypatch):
    def other():
        reindex.enqueue(shop=1, version=2)
        if meanwhile == "ran":
            testing.drain(include_delayed=True)

    if meanwhile != "inserted":
        reindex.enqueue(shop=1, version=1)
    with elsewhere() as start, dialect().transaction("unleased", isolation="REPEATABLE READ"):
        if connection.vendor == "mysql":
            monkeypatch.setattr(connection, "isolation_level", "repeatable read")
        Job.objects.count()
        start(other).result(20)
        reindex.enqueue(shop=1, version=3)
    testing.drain(include_delayed=True)
    assert runs == [*([(1, 2)] if meanwhile == "ran" else []), (1, 3)]
