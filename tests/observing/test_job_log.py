import io
import logging
import signal
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import DatabaseError, connection
from django.test.utils import CaptureQueriesContext

from batchmeta import Secret, job, testing
from batchmeta.models import Job, LogLine
from batchmeta.reports import jobs as reports
from batchmeta.utils import masked, text
from batchmeta.worker.runners.job_log import JobLog
from tests.support.processes import wait_until
from tests.support.queue import finished
from tests.testapp.models import Row

pytestmark = pytest.mark.django_db


def lines(queued):
    return reports.log([*Job.objects.attempts(queued.root_job_id)]).lines


def messages(queued):
    return [line.message for _, line in lines(queued)]


def logged_by(function):
    queued = job(function).enqueue()
    testing.drain()
    return messages(queued)


@pytest.fixture
def new_logger(request):
    """Make a logger with a handler, and return it with what that handler prints."""

    def make(name, level=logging.NOTSET, propagate=True):
        logger, stream = logging.getLogger(f"{request.node.name}.{name}"), io.StringIO()
        logger.handlers, logger.propagate = [logging.StreamHandler(stream)], propagate
        logger.setLevel(level)
        return logger, stream

    return make


def test_info_is_kept_and_the_site_s_handlers_show_what_they_did(new_logger):
    loggers = [
        new_logger("unset"),
        new_logger("apart", propagate=False),
        new_logger("verbose", logging.DEBUG),
        new_logger("quiet", logging.WARNING),
    ]

    def speak():
        for number, (logger, _) in enumerate(loggers):
            for level in ("debug", "info", "warning"):
                getattr(logger, level)("%s%d", level[0], number)

    assert logged_by(speak) == ["i0", "w0", "i1", "w1", "i2", "w2", "w3"]
    speak()
    shown = [stream.getvalue().split() for _, stream in loggers]
    assert shown == [["w0"] * 2, ["w1"] * 2, ["d2", "i2", "w2"] * 2, ["w3"] * 2]
    assert LogLine.objects.count() == 7


def test_a_logger_with_no_handler_still_reaches_the_last_resort(new_logger, capsys):
    def speak():
        logger, _ = new_logger("made in the job", propagate=False)
        logger.handlers = []
        logger.info("quiet")
        logger.warning("loud")

    assert logged_by(speak) == ["quiet", "loud"]
    assert capsys.readouterr().err == "loud\n"


def test_other_threads_log_as_they_did_while_a_job_runs(new_logger):
    logger, stream = new_logger("shared")

    def speak():
        logger.info("hidden")
        logger.warning("shown")
        logger.handle(logging.makeLogRecord({"msg": "forwarded", "levelno": logging.INFO}))

    def wait_for_thread():
        with ThreadPoolExecutor() as pool:
            pool.submit(speak).result()

    assert logged_by(wait_for_thread) == []
    assert stream.getvalue().split() == ["shown", "forwarded"]


def test_the_root_level_is_put_back_unless_the_job_has_set_it(new_logger, caplog):
    caplog.set_level(logging.ERROR)
    (logger, stream), root = new_logger("unset"), logging.getLogger()

    def warn():
        logger.warning("hidden")

    def configure():
        root.setLevel(logging.INFO)
        logger.info("shown")

    assert (logged_by(warn), root.level) == (["hidden"], logging.ERROR)
    assert (logged_by(configure), root.level) == (["shown"], logging.INFO)
    assert stream.getvalue().split() == ["shown"]


def test_a_logger_s_filters_apply_and_a_coroutine_is_heard(new_logger):
    logger, _ = new_logger("filtered")
    logger.addFilter(lambda record: "private" not in record.msg)

    async def speak():
        logger.info("private")
        logger.info("public")

    assert logged_by(speak) == ["public"]


def test_any_record_can_be_stored_and_none_fails_the_job():
    def speak():
        logger = logging.getLogger("n" * 300)
        logger.info("%d", "no number")
        logger.info("a\0b\ud800😀")
        logger.info("x" * 10_000)
        logger.info("No exception", exc_info=True)
        logger.info("Caught", exc_info=ValueError("this"))

    unfit, odd, long, none, caught = logged_by(speak)
    assert unfit.startswith("A message cannot be printed. TypeError")
    assert (odd, len(long), none) == ("a\ufffdb\ufffd😀", 4000, "No exception")
    assert caught == "Caught\nValueError: this"


def test_a_job_that_logs_nothing_costs_no_statement(jobs):
    jobs.plain.enqueue()
    jobs.two_steps.enqueue()
    with CaptureQueriesContext(connection) as statements:
        assert len(testing.drain()) == 2
    assert not [s for s in statements if LogLine._meta.db_table in s["sql"]]


def test_each_attempt_has_its_lines_and_a_woken_parent_adds_to_its_own(jobs):
    flaky, parent = jobs.flaky.enqueue(), jobs.fan_out.enqueue()
    testing.drain()

    def numbered(queued):
        return [(n.attempt_number, n.number, n.message) for _, n in lines(queued)]

    assert numbered(flaky) == [(1, 1, "Attempt 1"), (2, 1, "Attempt 2")]
    assert numbered(parent) == [(1, 1, "From the top"), (1, 2, "From the top")]


@pytest.mark.parametrize("stored_every", [170, 10_000])
def test_the_first_and_the_last_lines_are_kept(jobs, stored_every):
    log = JobLog(queued := jobs.chatty.enqueue())
    for number in range(1, 1201):
        log.add(logging.makeLogRecord({"msg": str(number), "name": "shop"}))
        if number % stored_every == 0:
            log.store()
    log.store()
    assert messages(queued) == [str(n) for n in (*range(1, 101), *range(801, 1201))]
    assert [gap for gap, _ in lines(queued) if gap] == [700]


def test_a_log_that_cannot_be_stored_does_not_fail_its_job(jobs, caplog):
    def refuse(execute, sql, *arguments):
        if LogLine._meta.db_table in sql:
            raise DatabaseError("full")
        return execute(sql, *arguments)

    jobs.chatty.enqueue()
    with connection.execute_wrapper(refuse):
        assert [each.status for each in testing.drain()] == ["COMPLETED"]
    assert "is incomplete: DatabaseError: full" in caplog.text


def test_no_line_and_no_handler_has_the_secret_but_each_has_the_exception(jobs, caplog):
    token = "hunter" + "2"
    queued = jobs.leaky.enqueue(token=token, log_first=True)
    testing.drain(raise_errors=False)
    calling, failed = messages(queued)
    assert calling == f"Calling with {text.MASK}"
    assert f"refused {text.MASK}" in failed
    assert f"ValueError: cannot use {text.MASK}" in failed

    _, by_job, by_us = caplog.records
    for kind, error, frames in (by_job.exc_info, by_us.exc_info):
        assert (kind, type(error.__cause__).__name__) == (ValueError, "PermissionError")
        assert traceback.extract_tb(frames)[-1].name == "leaky"
        # As the handlers print it that ignore `exc_text`, such as Django's mail to the admins.
        shown = traceback.TracebackException.from_exception(error, capture_locals=True)
        assert token not in "".join(shown.format())
    assert token not in caplog.text + repr([vars(record) for record in caplog.records])


@pytest.mark.once
def test_a_masked_copy_has_groups_notes_and_circles():
    class Unprintable(Exception):
        def __str__(self):
            raise RuntimeError

    first, second = KeyError("hush"), Unprintable("hush")
    first.__context__, second.__context__ = second, first
    group = ExceptionGroup("all hush", [first, second])
    group.add_note("note hush")
    with text.masking({"token": "hush"}):
        copy = masked.exception(group)
    shown = "".join(traceback.format_exception(copy))
    assert "hush" not in shown
    assert all(part in shown for part in ("KeyError: '****", "Unprintable", "note ****", "all ***"))
    assert (masked.original(copy), first.args) == (group, ("hush",))


def test_a_structured_message_stays_a_dict(caplog):
    @job
    def structured(token: Secret[str]):
        logging.getLogger("shop").warning({"event": "call", "key": token.get_secret_value()})

    structured.enqueue(token="hush")
    testing.drain()
    assert caplog.records[0].msg == {"event": "call", "key": text.MASK}


def test_a_worker_keeps_the_log_of_a_job_that_rolls_back(jobs, worker):
    queued = jobs.atomic.enqueue(fail=True)
    process = worker("--burst")
    assert process.finish() == 0
    assert (finished(queued).status, Row.objects.count()) == ("FAILED", 0)
    assert messages(queued) == ["Wrote a row"]
    assert "Wrote a row" not in process.output


def test_running_jobs_show_their_own_lines_and_a_kill_keeps_them(jobs, worker, points):
    both = {}
    for word in ("ends", "dies"):
        points.order(word, "hold")
        both[word] = jobs.chatty.enqueue(lines=50, word=word, directory=points.directory)
    process = worker("--threads=2")
    expected = {word: [f"{word} {n}" for n in range(1, 51)] for word in both}
    wait_until(lambda: {word: messages(queued) for word, queued in both.items()} == expected)
    assert Job.objects.filter(status="RUNNING").count() == 2

    points.release("ends")
    finished(both["ends"])
    process.send_signal(signal.SIGKILL)
    process.finish()
    assert messages(both["ends"]) == [*expected["ends"], "ends is done"]
    assert messages(both["dies"]) == expected["dies"]
