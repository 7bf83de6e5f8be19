"""What needs no worker. The broker is in this process's memory."""

import subprocess
import sys
import uuid
from types import SimpleNamespace

import pytest
from celery import Celery
from django.core.exceptions import ImproperlyConfigured
from django.db import transaction
from django.urls import reverse

from batchmeta.contrib.celery import install
from batchmeta.contrib.celery.node import Node
from batchmeta.definitions import relays
from batchmeta.models import clock
from batchmeta.worker.heartbeat import Heartbeat
from tests.docs.pages import blocks
from tests.testapp import jobs

pytestmark = pytest.mark.once


@pytest.fixture
def app():
    app = Celery(set_as_current=False, fixups=[], broker="memory://")
    app.conf.task_default_queue = uuid.uuid4().hex
    return app


def taken(app, queue=None):
    """Empty a queue, and return how many messages it had."""
    relays.installed[0].flush()
    with app.connection_for_read() as connection:
        return connection.SimpleQueue(queue or app.conf.task_default_queue).clear()


@pytest.mark.django_db(transaction=True)
def test_a_message_follows_the_commit_and_no_rollback(app, settings):
    settings.BATCHMETA = {"NOTIFY": False}
    install(app)
    with transaction.atomic():
        jobs.record.enqueue(number=1)
        transaction.set_rollback(True)
    with transaction.atomic():
        jobs.record.enqueue(number=2)
        assert taken(app) == 0
    assert taken(app) == 1


@pytest.mark.django_db(transaction=True)
def test_an_enqueue_works_with_autocommit_off(app):
    install(app)
    transaction.set_autocommit(False)
    try:
        job = jobs.record.enqueue(number=1)
        transaction.commit()
    finally:
        transaction.set_autocommit(True)
    assert job.current().status == "QUEUED"


@pytest.mark.django_db(transaction=True)
def test_a_site_in_eager_mode_sends_nothing(app):
    install(app)
    app.conf.task_always_eager = True
    jobs.record.enqueue(number=1)
    assert taken(app) == 0


@pytest.mark.django_db(transaction=True)
def test_the_sites_routes_and_beat_entries_may_come_after_install(app):
    install(app)
    app.conf.task_routes = {"batchmeta.*": {"queue": "routed"}}
    app.conf.beat_schedule = {"own": {"task": "own", "schedule": 60}}
    jobs.record.using(queue="any").enqueue(number=1)
    assert (taken(app), taken(app, "routed")) == (0, 1)
    app.finalize()
    assert app.conf.beat_schedule.keys() == {"own", "batchmeta"}
    entry = {"task": "batchmeta.maintain", "schedule": 5, "options": {"queue": "routed"}}
    assert app.conf.beat_schedule["batchmeta"] == entry


def test_the_pages_celery_py_runs_before_there_are_settings():
    (code,) = blocks("howto/running-on-celery")
    subprocess.run(["env", "-u", "DJANGO_SETTINGS_MODULE", sys.executable, "-c", code], check=True)


@pytest.mark.django_db
def test_a_job_that_is_next_does_not_promise_to_start_without_beat(app, admin_client):
    Heartbeat("node", (), 1).renew(clock.now())
    page = reverse("admin:batchmeta_job_change", args=[jobs.record.enqueue(number=1).pk])
    assert "celery beat" not in admin_client.get(page).text
    install(app)
    assert "<code>celery beat</code> must be running" in admin_client.get(page).text


@pytest.mark.parametrize(
    "options",
    [
        {"queues": ["default"]},
        {"queues": "default"},
        {"queues": {}},
        {"queues": {"*": "celery"}},
        {"queues": {"default": None}},
        {"hand_back_after": 0},
        {"hand_back_after": "60"},
    ],
)
def test_bad_options(app, options):
    with pytest.raises(ImproperlyConfigured, match=f"{next(iter(options))} must"):
        install(app, **options)


def test_other_mistakes(app):
    with pytest.raises(ImproperlyConfigured, match="takes your Celery app"):
        install("site")
    install(app)
    with pytest.raises(ImproperlyConfigured, match="already"):
        install(app)


def test_a_green_pool_is_refused(app):
    from celery.concurrency.gevent import TaskPool

    install(app)
    with pytest.raises(ImproperlyConfigured, match="gevent pool"):
        Node(SimpleNamespace(app=app, pool_cls=TaskPool), relays.installed[0].routes, 300)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("queues", [None, {"default": "routed"}])
def test_routing_and_sending_add_no_queue_that_a_plain_worker_would_consume(app, queues):
    app.conf.task_routes = {"batchmeta.*": {"queue": "routed"}}
    install(app, queues=queues)
    app.finalize()
    jobs.record.enqueue(number=1)
    assert taken(app, "routed") == 1
    assert [*app.amqp.queues] == [*app.amqp.queues.consume_from] == [app.conf.task_default_queue]


@pytest.mark.django_db(transaction=True)
def test_a_route_need_not_name_a_queue(app):
    app.conf.task_routes = {"*": {"priority": 3}}
    install(app)
    jobs.record.enqueue(number=1)
    assert taken(app) == 1
