"""Real Celery workers on a real RabbitMQ."""

import os

import pytest
from kombu import Connection, pools

from batchmeta.definitions import relays
from tests.celery_bridge import jobs as own
from tests.celery_bridge.conftest import Site, _own_relays  # noqa: F401
from tests.celery_bridge.test_workers import (  # noqa: F401
    completed,
    test_a_process_that_exits_right_after_its_enqueue_still_sends,
    test_every_kind_of_work_gets_its_message,
    test_the_second_broker_is_used_while_the_first_is_down,
    written,
)
from tests.support.postgres import free_port
from tests.support.processes import wait_until
from tests.support.queue import statuses
from tests.support.servers import serving
from tests.testapp import jobs

pytestmark = pytest.mark.db("postgresql")

ERLANG_OPTIONS = "-kernel inet_dist_use_interface {127,0,0,1} +S 1 +sbwt none +sbwtdio none"


class RabbitMQ:
    def __init__(self, port, log):
        self.port, self.url, self.log = port, f"amqp://guest:guest@127.0.0.1:{port}//", log

    def timeouts(self):
        return self.log.read_text().count("precondition_failed: delivery acknowledgement")

    def length(self, queue):
        with Connection(self.url) as connection:
            return connection.channel().queue_declare(queue, passive=True).message_count

    def clear(self):
        pools.reset()  # Their connections remember which queues they have declared.
        with Connection(self.url) as connection:
            connection.channel().queue_delete("celery")


@pytest.fixture(scope="session")
def rabbitmq(programs, tmp_path_factory):
    directory, binaries = tmp_path_factory.mktemp("rabbitmq"), programs / "rabbitmq/bin"
    port, names_port = free_port(), free_port()
    (directory / "rabbitmq.conf").write_text(f"listeners.tcp.1 = 127.0.0.1:{port}\n")
    environment = {
        "PATH": f"{binaries}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(directory),
        "LANG": "C.UTF-8",
        "ERL_EPMD_ADDRESS": "127.0.0.1",
        "ERL_EPMD_PORT": str(names_port),
        "ERL_FLAGS": ERLANG_OPTIONS,
        "RABBITMQ_NODENAME": "rabbit@localhost",
        "RABBITMQ_DIST_PORT": str(free_port()),
        "RABBITMQ_CONFIG_FILE": str(directory / "rabbitmq.conf"),
        "RABBITMQ_ENABLED_PLUGINS_FILE": str(directory / "plugins"),
        "RABBITMQ_MNESIA_BASE": str(directory / "data"),
        "RABBITMQ_LOG_BASE": str(directory),
        "RABBITMQ_LOGS": "-",
        # It looks for messages past their timeout only once a minute otherwise.
        "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "-rabbit channel_tick_interval 200",
    }
    with (
        (directory / "log").open("w") as log,
        serving(names_port, binaries / "epmd", env=environment),
        serving(port, binaries / "rabbitmq-server", env=environment, stdout=log),
    ):
        yield RabbitMQ(port, directory / "log")


@pytest.fixture
def site(processes, rabbitmq):
    yield Site(processes, rabbitmq)
    for messenger in relays.installed:
        messenger.flush()
    processes.close()
    processes.started.clear()
    rabbitmq.clear()


def consumer_timeout(seconds):
    return {"task_queues": {"celery": {"queue_arguments": {"x-consumer-timeout": seconds * 1000}}}}


def test_a_batch_job_is_handed_back_before_the_consumer_timeout(site):
    site.set_up(consumer_timeout(2)).worker(slots=1)
    load = own.slow_to_begin.enqueue(seconds=1.4)
    completed(load)
    assert statuses(load) == ["INTERRUPTED", "COMPLETED"]
    assert written("") == [*range(15)]


@pytest.mark.parametrize("pool", ["prefork", "threads", "solo"])
def test_a_worker_outlives_the_consumer_timeout_of_a_message_behind_a_long_job(site, points, pool):
    worker = site.set_up(consumer_timeout(1)).worker("--pool", pool, slots=1)
    earlier = site.broker.timeouts()
    points.order("plain", "hold")
    plain = jobs.visit.enqueue(directory=points.directory, point="plain")
    points.reached("plain")
    site.app.send_task("own")
    wait_until(lambda: site.broker.timeouts() > earlier)
    points.release("plain")

    completed(plain)
    wait_until(lambda: written("own") or not worker.is_alive())
    assert worker.is_alive()
    completed(jobs.record.enqueue(number=1))
    assert statuses(plain) == ["COMPLETED"]
    # The other pools also run the copy that they had fetched, as after any lost connection.
    assert written("own") == [1] or pool != "prefork"
