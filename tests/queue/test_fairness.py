"""`fair_key`: at equal priority, keys take turns."""

from collections import Counter
from itertools import groupby

import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from batchmeta import Retry, job, operations, testing
from batchmeta.databases import lists
from batchmeta.definitions import registry
from batchmeta.definitions.statuses import Gate
from batchmeta.lifecycle import recovery
from batchmeta.lifecycle.cancel import release_unstarted
from batchmeta.models import Job
from batchmeta.queue import admission
from batchmeta.queue.claims import Claimer
from batchmeta.queue.limits import due, turns
from batchmeta.queue.limits.lists import lists_at
from batchmeta.queue.poll import poll
from batchmeta.queue.wake import insert_and_announce
from tests.support.queue import claim, elsewhere, expire, run
from tests.testapp.jobs import load_parts, record

pytestmark = pytest.mark.django_db


def enqueue(tenant, count, **options):
    definition = record.using(fair_key=tenant or None, **options)
    return definition.enqueue_many({"number": n, "tag": tenant} for n in range(count))


def names(jobs):
    return " ".join(f"{each.payload['tag']}{each.payload['number']}" for each in jobs)


@pytest.fixture
def take():
    """Claim as one worker does, which remembers whose turn it is."""
    claimer = Claimer("worker", registry.runnable())

    def take(limit):
        admission.promote_due()
        found = poll()
        return claimer.claim(found.ready_queues, limit, found.fair_queues)

    return take


@pytest.mark.parametrize("limit", [1, 2, 4, 100])
def test_tenants_take_turns_however_many_a_worker_claims(take, limit):
    enqueue("c", 5)
    enqueue("b", 1)
    enqueue("a", 2)
    jobs = []
    while more := take(limit):
        jobs += more
    assert names(jobs) == "c0 b0 a0 c1 a1 c2 c3 c4"


def test_a_lone_tenant_gets_every_place_and_a_newcomer_the_next(take):
    enqueue("a", 100)
    assert len(take(50)) == 50
    enqueue("b", 1)
    assert names(take(2)) == "b0 a50"


def test_priority_comes_first_among_jobs_with_and_without_a_key(take):
    for tenant, priority in [("a", 0), ("", 1), ("b", 2), ("", -1)]:
        enqueue(tenant, 2, priority=priority)
    assert [names(sorted(take(3), key=lambda j: -j.current().priority)) for _ in range(3)] == [
        "b0 b1 0",
        "1 a0 a1",
        "0 1",
    ]


def test_jobs_with_no_key_and_other_queues_take_turns_with_a_backlog(take):
    enqueue("a", 20)
    enqueue("", 20)
    enqueue("b", 20, queue="other")
    counts = Counter(each.payload["tag"] for _ in range(9) for each in take(1))
    assert counts == {"a": 3, "": 3, "b": 3}


def test_a_paused_queue_and_an_unknown_name_are_passed_over(take):
    enqueue("a", 1, queue="paused")
    operations.pause("paused")
    Job.objects.filter(pk=enqueue("z", 1)[0].pk).update(type="unknown")
    enqueue("b", 1)
    assert names(take(5)) == "b0"


def test_tenants_take_turns_in_the_line_for_a_concurrency_key():
    enqueue("b", 4, concurrency_key="k")
    enqueue("a", 2, concurrency_key="k")
    enqueue("", 1, concurrency_key="k")
    tags = [each.payload["tag"] for each in testing.drain()]
    assert sorted(tags[:3]) == ["", "a", "b"]


def test_a_tenant_passes_another_whose_backlog_is_not_promoted_yet(monkeypatch):
    monkeypatch.setattr(due, "BATCH_SIZE", 6)
    for number in range(20):
        enqueue("a", 1, concurrency_key=f"k{number}")
    [late] = enqueue("b", 1, concurrency_key="other")
    admission.promote_behind_backlogs()
    assert late.current().gate == Gate.FAIR


def test_a_job_keeps_its_turns_when_it_is_handed_back_recovered_or_retried():
    @job(fair_key="{tenant}", retry=Retry(backoff=0))
    def fails(tenant: str):
        raise OSError

    first = fails.enqueue(tenant="a")
    release_unstarted(claim())
    expire(*claim())
    recovery.sweep()
    run(*claim())
    attempts = Job.objects.attempts(first.root_job_id)
    assert list(attempts.values_list("gate", "fair_key")) == [("FAIR", "a")] * 3


def test_partitions_take_their_parents_turns(tmp_path):
    load_parts.using(fair_key="a").enqueue(directory=str(tmp_path), parts=3, max_parallel=1)
    assert {(each.gate, each.fair_key) for each in testing.drain()} == {("FAIR", "a")}


@pytest.mark.db("postgresql", "mysql")
@pytest.mark.django_db(transaction=True)
def test_a_worker_claims_others_in_place_of_jobs_that_are_being_claimed():
    enqueue("b", 4)
    enqueue("a", 4)
    with transaction.atomic(), elsewhere() as other:
        assert names(claim(3)) == "b0 a0 b1"
        assert sorted(names(other(claim, 4).result()).split()) == ["a1", "a2", "b2", "b3"]


def plain_choice(jobs, wanted, last):
    """What `turns.choose` gives, worked out one job at a time from the whole line."""
    chosen = []
    for priority, level in groupby(sorted(jobs, key=lambda j: -j.priority), lambda j: j.priority):
        waiting, key = list(level), last.get(priority, "")
        while waiting:
            keys = {each.fair_key for each in waiting}
            key = max({other for other in keys if other < key} or keys)
            chosen.append(next(each for each in waiting if each.fair_key == key))
            waiting.remove(chosen[-1])
    return [each.pk for each in chosen[:wanted]]


KEYS = st.sampled_from(["", *"abcde"])


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(KEYS, st.integers(0, 1), st.integers(1, 6)), min_size=1, max_size=8),
    st.integers(1, 25),
    st.dictionaries(st.integers(0, 1), KEYS),
)
def test_reading_a_line_in_pages_chooses_what_reading_all_of_it_would(
    monkeypatch, runs, wanted, last
):
    monkeypatch.setattr(lists, "PAGE", 3)
    Job.objects.all().delete()
    jobs = [
        Job.first_attempt(type="record", gate="FAIR", fair_key=key, priority=priority)
        for key, priority, count in runs
        for _ in range(count)
    ]
    insert_and_announce(jobs)
    chosen = turns.choose(lists_at(Gate.FAIR), "default", wanted, last)
    assert [place.pk for place in chosen] == plain_choice(jobs, wanted, last)
