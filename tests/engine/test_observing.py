"""Signals, log records, and what they and history must not show."""

import logging
from urllib.parse import urlencode

import pytest
from django.apps import apps
from django.db import connection

from batchmeta import Retry, Secret, Skip, batch_job, signals, testing
from batchmeta.logs import JobFilter
from tests.engine.jobs import Boom, boom, failing, nothing, one_step, same, write, written

pytestmark = pytest.mark.django_db


@pytest.mark.django_db(transaction=True)
def test_signals_come_in_order_and_only_a_retry_inside_the_transaction(listen):
    events, arguments = [], {}
    for name in vars(signals):
        if name.startswith(("before_", "after_", "item_")):

            def receiver(signal, sender, name=name, **given):
                events.append((name, sender, connection.in_atomic_block))
                arguments[name] = given

            listen(name, receiver)

    tolerance = {"skip": Skip(Boom), "retry": Retry(Boom, attempts=2, backoff=0)}
    execution = one_step(reader=range(4), processor=failing(same, 1), **tolerance).run()
    assert events == [
        (name, "job", name == "item_retried")
        for name in [
            *["before_job", "before_step"],
            *["before_chunk", "item_retried", "item_skipped", "after_chunk"],
            *["before_chunk", "after_chunk"],
            *["after_step", "after_job"],
        ]
    ]
    assert arguments["before_job"]["run"].execution_id == execution.id
    assert arguments["before_chunk"]["step"].name == "load"
    retried = arguments["item_retried"]
    assert (retried["phase"], retried["attempt"], type(retried["error"])) == ("process", 1, Boom)
    assert arguments["item_skipped"]["skip"].item == 1
    assert arguments["after_step"]["outcome"].write_count == 3
    assert arguments["after_job"]["execution"] == execution


def test_failures_are_announced_and_skips_that_rolled_back_are_not(listen):
    events = []
    listen("item_skipped", lambda **given: events.append("skipped"))
    listen("after_step", lambda outcome, **given: events.append(outcome.status))
    listen("after_job", lambda execution, **given: events.append(execution.status))
    writer = failing(write, 2, error=KeyError)
    with pytest.raises(KeyError):
        testing.run(one_step(processor=failing(same, 1), writer=writer, skip=Skip(Boom)))
    assert events == ["FAILED", "FAILED"]


def test_a_sender_is_a_definition_or_its_name(listen):
    job, heard = one_step(), []
    listen("before_job", lambda **given: heard.append("definition"), job)
    listen("before_job", lambda **given: heard.append("name"), "JOB".lower())
    listen("before_job", lambda **given: heard.append("other"), "other")
    testing.run(job)
    assert heard == ["definition", "name"]


def test_a_receivers_error_is_only_logged(listen, caplog):
    listen("after_chunk", lambda **given: boom())
    assert (testing.run(one_step()).status, written()) == ("COMPLETED", [*range(10)])
    assert "boom" in caplog.text


@pytest.fixture
def filtered(caplog):
    caplog.set_level(logging.INFO)
    caplog.set_level(logging.INFO, "batchmeta")
    (logger := logging.getLogger("shop")).addFilter(job_filter := JobFilter())
    yield logger
    logger.removeFilter(job_filter)


def test_records_carry_job_execution_and_step(caplog, filtered):
    @batch_job
    def job(run):
        run.step("a", lambda step: filtered.info("inside"))
        filtered.info("between")

    execution = testing.run(job)
    filtered.info("outside")
    fields = {r.getMessage(): (r.job, r.execution, r.step) for r in caplog.records}
    assert fields["Step a starts"] == fields["inside"] == ("job", execution.id, "a")
    assert (fields["between"], fields["outside"]) == (("job", execution.id, None), (None,) * 3)


@pytest.mark.parametrize(
    "commits", [False, pytest.param(True, marks=pytest.mark.django_db(transaction=True))]
)
def test_a_secret_shows_in_no_error_history_or_log(caplog, filtered, listen, commits):
    secret = "hunter2/'\\ x"
    listen("before_step", lambda **given: int(secret))

    @batch_job
    def job(run, token: Secret[str]):
        plain = token.get_secret_value()

        def leak(given):
            filtered.info("Using %s", plain)
            raise Boom(f"401 for /?{urlencode({'token': plain})}", {"token": plain})

        tolerance = {"skip": Skip(Boom), "retry": Retry(Boom)}
        run.chunks("a", reader=[{"token": plain}], processor=leak, writer=nothing, **tolerance)
        run.exit_code = plain
        run.step("b", leak)

    job.enqueue(token=secret)
    testing.drain(raise_errors=False)
    rows = [
        {name: value for name, value in row.items() if name != "secrets"}
        for model in apps.get_app_config("batchmeta").get_models()
        for row in model.objects.values()
    ]
    for text in (str(rows), caplog.text):
        assert "401 for /?token=**********" in text
        assert "hunter2" not in text
