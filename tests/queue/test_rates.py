"""`Rate`, one step at a time. A day's period keeps the real clock out of it."""

from datetime import timedelta

import pytest
from django.db import transaction

from batchmeta import Rate, Retry, Secret, batch_job, job, operations, testing
from batchmeta.definitions.statuses import Gate
from batchmeta.exceptions import InvalidParameters
from batchmeta.lifecycle import recovery
from batchmeta.lifecycle.cancel import release_unstarted
from batchmeta.models import Job, RateWindow
from batchmeta.queue import admission
from batchmeta.queue.limits import rates
from tests.support.processes import wait_until
from tests.support.queue import claim, elsewhere, expire, numbers, run, someone_is_blocked
from tests.testapp.jobs import record

pytestmark = [pytest.mark.db, pytest.mark.django_db]
DAY = 86400
limited = record.using(rate=Rate(2, per=DAY))


@pytest.fixture
def committing(django_capture_on_commit_callbacks):
    return lambda: django_capture_on_commit_callbacks(execute=True)


def enqueue(definition=limited, count=6):
    return definition.enqueue_many({"number": n} for n in range(count))


def start(*jobs):
    admission.note_starts(dict.fromkeys(jobs, 0))


def pass_days(days):
    for window in RateWindow.objects.all():
        window.started = [[until - days * DAY, count] for until, count in window.started]
        window.due_at = window.due_at and window.due_at - timedelta(days=days)
        window.save()
    return admission.serve_due_rates()


def test_each_start_counts_for_one_period_from_when_it_happened():
    enqueue()
    first, second = claim()
    start(first)
    pass_days(0.6)
    start(second)
    assert claim() == []
    pass_days(0.5)
    assert numbers(claim()) == [2]
    pass_days(0.6)
    assert numbers(claim()) == [3]


def test_a_start_that_is_reported_late_counts_from_when_it_happened():
    enqueue()
    first, second = claim()
    admission.note_starts({first: 0.6 * DAY, second: 0})
    pass_days(0.5)
    assert numbers(claim()) == [2]


def test_jobs_that_wait_for_a_worker_or_inside_one_make_no_burst():
    enqueue()
    admission.promote_due()
    pass_days(5)
    prefetched = claim()
    assert numbers(prefetched) == [0, 1]
    pass_days(5)
    assert claim() == []
    release_unstarted(prefetched)
    pass_days(5)
    assert numbers(claim()) == [0, 1]


def test_an_idle_spell_saves_nothing_up_and_leaves_no_row():
    enqueue(count=2)
    start(*claim())
    pass_days(10)
    assert not RateWindow.objects.exists()
    enqueue()
    assert len(claim()) == 2


@pytest.mark.parametrize("paused", [None, "default", "other"])
def test_a_full_rate_is_not_looked_at_until_it_has_room(paused):
    enqueue()
    start(*claim())
    if paused:
        operations.pause(paused)
        admission.serve_due_rates()
    assert pass_days(0.9) == 0
    assert pass_days(0.2) == 1
    if paused == "default":
        assert pass_days(10) == 0
        operations.resume(paused)
        admission.serve_due_rates()
    assert numbers(claim()) == [2, 3]


def test_a_paused_queue_leaves_the_rate_to_others_and_resumes_with_no_burst():
    enqueue()
    admission.promote_due()
    limited.using(queue="other").enqueue(number=9)
    operations.pause("default")
    pass_days(0)
    [other] = claim()
    start(other)
    operations.resume("default")
    pass_days(0)
    assert numbers([other, *claim()]) == [9, 0]

    operations.pause("default")
    pass_days(10)
    operations.resume("default")
    pass_days(0)
    assert numbers(claim()) == [1], "The job that was claimed has still not started."


def test_a_retry_counts(committing):
    @job(rate=Rate(2, per=DAY), retry=Retry(attempts=5, backoff=0))
    def fails():
        raise OSError

    failing = fails.enqueue()
    for _ in range(2):
        with committing():
            run(*claim())
    assert claim() == []
    assert (failing.current().attempt_number, failing.current().gate) == (3, "THROTTLED")


@pytest.mark.parametrize("key", [None, "k"])
def test_a_recovered_attempt_counts_and_keeps_its_key_and_its_place(committing, key):
    one = record.using(rate=Rate(1, per=DAY), concurrency_key=key)
    first, _ = one.enqueue(number=0), one.enqueue(number=1)
    expire(*claim())
    with committing():
        recovery.sweep()
    assert claim() == []
    pass_days(1.1)
    assert claim() == [first.current()] != [first]


def test_a_job_that_is_cancelled_before_it_starts_costs_nothing(committing):
    first, *_ = enqueue()
    admission.promote_due()
    with committing():
        operations.cancel(first.job_id)
    assert numbers(claim()) == [1, 2]


def test_a_start_that_nobody_reported_or_a_deleted_job_is_counted_and_then_let_go():
    enqueue()
    first, second = claim()
    run(first)
    second.delete()
    pass_days(0.1)
    assert claim() == []
    pass_days(1.1)
    assert numbers(claim()) == [2, 3]


def test_a_job_gets_its_key_first_and_then_waits_for_the_rate(committing):
    enqueue(limited.using(concurrency_key="k"))
    for number in (0, 1):
        [only] = claim()
        assert numbers([only]) == [number]
        with committing():
            run(only)
    assert claim() == []
    assert Job.objects.holding("k").get().gate == "THROTTLED"


def test_a_line_that_lost_its_window_is_served_again():
    enqueue()
    start(*claim())
    RateWindow.objects.all().delete()
    admission.serve_waiting_lists(Gate.THROTTLED)
    assert numbers(claim()) == [2, 3]


def test_priority_and_fair_keys_order_the_line():
    one = record.using(rate=Rate(1, per=DAY))
    enqueue(one.using(fair_key="big"))
    start(*claim())
    one.using(fair_key="small").enqueue(number=10)
    one.using(fair_key="big", priority=1).enqueue(number=20)
    order = []
    for _ in range(3):
        assert claim() == []
        pass_days(1.1)
        order += claim()
        start(order[-1])
    assert numbers(order) == [20, 10, 1]


def test_keys_are_templates_and_jobs_with_one_key_share_the_rate():
    @job(rate=Rate(1, per=DAY, key="crm:{tenant}"))
    def push(tenant: str):
        pass

    jobs = push.enqueue_many({"tenant": tenant} for tenant in "aab")
    sharing = record.using(rate=Rate(1, per=DAY, key="crm:b")).enqueue(number=1)
    assert claim() == [jobs[0], jobs[2]]
    assert sharing.current().rate == Rate(1, per=timedelta(days=1), key="crm:b")
    assert push.using(rate=Rate(5)).enqueue(tenant="a").rate_key == "push"
    assert push.using(rate=None).enqueue(tenant="a").rate is None
    with pytest.raises(InvalidParameters, match="255"):
        push.enqueue(tenant="a" * 300)


def test_many_keys_are_served_in_the_statements_of_a_few(django_assert_max_num_queries):
    for number in range(30):
        record.using(rate=Rate(5, key=f"k{number}")).enqueue(number=number)
    with django_assert_max_num_queries(24):
        admission.promote_due()
    assert len(claim(100)) == 30


def test_a_large_rate_keeps_its_row_small(monkeypatch):
    monkeypatch.setattr(rates, "MOST_ADMITTED", 100)
    enqueue(record.using(rate=Rate(10**6, per=DAY)), 300)
    for _ in range(3):
        jobs = claim(300)
        assert len(jobs) == 100
        admission.note_starts({each: 200 * each.payload["number"] for each in jobs})
    started = RateWindow.objects.get().started
    assert len(started) <= rates.PAIRS_PER_PERIOD + 1
    assert sum(count for _, count in started) == 300


@pytest.mark.parametrize(
    "arguments",
    [(0,), (0.5,), (True,), ("1",), (1, 0), (1, float("nan")), (1, 1e9), (1, "1"), (1, 1, "")],
)
def test_a_bad_rate_is_refused(arguments):
    with pytest.raises(ValueError, match="A rate's"):
        Rate(*arguments)


def test_a_bad_option_or_template_is_refused():
    def push(token: Secret[str]):
        pass

    with pytest.raises(InvalidParameters, match="Rate"):
        record.using(rate=10)
    for options in ({"rate": Rate(1, key="{token}")}, {"fair_key": "{tenant}"}):
        with pytest.raises(ValueError, match="no parameter, or is a secret"):
            job(**options)(push)


def test_drain_waits_for_no_rate_unless_it_is_told_to_keep_them():
    enqueue()
    assert numbers(testing.drain(keep_rates=True)) == [0, 1]
    assert numbers(testing.drain()) == [2, 3, 4, 5]


def test_run_does_not_wait_for_the_rate_but_counts():
    @batch_job(rate=Rate(1, per=DAY, key="record"))
    def manual(run, number: int):
        run.step("only", lambda step: None)

    assert [testing.run(manual, number=n).status for n in range(2)] == ["COMPLETED"] * 2
    enqueue()
    assert claim() == []


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("has_row", [False, True])
def test_two_workers_that_admit_at_once_keep_to_one_limit(has_row):
    enqueue()
    Job.objects.update(gate="THROTTLED")
    if has_row:
        RateWindow.objects.create(key="record")
    with elsewhere() as other:
        with transaction.atomic():
            admission.serve_waiting_lists(Gate.THROTTLED)
            racing = other(admission.serve_waiting_lists, Gate.THROTTLED)
            wait_until(lambda: someone_is_blocked() or racing.done())
        racing.result()
    assert numbers(claim()) == [0, 1]
