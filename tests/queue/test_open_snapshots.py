"""While an old snapshot is open, a worker's statements cost no more, and miss no job."""

import json
from contextlib import contextmanager
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection, transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from batchmeta import Debounce, Rate, batch_job, operations
from batchmeta.api.metrics import Collector
from batchmeta.definitions import registry
from batchmeta.definitions.statuses import Gate, JobStatus
from batchmeta.lifecycle import parents, recovery
from batchmeta.lifecycle.cancel import release_unstarted
from batchmeta.lifecycle.completions import complete_many, complete_one
from batchmeta.lifecycle.finish import end_owned
from batchmeta.lifecycle.outcomes import AttemptOutcome
from batchmeta.models import Child, FanOut, Job, clock
from batchmeta.queue import admission, bookmarks, claims, transitions, waiting
from batchmeta.queue.limits import due, turns
from batchmeta.queue.limits.lists import Lists, lists_at
from batchmeta.queue.poll import poll
from batchmeta.worker import leases
from batchmeta.worker.heartbeat import Heartbeat
from batchmeta.worker.maintenance import Maintenance
from tests.support.processes import wait_until
from tests.support.queue import elsewhere, expire, numbers, run
from tests.testapp.jobs import record

pytestmark = [pytest.mark.db("postgresql"), pytest.mark.django_db(transaction=True)]

JOBS = 20_000
TABLE = Job._meta.db_table
BUFFERS = """
    SELECT heap_blks_read + heap_blks_hit + idx_blks_read + idx_blks_hit
    FROM pg_statio_user_tables WHERE relname = %s
"""


@contextmanager
def in_open_transaction(work):
    """Do some work on another connection, and commit it when the block ends."""
    block = transaction.atomic()
    with elsewhere() as start:
        start(block.__enter__).result()
        try:
            yield start(work).result()
        finally:
            start(block.__exit__, None, None, None).result()


def execute(sql, *params):
    with connection.cursor() as cursor:
        cursor.execute(sql, params or None)
        return cursor.fetchone()[0] if cursor.description else None


def take_snapshot():
    execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
    return execute("SELECT 1")


def enqueue(*numbers, **options):
    return record.using(**options).enqueue_many({"number": n} for n in numbers)


def claim(limit=10):
    found, claimer = poll(), claims.Claimer("worker", registry.runnable())
    return claimer.claim(found.ready_queues, limit, found.fair_queues)


def buffers(work, table=TABLE):
    def read():
        if connection.pg_version < 150000:
            pytest.skip("The server cannot be made to report its counts at once.")
        execute("SELECT pg_stat_force_next_flush()")
        return execute(BUFFERS, table)

    before = read()
    work()
    return read() - before


def costs():
    """Return the buffers of `jobs` that each of a worker's repeated steps reads."""
    claimer, held, found = claims.Claimer("worker", registry.runnable()), [], {}

    def measure(name, work):
        found[name] = buffers(work)

    measure("idle poll", poll)
    enqueue(1, 2, 3)
    measure("claim", lambda: held.extend(claimer.claim(["default"], 2)))
    measure("poll", poll)
    measure("poll of a queue", lambda: poll(["default"]))
    measure("renewal", lambda: leases._extend(held, 30))
    measure("cancel requests", lambda: claims.still_claimed(held, JobStatus.RUNNING))
    measure("atomic completion", transaction.atomic(lambda: complete_one(held[0])))
    measure("hand-back", lambda: release_unstarted(held[1:]))
    again = claim()
    measure("completion", lambda: complete_many(again))
    for tenant in "ab":
        enqueue(1, 2, fair_key=tenant)
    measure("fair claim", lambda: held.extend(claimer.claim(["default"], 4, ["default"])))
    complete_many(held[2:])
    enqueue(1, run_after=timedelta())
    measure("due jobs", admission.promote_due)
    measure("backlogs", admission.promote_behind_backlogs)
    short = claim()
    leases._extend(short, 0.001)
    wait_until(lambda: short[0].current().lease_expires_at < clock.now())
    measure("recovery", recovery.sweep)
    enqueue(1, 2, rate=Rate(1000, key="rate"))
    measure("rate", admission.promote_due)
    for gate in (Gate.BLOCKED, Gate.THROTTLED):
        measure(gate.value, lambda gate=gate: admission.serve_waiting_lists(gate))
    measure("heartbeat", lambda: Heartbeat("worker", [], 1).renew(clock.now()))
    rest = claim()
    assert len(rest) == 3
    complete_many(rest)
    return found


def churn(count):
    """Pass jobs through every list, as workers would."""
    [pattern] = enqueue(0, run_after=timedelta())
    fresh = {"job_id": "fresh", "root_job_id": "fresh", "queued_at": "clock_timestamp()"}
    fresh |= {"not_before": "clock_timestamp()", "placed_by": "pg_current_xact_id()::text::bigint"}
    columns = [field.column for field in Job._meta.concrete_fields if not field.primary_key]
    execute(
        f"INSERT INTO {TABLE} ({', '.join(columns)}) "
        f"SELECT {', '.join(fresh.get(name, name) for name in columns)} FROM {TABLE}, "
        "(SELECT gen_random_uuid() AS fresh FROM generate_series(2, %s)) AS copies WHERE id = %s",
        *(count, pattern.pk),
    )
    jobs = Job.objects.filter(pk__gte=pattern.pk)
    limited = jobs.filter(pk__gte=pattern.pk + count * 3 // 4)
    limited.update(gate=Gate.BLOCKED, concurrency_key="key")
    limited.update(gate=Gate.THROTTLED, concurrency_key=None, rate_key="rate")
    limited.update(gate=Gate.FAIR, fair_key="a")
    jobs.filter(gate=Gate.DELAYED).update(gate=Gate.OPEN)
    jobs.update(status="RUNNING", lease_expires_at=clock.Now(), placed_by=None)
    jobs.update(status="COMPLETED", lease_expires_at=None, completion_time=clock.Now())


@pytest.mark.slow
@pytest.mark.parametrize("analysed", ["never", "before", "after"])
def test_repeated_statements_read_about_as_much_as_on_a_fresh_table(analysed):
    execute(f"ALTER TABLE {TABLE} SET (autovacuum_enabled = false)")
    try:
        churn(2000)  # Or the planner would read the table whole.
        execute(f"VACUUM FULL {'ANALYZE' * (analysed == 'before')} {TABLE}")
        fresh = costs()
        with in_open_transaction(take_snapshot):
            churn(JOBS)
            if analysed == "after":
                execute(f"ANALYZE {TABLE}")
            assert buffers(poll) > 5 * fresh["idle poll"]
            bookmarks.keep()
            poll()
            choked = costs()
    finally:
        execute(f"ALTER TABLE {TABLE} RESET (autovacuum_enabled)")
    assert {name: cost for name, cost in choked.items() if cost > 3 * fresh[name]} == {}


def waiting_parent(children, **options):
    @batch_job
    def parent(run):
        run.jobs("each", record, ({"number": n} for n in range(children)), **options)

    parent.enqueue()
    waiting = run(*claim())
    execute(f"ANALYZE {TABLE}, {Child._meta.db_table}")
    return waiting


@pytest.fixture
def without_autovacuum():
    """The counts would include what it reads, and the dead rows of earlier tests."""
    tables = TABLE, Child._meta.db_table
    for table in tables:
        execute(f"ALTER TABLE {table} SET (autovacuum_enabled = false)")
        execute(f"VACUUM FULL {table}")
    yield
    for table in tables:
        execute(f"ALTER TABLE {table} RESET (autovacuum_enabled)")


@pytest.mark.slow
@pytest.mark.usefixtures("without_autovacuum")
@pytest.mark.parametrize("fan_outs_analysed", [False, True])
def test_the_end_of_a_child_reads_no_sibling_that_has_ended(fan_outs_analysed):
    def costs():
        ending = claim(1)
        return buffers(lambda: complete_many(ending)), buffers(parents.sweep)

    parent = waiting_parent(4003)
    if fan_outs_analysed:
        execute(f"ANALYZE {FanOut._meta.db_table}")
    with in_open_transaction(take_snapshot):
        fresh = costs()
        assert max(fresh) < 500
        complete_many(claim(4000))
        for before, after in zip(fresh, costs(), strict=True):
            assert after < 1.5 * before
        assert parent.current().status == "WAITING"
        complete_many(claim())
        assert parent.current().status == "QUEUED"


@pytest.mark.usefixtures("without_autovacuum")
def test_passing_a_turn_does_not_visit_each_earlier_child():
    waiting_parent(3010, max_parallel=1)
    with in_open_transaction(take_snapshot):
        earlier = Child.objects.filter(position__range=(1, 3000))
        earlier.update(role="TURN"), earlier.update(role="OWN")
        ending = claim()
        assert buffers(lambda: complete_many(ending), Child._meta.db_table) < 500
        assert numbers(claim()) == [3001]


def test_a_worker_keeps_bookmarks_only_while_an_old_snapshot_is_open(monkeypatch):
    monkeypatch.setattr(bookmarks, "KEEP_SECONDS", 0)
    monkeypatch.setattr(bookmarks, "OLD_SECONDS", 3600)
    monkeypatch.setattr(bookmarks, "OLD_TRANSACTIONS", 10**9)
    with in_open_transaction(take_snapshot):
        Maintenance([]).run_once()
        assert not bookmarks.are_kept()
        monkeypatch.setattr(bookmarks, "OLD_SECONDS", 0)
        Maintenance([]).run_once()
        assert bookmarks.are_kept()
    monkeypatch.setattr(bookmarks, "OLD_SECONDS", 3600)
    Maintenance([]).run_once()
    assert not bookmarks.are_kept()


@pytest.mark.slow
def test_status_and_the_metrics_show_the_oldest_snapshot():
    def status(*arguments):
        call_command("batch", "status", *arguments, stdout=(output := StringIO()))
        return output.getvalue()

    with in_open_transaction(take_snapshot):
        enqueue(1)
        wait_until(lambda: "Oldest snapshot: process" in status())
        assert json.loads(status("--json"))["oldest_snapshot"]["transactions"] >= 1
        assert "dead rows" not in status()
        with pytest.raises(CommandError, match="dead rows are kept for process"):
            status("--check", "--max-snapshot-age=1s")
        samples = {each.name: each.value for m in Collector().collect() for each in m.samples}
        assert samples["batchmeta_oldest_snapshot_seconds"] >= 1
        assert samples["batchmeta_oldest_snapshot_transactions"] >= 1


def go_past():
    """Have the bookmarks move past everything that is queued so far."""
    enqueue(-1)
    complete_many(claim())
    assert claim() == []


@pytest.mark.parametrize("options", [{}, {"fair_key": "a"}, {"concurrency_key": "k"}])
def test_a_job_that_commits_late_is_claimed_at_once(options):
    bookmarks.keep()
    with in_open_transaction(lambda: enqueue(1, **options)):
        go_past()
    admission.promote_due()
    assert numbers(claim()) == [1]


def wake_again(job):
    job = job.current()
    waiting.wait(job)
    claim()
    waiting.wake(job)


def lose(job):
    leases._extend([job], 0.05)
    wait_until(recovery.sweep)


def backdate(job):
    expire(job)
    assert recovery.sweep() == 1


def retry(job):
    end_owned(job, AttemptOutcome.cancelled())
    operations.retry(job.job_id)


@pytest.mark.parametrize(
    "back", [lambda job: release_unstarted([job]), wake_again, lose, backdate, retry]
)
def test_a_job_that_returns_to_the_queue_is_claimed_at_once(back):
    bookmarks.keep()
    enqueue(1)
    [job] = claim()
    go_past()
    back(job)
    assert numbers(claim()) == [1]


def test_a_debounced_job_is_found_at_the_time_to_which_it_is_postponed():
    bookmarks.keep()
    for number in range(2):
        job = record.using(debounce=Debounce("k", 60)).enqueue(number=number)
        assert poll().next_due == job.current().not_before


def test_priorities_and_pauses_apply_as_ever():
    bookmarks.keep()
    operations.pause("mail")
    enqueue(1, queue="mail")
    go_past()
    enqueue(2), enqueue(3, priority=1)
    assert numbers(claim(1)) == [3]
    operations.resume("mail")
    assert numbers(claim()) == [1, 2]


def test_a_job_whose_claim_rolls_back_is_not_forgotten():
    bookmarks.keep()
    enqueue(1)
    with transaction.atomic():
        assert (numbers(claim()), claim()) == ([1], [])
        transaction.set_rollback(True)
    assert numbers(claim()) == [1]


def test_with_too_many_lists_they_are_read_from_their_start(monkeypatch):
    monkeypatch.setattr(bookmarks, "MOST_LISTS", 3)
    bookmarks.keep()
    claim()
    for number in range(4):
        enqueue(number, fair_key=str(number))
    assert numbers(claim()) == [3, 2, 1, 0]
    assert not bookmarks.are_kept()


GATES = [gate for gate in Gate if gate != Gate.HELD]
PLACES = st.fixed_dictionaries(
    {
        "gate": st.sampled_from(GATES),
        "priority": st.integers(0, 1),
        "fair_key": st.sampled_from(["", "a", "b"]),
        "key": st.sampled_from("xy"),
        "age": st.integers(-2, 6),
    }
)


def answers(at):
    """Return all that workers ask of the lists."""
    found = [turns.choose(at(Gate.FAIR), "x", 3, {0: "b"})]
    found.append(at(Gate.OPEN).firsts("xy", 2, "pk"))
    for gate in (Gate.BLOCKED, Gate.THROTTLED):
        found += at(gate).firsts("xy", 2, "pk"), sorted(at(gate).page("x", 99))
        found.append(turns.choose(at(gate), "y", 2, {}))
    return found


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 7), st.none() | PLACES, st.booleans()), max_size=25))
def test_bookmarks_give_what_reading_from_the_start_gives(monkeypatch, moves):
    def check():
        assert answers(lists_at) == answers(lambda gate: Lists(gate, Job.objects.at_gate(gate)))
        delayed = Job.objects.at_gate(Gate.DELAYED).order_by("not_before")
        is_due = delayed.filter(not_before__lte=now).values_list("pk", flat=True)
        assert [pk for pk, _ in due.oldest()] == sorted(is_due)
        assert poll().next_due == delayed.values_list("not_before", flat=True).first()

    monkeypatch.setattr(bookmarks, "MOST_SPANS", 2)
    Job.objects.all().delete()
    jobs, now = enqueue(*range(8)), clock.now()
    bookmarks.keep()
    check()
    for number, place, looks in moves:
        row = Job.objects.filter(pk=jobs[number].pk)
        if place:
            key, at = place["key"], now - timedelta(hours=place["age"])
            row.update(
                **{name: place[name] for name in ("gate", "priority", "fair_key")},
                **dict.fromkeys(("queue", "rate_key", "concurrency_key"), key),
                **{"queued_at": at, "not_before": at, "status": "QUEUED", "slot": number},
            )
        else:
            row.update(**transitions.change(["QUEUED"], JobStatus.CANCELLED))
        if looks:
            check()
    check()
