"""Two processes with `acks_late`, and no result or log. Redis keeps nothing on disk."""

import time

from celery import Celery
from redis import Redis

app = Celery("bench")
app.conf.update(task_acks_late=True, task_ignore_result=True)


@app.task(name="noop")
def noop(number):
    pass


def install():
    pass


def fill(url, count):
    app.conf.broker_url = url
    with app.producer_or_acquire() as producer:
        for number in range(count):
            noop.apply_async([number], producer=producer)


def work(url, prefetch):
    app.conf.update(broker_url=url, worker_prefetch_multiplier=prefetch)
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", "--concurrency=2", "--loglevel=WARNING", *alone])


def watch(url, count):
    """Return the rate from the first message taken to the last acknowledged, and the tasks run."""
    broker = Redis.from_url(url)
    while (waiting := broker.llen("celery")) == count:
        time.sleep(0.005)
    began = time.perf_counter()
    while broker.llen("celery") or broker.hlen("unacked"):
        time.sleep(0.02)
    rate = waiting / (time.perf_counter() - began)
    app.conf.broker_url = url
    [stats] = app.control.inspect(limit=1, timeout=10).stats().values()
    return rate, stats["total"]["noop"]
