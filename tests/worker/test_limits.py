"""Limits over real worker processes, judged by what the jobs themselves saw."""

import signal
from itertools import accumulate

from batchmeta import Rate, operations
from batchmeta.models import Job, Worker
from tests.support.processes import wait_until
from tests.support.queue import finished
from tests.testapp import jobs
from tests.testapp.models import Row


def spans():
    return sorted(
        Job.objects.filter(type="timed", status="COMPLETED").values_list("result", flat=True)
    )


def wait_for_all():
    wait_until(lambda: not Job.objects.live().exists(), pause=0.1)


def test_a_rate_holds_over_workers_after_a_pause_and_behind_prefetched_jobs(processes):
    limit, period = 5, 0.5
    limited = jobs.timed.using(rate=Rate(limit, per=period), priority=1)
    operations.pause("default")
    limited.enqueue_many([{}] * 20)
    jobs.record.enqueue_many({"number": n} for n in range(200))
    for _ in range(2):
        processes.worker("--threads=2")
    wait_until(lambda: Worker.objects.count() == 2)
    operations.resume("default")
    wait_for_all()

    starts = [start for start, _ in spans()]
    assert len(starts) == 20
    assert min(b - a for a, b in zip(starts, starts[limit:], strict=False)) >= period


def test_a_running_job_does_not_keep_its_place_in_the_rate(processes, points):
    limited = jobs.visit.using(rate=Rate(1, per=0.1))
    points.order("long", "hold")
    _, second = limited.enqueue_many(
        {"directory": points.directory, "point": point} for point in ("long", "short")
    )
    processes.worker()
    assert finished(second).status == "COMPLETED"
    points.release("long")


def test_concurrency_is_reached_never_exceeded_and_outlives_a_killed_worker(processes, points):
    options = {"concurrency_key": "k", "concurrency": 3}
    for number in range(3):
        points.order(f"p{number}", "hold")
        jobs.visit.using(**options).enqueue(directory=points.directory, point=f"p{number}")
    jobs.timed.using(**options).enqueue_many([{"seconds": 0.03}] * 24)
    doomed = processes.worker(LEASE_SECONDS=2)
    for number in range(3):
        points.reached(f"p{number}")
    doomed.send_signal(signal.SIGKILL)
    assert not spans()
    for _ in range(2):
        processes.worker()
    wait_for_all()

    changes = sorted(pair for start, end in spans() for pair in ((start, 1), (end, -1)))
    assert len(changes) == 48
    assert max(accumulate(change for _, change in changes)) <= 3


def test_a_tenant_that_comes_last_does_not_wait_for_the_backlog(processes):
    jobs.record.using(fair_key="big").enqueue_many({"number": n} for n in range(300))
    jobs.record.using(fair_key="another").enqueue(number=-1)
    processes.worker("--threads=1")
    wait_until(lambda: Row.objects.count() >= 20)
    first = Row.objects.order_by("pk").values_list("number", flat=True)[:20]
    assert list(first) == [0, -1, *range(1, 19)]
