"""Real Celery workers on a real Redis. No `batch worker` runs, and beat only if a test says so."""

import signal
import time
from collections import Counter
from contextlib import closing
from datetime import timedelta
from itertools import pairwise

import pytest
from django.db import transaction
from django.urls import reverse

from batchmeta import Rate, operations
from batchmeta.definitions import relays
from batchmeta.models import Job, StepExecution, Wait, Worker
from batchmeta.reports.overview import problems, queue_states
from batchmeta.reports.waiting import reasons
from tests.celery_bridge import jobs as own
from tests.celery_bridge.conftest import RedisServer
from tests.support.postgres import free_port
from tests.support.processes import wait_until
from tests.support.queue import finished, statuses
from tests.testapp import jobs
from tests.testapp.models import Row

pytestmark = [pytest.mark.db("postgresql"), pytest.mark.slow]


def written(tag):
    return sorted(Row.objects.filter(tag=tag).values_list("number", flat=True))


def completed(job):
    last = finished(job)
    assert last.status == "COMPLETED", last.error
    return last


def causes(job):
    return [reason.cause for reason in reasons(job.current())]


def test_every_kind_of_work_gets_its_message(site, points):
    site.set_up().worker()

    # The second partition can only get there on another process, while the first is held.
    points.order("chunk-0", "hold")
    parts = jobs.load_parts.enqueue(directory=points.directory, parts=3)
    assert points.reached("chunk-0") != points.reached("chunk-20")
    points.release("chunk-0")
    completed(parts)
    assert (written("part"), written("after")) == ([*range(60)], [60])

    completed(jobs.fan_out.enqueue(directory=points.directory, count=20, max_parallel=3))
    assert written("child") == [*range(20)]

    retried = own.fails_once.enqueue()
    completed(retried)
    assert statuses(retried) == ["FAILED", "COMPLETED"]

    points.order("chunk-70", "hold")
    load = jobs.plain_load.enqueue(directory=points.directory)
    points.reached("chunk-70")
    operations.stop(execution := load.current().execution_id)
    points.release("chunk-70")
    assert finished(load).status == "CANCELLED"
    completed(operations.restart(execution))
    assert written("first") == [*range(100)]

    zones = own.swaps_time_zone.enqueue_many([{}] * 5)
    assert {completed(job).result for job in zones} == {"UTC"}


def test_a_sleep_ends_and_a_message_arrives_without_beat(site):
    site.set_up().worker()
    queued = own.approved.enqueue()
    wait_until(Wait.objects.active().filter(name="approval", check_at=None).exists)
    operations.send(queued.job_id, "approval", "yes")
    assert completed(queued).result == "yes"


def test_limits_hold_over_the_pool_and_free_up_without_beat(site, tmp_path):
    site.set_up().worker()
    exclusive = jobs.exclusive.using(concurrency_key="k")
    for job in [exclusive.enqueue(directory=str(tmp_path), key="k", number=n) for n in range(10)]:
        completed(job)
    assert written("k") == [*range(10)]

    limited = jobs.timed.using(rate=Rate(1, per=0.3, key="r")).enqueue_many([{}] * 4)
    starts = sorted(completed(job).result[0] for job in limited)
    assert min(later - earlier for earlier, later in pairwise(starts)) > 0.25


def test_early_and_repeated_messages_change_nothing(site, points):
    worker = site.set_up().worker()

    def send_five():
        done = worker.output.count("succeeded in")
        for _ in range(5):
            site.app.send_task("batchmeta.work", ["celery", time.time()])
        wait_until(lambda: worker.output.count("succeeded in") >= done + 5)

    later = jobs.record.using(run_after=timedelta(hours=1)).enqueue(number=1)
    points.order("chunk-30", "hold")
    with transaction.atomic():
        load = jobs.load.enqueue(directory=points.directory)
        send_five()
    points.reached("chunk-30")
    send_five()
    points.release("chunk-30")
    completed(load)
    send_five()
    assert (statuses(load), statuses(later)) == (["COMPLETED"], ["QUEUED"])
    assert written("first") == written("second") == [*range(100)]


def test_beat_makes_up_for_a_flushed_broker_and_a_killed_worker_and_keeps_schedules(site, points):
    # The site's own entry of that name takes the place of ours.
    entry = {"task": "batchmeta.maintain", "schedule": 0.5}
    site.set_up({"beat_schedule": {"batchmeta": entry}})
    points.order("chunk-30", "hold")
    load = jobs.plain_load.enqueue(directory=points.directory)
    assert site.waiting() == 1
    site.broker.client.flushall()

    doomed = site.worker(LEASE_SECONDS=2)
    assert statuses(load) == ["QUEUED"]
    site.beat()
    points.reached("chunk-30")
    doomed.signal_group(signal.SIGKILL)
    site.broker.client.flushall()
    site.worker(env={"TICK": "1"})
    completed(load)
    assert statuses(load) == ["INTERRUPTED", "COMPLETED"]
    assert written("first") == [*range(100)]

    ticks = Row.objects.exclude(tag="first")
    wait_until(lambda: ticks.count() >= 2)
    assert set(Counter(ticks.values_list("tag", flat=True)).values()) == {1}


def test_time_limits(site, points):
    worker = site.set_up().worker("--soft-time-limit=6", "--time-limit=7")
    load = jobs.plain_load.enqueue(directory=points.directory, rows=650, pause=0.1)
    endless = own.has_no_checkpoint.enqueue()

    assert "about to pass its worker's time limit" in finished(endless).error
    assert statuses(endless) == ["FAILED"]
    last = completed(load)
    assert set(statuses(load)[:-1]) == {"INTERRUPTED"}
    assert (last.failures, last.recoveries) == (0, 0)
    assert written("first") == [*range(650)]
    assert "time limit (" not in worker.output


def test_the_visibility_timeout_hands_a_job_back_but_only_once_it_has_got_further(site):
    site.set_up({"broker_transport_options": {"visibility_timeout": 1}}).worker(slots=1)
    load = own.slow_to_begin.enqueue(seconds=0.9)
    completed(load)
    assert statuses(load) == ["INTERRUPTED", "COMPLETED"]
    assert written("") == [*range(15)]


@pytest.mark.parametrize("pool", ["prefork", "threads", "solo"])
def test_a_warm_shutdown_hands_a_batch_job_back_and_waits_for_a_plain_one(site, points, pool):
    worker = site.set_up().worker("--pool", pool)
    load = jobs.plain_load.enqueue(directory=points.directory, rows=10_000, pause=0.05)
    points.reached("chunk-10")
    if pool != "solo":
        points.order("plain", "hold")
        plain = jobs.visit.enqueue(directory=points.directory, point="plain")
        points.reached("plain")

    worker.send_signal(signal.SIGTERM)
    wait_until(lambda: statuses(load)[0] == "INTERRUPTED")
    if pool != "solo":
        assert Worker.objects.get().stopping
        points.release("plain")
        completed(plain)
    assert worker.finish() == 0
    assert not Worker.objects.exists()
    last = load.current()
    assert (last.status, last.failures, last.recoveries) == ("RETRY_PENDING", 0, 0)
    committed = sum(StepExecution.objects.values_list("write_count", flat=True))
    assert written("first") == [*range(committed)]
    assert site.waiting()  # For the next worker.


def test_a_backlog_neither_floods_the_broker_nor_starves_the_sites_tasks(site):
    site.set_up()
    jobs.timed.enqueue_many([{"seconds": 0.05}] * 5000)
    assert site.waiting() == 1
    # As after an hour's enqueues and beats with no worker.
    for _ in range(100):
        site.app.send_task("batchmeta.work", ["celery", time.time()])
    site.app.send_task("own")
    site.worker()

    wait_until(lambda: written("own"))
    done = Job.objects.filter(status="COMPLETED")
    so_far = done.count()
    wait_until(lambda: done.count() > so_far + 100)
    assert so_far < 500
    assert site.waiting() + site.broker.client.hlen("unacked") < 10


def test_queues_and_what_the_admin_says(site, admin_client):
    site.set_up(queues={"default": "celery", "imports": "heavy", "mail": "heavy"})
    overview = reverse("admin:batchmeta_overview_changelist")
    assert "<code>celery worker</code>" in admin_client.get(overview).text

    site.worker("-Q", "heavy")
    assert (Worker.objects.get().queues, Worker.objects.get().threads) == (["imports", "mail"], 2)
    assert list(problems(queue_states(), 1, None)) == []
    assert "No worker is alive" not in admin_client.get(overview).text

    elsewhere = [jobs.record.using(queue=name).enqueue(number=1) for name in ("default", "gpu")]
    operations.pause("mail")
    paused = jobs.record.using(queue="mail").enqueue(number=2)
    completed(jobs.record.using(queue="imports").enqueue(number=3))
    assert [causes(job) for job in [*elsewhere, paused]] == [["no_worker"]] * 2 + [["paused"]]
    assert site.waiting("celery") >= 1
    operations.resume("mail")
    completed(paused)
    assert written("") == [2, 3]


def test_a_process_that_exits_right_after_its_enqueue_still_sends(site):
    script = (
        "import django, tests.celery_bridge.site; django.setup(); "
        "from tests.testapp import jobs; jobs.record.enqueue(number=1)"
    )
    assert site.set_up().python("-c", script).finish() == 0
    assert site.waiting() == 1


def test_an_enqueue_does_not_wait_for_a_broker_that_is_frozen_or_gone(site, caplog):
    site.set_up()
    site.broker.process.send_signal(signal.SIGSTOP)
    for number in range(3):
        jobs.record.enqueue(number=number)  # A send would block here for good.
    site.broker.close()
    wait_until(lambda: "broker cannot be told" in caplog.text)
    assert Job.objects.count() == 3


def test_the_second_broker_is_used_while_the_first_is_down(site, caplog):
    down = [site.broker.url.replace(str(site.broker.port), str(free_port())) for _ in range(2)]
    site.set_up({"broker_url": [*down, site.broker.url]})
    jobs.record.enqueue(number=1)
    relays.installed[0].flush()
    assert "broker cannot be told" not in caplog.text
    wait_until(lambda: site.waiting() == 1)


@pytest.mark.parametrize("retries", [True, False])
def test_the_second_broker_is_used_once_the_first_has_died(site, tmp_path, retries):
    with closing(RedisServer(tmp_path)) as first:
        site.set_up({"broker_url": f"{first.url};{site.broker.url}", "task_publish_retry": retries})
        jobs.record.enqueue(number=1)
        assert (site.waiting(), first.length("celery")) == (0, 1)
    jobs.record.enqueue(number=2)
    assert site.waiting() == 1
