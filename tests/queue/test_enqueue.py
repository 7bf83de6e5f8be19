from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest
from django.db import transaction

from batchmeta import Secret, batch_job, job, operations, testing
from batchmeta.exceptions import (
    ConcurrencyKeyActive,
    IdempotencyConflict,
    InvalidParameters,
    JobAlreadyComplete,
    ParametersTooLarge,
)
from batchmeta.models import Job
from tests.support.marks import not_on_contrary_site
from tests.support.processes import wait_until
from tests.support.queue import claim, elsewhere, someone_is_blocked
from tests.testapp.jobs import one_step, record
from tests.testapp.models import Row

pytestmark = pytest.mark.django_db


def test_enqueueing_is_part_of_the_callers_transaction():
    with transaction.atomic():
        record.enqueue(number=1)
        one_step.enqueue(name="a")
        transaction.set_rollback(True)
    assert not Job.objects.exists()


def test_parameters_are_fixed_with_their_defaults_and_come_back_typed():
    seen = []

    @job
    def typed(day: date, amounts: list[Decimal], token: Secret[str], rate: float = 0.5):
        seen.extend([day, amounts, token.get_secret_value(), rate])

    queued = typed.enqueue(day="2026-01-31", amounts=[Decimal("1.50")], token="hunter2")
    assert queued.payload == {
        "day": "2026-01-31",
        "amounts": ["1.50"],
        "token": "*" * 10,
        "rate": 0.5,
    }
    testing.drain()
    assert seen == [date(2026, 1, 31), [Decimal("1.50")], "hunter2", 0.5]


def test_job_ids_rise_with_time():
    ids = [record.enqueue(number=n).job_id for n in range(20)]
    assert ids == sorted(ids)
    assert {job_id.version for job_id in ids} == {7}


def nested(depth):
    return [nested(depth - 1)] if depth else 0


@pytest.mark.parametrize(
    ("value", "refusal"),
    [
        ("a\x00b", InvalidParameters),
        ({"a\x00": 1}, InvalidParameters),
        ("\ud800", InvalidParameters),
        ([float("nan")], InvalidParameters),
        ({"a": float("inf")}, InvalidParameters),
        (object(), InvalidParameters),
        (iter(int, 1), InvalidParameters),
        (10**5000, InvalidParameters),
        ("x" * 1_000_001, ParametersTooLarge),
        (nested(40), ParametersTooLarge),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_cannot_be_stored_is_refused_by_name(value, refusal):
    @job
    def anything(thing): ...

    with pytest.raises(refusal, match=r"^thing: "):
        anything.enqueue(thing=value)
    assert not Job.objects.exists()


@pytest.mark.parametrize(
    "options",
    [
        {"priority": 2**31},
        {"queue": "two words"},
        {"idempotency_key": "x" * 256},
        {"concurrency_key": "a\x00"},
        {"if_active": "skip"},
        pytest.param({"run_after": datetime(2026, 1, 1)}, marks=not_on_contrary_site),
        {"colour": "red"},
    ],
)
def test_a_bad_option_is_refused_by_name(options):
    with pytest.raises(InvalidParameters, match=f"^{next(iter(options))}: "):
        record.using(**options)


def test_jobs_are_claimed_by_priority_then_age_across_queues():
    plan = [("a", 0), ("b", 5), ("a", 5), ("c", -1), ("b", 0)]
    for number, (queue, priority) in enumerate(plan):
        record.using(queue=queue, priority=priority).enqueue(number=number)
    assert [job.payload["number"] for job in claim(3) + claim(3)] == [1, 2, 0, 4, 3]


@pytest.mark.parametrize("run_after", [60, timedelta(minutes=1), datetime(2999, 1, 1, tzinfo=UTC)])
def test_a_delayed_job_is_not_claimed_early(run_after):
    record.using(run_after=run_after).enqueue(number=1)
    overdue = record.using(run_after=datetime(2020, 1, 1, tzinfo=UTC)).enqueue(number=2)
    assert claim() == [overdue]


def test_a_paused_queue_keeps_its_jobs_until_it_is_resumed():
    held, free = record.using(queue="mail").enqueue(number=1), record.enqueue(number=2)
    operations.pause("mail")
    assert claim() == [free]
    operations.resume("mail")
    assert claim() == [held]


def test_enqueue_many_keeps_the_order_and_takes_all_or_none(django_assert_max_num_queries):
    with django_assert_max_num_queries(100):
        queued = record.enqueue_many({"number": n} for n in range(1500))
    assert [job.payload["number"] for job in queued] == list(range(1500))
    assert [job.pk for job in queued] == list(
        Job.objects.in_claim_order().values_list("pk", flat=True)
    )

    with pytest.raises(InvalidParameters, match="number"):
        record.enqueue_many({"number": n} for n in [*range(1200), "many"])
    assert Job.objects.count() == 1500


def test_a_key_template_is_filled_from_the_parameters_and_using_is_literal():
    @job(idempotency_key="day:{day:%Y%m}")
    def monthly(day: date): ...

    first, again, other = monthly.enqueue_many({"day": f"2026-0{m}-01"} for m in (1, 1, 2))
    assert (first.idempotency_key, other.idempotency_key) == ("day:202601", "day:202602")
    assert first == again
    assert (
        monthly.using(idempotency_key="{day}").enqueue(day="2026-01-01").idempotency_key == "{day}"
    )


def test_an_idempotency_key_belongs_to_the_lineage_until_it_is_pruned():
    keyed = record.using(idempotency_key="k")
    first = keyed.enqueue(number=1)
    operations.cancel(first.job_id)
    second = operations.retry(first.job_id)
    testing.drain()

    assert keyed.enqueue(number="1") == second
    with pytest.raises(IdempotencyConflict):
        keyed.enqueue(number=2)
    with pytest.raises(IdempotencyConflict):
        one_step.using(idempotency_key="k").enqueue(name="a")
    operations.prune(timedelta(seconds=-1))
    assert keyed.enqueue(number=2).attempt_number == 1


def test_an_instance_has_one_live_lineage_and_a_completed_one_is_refused():
    first = one_step.enqueue(name="a")
    assert one_step.using(priority=1).enqueue(name="a") == first != one_step.enqueue(name="b")
    testing.drain()
    with pytest.raises(JobAlreadyComplete):
        one_step.enqueue(name="a")
    assert Job.objects.count() == 2


def test_each_enqueue_of_a_repeatable_job_is_a_new_instance():
    @batch_job
    def nightly(run):
        run.step("only", lambda step: None)

    nightly.enqueue_many([{}, {}])
    assert [job.run_id for job in testing.drain()] == [1, 2]


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("enqueue", "refused"),
    [
        (lambda: record.using(idempotency_key="k").enqueue(number=1), False),
        (lambda: one_step.enqueue(name="a"), False),
        (lambda: record.using(concurrency_key="k", if_active="reject").enqueue(number=1), True),
    ],
)
def test_a_simultaneous_repeat_leaves_the_callers_transaction_whole(enqueue, refused):
    @transaction.atomic
    def repeat():
        try:
            return enqueue()
        except ConcurrencyKeyActive:
            return None
        finally:
            Row.objects.create(number=1)

    with elsewhere() as start:
        with transaction.atomic():
            first = enqueue()
            second = start(repeat)
            wait_until(someone_is_blocked)
        assert second.result() == (None if refused else first)
    assert (Job.objects.count(), Row.objects.count()) == (1, 1)
