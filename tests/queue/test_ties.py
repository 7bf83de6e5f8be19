"""Order among jobs whose times are equal, as those of one `enqueue_many` are."""

from datetime import timedelta

import pytest
from django.db import connection

from batchmeta import Rate, testing
from batchmeta.lifecycle import recovery
from batchmeta.models import Job, RateWindow, clock
from batchmeta.queue import admission
from batchmeta.queue.limits import due, rates
from tests.support.queue import claim, expire, numbers
from tests.testapp.jobs import record

pytestmark = [pytest.mark.db, pytest.mark.django_db]


def enqueue_together(definition, count=3):
    definition.enqueue_many({"number": n} for n in range(count))
    Job.objects.update(queued_at=clock.Now())


@pytest.mark.parametrize("limits", [{}, {"fair_key": "a"}, {"rate": Rate(10)}])
def test_a_recovered_job_stays_ahead_of_those_that_were_queued_with_it(limits):
    enqueue_together(record.using(**limits))
    for _ in range(2):
        [first] = claim(1)
        assert numbers([first]) == [0]
        expire(first)
        recovery.sweep()
        admission.serve_waiting_lists("THROTTLED")
    assert numbers(claim()) == [0, 1, 2]


@pytest.mark.db("sqlite")
@pytest.mark.parametrize("fraction", ["000", "123"])
def test_what_is_due_now_is_found_within_the_same_millisecond(fraction):
    def stop_the_clock(execute, sql, *arguments):
        return execute(sql.replace("'NOW'", f"'2100-01-02 03:04:50.{fraction}'"), *arguments)

    with connection.execute_wrapper(stop_the_clock):
        record.using(rate=Rate(1)).enqueue(number=0)
        admission.promote_due()
        rates.review_all()
        assert rates.due_keys() == ["record"]
        RateWindow.objects.get().save()
        assert rates.due_keys() == ["record"]

        record.using(run_after=timedelta(hours=1)).enqueue(number=1)
        assert numbers(testing.drain(include_delayed=True)) == [0, 1]


def test_jobs_that_come_due_together_get_their_key_in_order(monkeypatch):
    monkeypatch.setattr(due, "BATCH_SIZE", 2)
    first, *_ = record.using(concurrency_key="k").enqueue_many({"number": n} for n in range(4))
    # PostgreSQL gives ties in the order of storage, which reused space changes as this does.
    Job.objects.filter(pk=first.pk).update(priority=1)
    Job.objects.filter(pk=first.pk).update(priority=0)
    assert numbers(claim()) == [0]
