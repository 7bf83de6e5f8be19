"""Waits and messages in the admin, the API and the commands."""

import io
import json

import pytest
from django.contrib.admin.models import LogEntry
from django.core.management import CommandError, call_command
from django.urls import reverse
from playwright.sync_api import expect

from batchmeta import Secret, batch_job, operations, testing
from batchmeta.models import Message, Wait
from batchmeta.queue import alarms
from tests.admin import pages
from tests.admin.browser import press, work
from tests.api.conftest import ok, problem
from tests.support.marks import not_on_contrary_site
from tests.tenants.middleware import tenant
from tests.waits.test_waiting import answered, started

pytestmark = pytest.mark.django_db


def page(job):
    return f"job/{job.pk}/change/"


def answer(client, job, value, wait=None):
    wait = wait or Wait.objects.active().get().pk
    return pages.post(client, f"job/{job.pk}/answer/", wait=wait, value=value)


def batch(*arguments):
    out, err = io.StringIO(), io.StringIO()
    call_command("batch", *map(str, arguments), stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def test_the_pages_say_what_a_job_waits_for(client_with, refund, nap):
    client, waiting, sleeping = (
        client_with("send_message", "launch_job"),
        started(refund),
        started(nap),
    )
    for path in (page(waiting), pages.page(waiting)):
        assert "It waits for the message approval until " in pages.read(client, path)
    text = pages.read(client, page(sleeping))
    assert "It sleeps in the step cooling off until " in text
    assert "Answer" not in text
    for path in pages.every_page(waiting):
        assert "Worker lost" not in pages.read(client, path)

    operations.send(waiting.job_id, "aproval", "hush")
    operations.send(waiting.job_id, "approval", "hush")
    text = pages.read(client, page(waiting))
    assert "has been answered, and it is about to continue. No live worker" in text
    assert "Answer" not in text
    testing.drain()
    text = pages.read(client, page(waiting))
    assert (text.count('No wait has taken it. "hush"'), text.count('Yes "hush"')) == (1, 1)


def test_a_value_is_shown_without_its_secrets(client_with, refund):
    waiting = started(refund)
    value = {
        "by": "<b>",
        "pin": Secret(8642097),
        "key": [Secret('hun"ter2')],
        "note": 'is hun"ter2',
    }
    for each in (value, None, "long" * 6000):
        operations.send(waiting.job_id, "approval", each)
    text = pages.read(client_with(), page(waiting))
    assert (
        '{"by": "<b>", "pin": "**********", "key": ["**********"], "note": "is **********"}' in text
    )
    assert ("it. null" in text, "too long to show" in text, "longlong" in text) == (
        True,
        True,
        False,
    )


def test_a_timeout_is_not_shown_as_done(client_with, refund):
    testing.expire(waiting := started(refund))
    testing.drain(raise_errors=False)
    execution, job = (pages.read(client_with(), p) for p in (pages.page(waiting), page(waiting)))
    assert execution.count("approval Timed out") == 2
    assert ("Times out again at once" in execution, "Already done" in execution) == (True, False)
    assert all("A restart or a retry fails again at once" in text for text in (execution, job))


def test_waiting_jobs_hide_no_running_one_in_the_overview(client_with, refund, nap):
    started(nap), (woken := started(refund))
    operations.send(woken.job_id, "approval")
    alarms.wake_due()
    text = pages.read(client_with(), "overview/")
    assert ("refund, execution" in text, "nap, execution" in text) == (True, False)
    assert "1 job sleeps or waits for a message." in text


def test_whoever_launched_a_job_is_told_that_it_waits(client_with, refund, nap):
    client = client_with("view_jobexecution", "launch_job", view=False)
    for job, sentence in [(refund, "when it has been answered."), (nap, "It continues in ")]:
        url = reverse("admin:batchmeta_catalogue_launched", args=[started(job).job_id])
        assert sentence in pages.words(client.get(url))


def test_only_a_permitted_user_answers_and_that_is_logged(client_with, refund):
    waiting, viewer = started(refund), client_with("cancel_job")
    assert "Answer" not in pages.read(viewer, page(waiting))
    for client in (viewer, client_with("send_message", view=False)):
        posted = {"wait": Wait.objects.get().pk}
        assert client.post(f"{pages.ROOT}job/{waiting.pk}/answer/", posted).status_code == 403
    text = answer(client_with("send_message"), waiting, "[]")
    sender = LogEntry.objects.get().user.get_username()
    assert f"Message sent by {sender}" in text
    assert Message.objects.get().sent_by == sender
    assert [each.result for each in testing.drain()] == [[]]


@pytest.mark.parametrize(
    ("value", "reason"), [("yes", "This is not JSON"), ("NaN", "be NaN"), (" ", "Type an answer")]
)
def test_a_bad_answer_is_shown_again(client_with, refund, value, reason):
    assert reason in answer(client_with("send_message"), started(refund), value)
    assert not Message.objects.exists()


def test_a_stale_page_answers_no_later_wait(client_with):
    @batch_job
    def votes(run):
        return [run.wait_for("vote"), run.wait_for("vote")]

    client, waiting = client_with("send_message"), started(votes)
    first = Wait.objects.get().pk
    refusal = "Nothing was sent. “vote” has already been answered."
    assert "Your answer to “vote” was sent" in answer(client, waiting, "null", first)
    assert refusal in answer(client, waiting, "1", first)
    testing.drain()
    for value in ("1", "", "not JSON"):
        assert refusal in answer(client, waiting, value, first)
    assert Message.objects.count() == 1


@pytest.mark.once
@pytest.mark.slow
@pytest.mark.urls("tests.admin.urls")
@pytest.mark.django_db(transaction=True)
def test_answering_in_the_browser(log_in, staff, refund):
    queued = refund.enqueue()
    browser = log_in(staff("send_message", "cancel_job"), page(queued))
    work()
    expect(browser.get_by_text("It waits for the message approval until")).to_be_visible()
    browser.get_by_label("Value").fill("{by: finance}")
    operations.send(queued.job_id, "aproval")
    expect(browser.get_by_text("No wait has taken it.")).to_be_visible()
    expect(browser.get_by_label("Value")).to_have_value("{by: finance}")
    press(browser, "Send")
    expect(browser.get_by_text("This is not JSON")).to_be_visible()
    browser.get_by_label("Value").fill('{"by": "finance"}')
    press(browser, "Send")
    work()
    expect(browser.locator("#batch-heading")).to_contain_text("Completed")
    assert queued.current().result == {"by": "finance"}


@pytest.mark.once
@pytest.mark.slow
@pytest.mark.urls("tests.admin.urls")
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("typed_first", [True, False])
def test_a_refresh_gives_no_answer_to_the_next_wait(log_in, staff, typed_first):
    @batch_job
    def both(run):
        return [run.wait_for("approval A"), run.wait_for("approval B")]

    browser = log_in(staff("send_message"), page(waiting := started(both)))
    if typed_first:
        browser.get_by_label("Value").fill('"mine"')
    answered(waiting, "theirs", "approval A")
    expect(browser.get_by_text("It waits for the message approval B")).to_be_visible()
    expect(browser.get_by_text("The job has moved on")).to_be_visible()
    if not typed_first:
        browser.get_by_label("Value").fill('"mine"')
    expect(browser.get_by_label("Value")).to_have_value('"mine"')
    press(browser, "Send")
    expect(browser.get_by_text("“approval A” has already been answered")).to_be_visible()
    expect(browser.get_by_text("The job has moved on")).to_be_hidden()
    assert Message.objects.count() == 1


def test_the_api_shows_the_wait_and_sends(caller, refund, nap):
    sender, waiting = caller("view_job", "send_message"), started(refund)
    route = f"jobs/{waiting.job_id}/"
    wait = ok(sender.get(route))["wait"]
    assert (wait["step"], wait["message"], wait["until"][-1]) == ("approval", "approval", "Z")
    assert ok(sender.get(f"jobs/{started(nap).job_id}/"))["wait"]["message"] is None

    assert not ok(sender.post(f"{route}send/", {"name": "aproval"}))["awaited"]
    assert ok(sender.post(f"{route}send/", {"name": "approval", "value": "1"}))["awaited"]
    assert Message.objects.latest("pk").sent_by.startswith("u0")
    testing.drain()
    ended = ok(sender.get(route))
    assert (ended["result"], ended["wait"]) == ("1", None)
    problem(sender.post(f"{route}send/", {"name": "approval"}), 409, "illegal_transition")


def test_a_repeated_request_sends_one_message(caller, refund):
    ann, bob = (caller("view_job", "send_message") for _ in range(2))
    route = f"jobs/{started(refund).job_id}/send/"

    def send(sender=ann, value="yes", key="k"):
        body = {"name": "approval", "value": value}
        return sender.post(route, body, **{"Idempotency-Key": key})

    first = ok(send())
    assert ok(send()) == first
    problem(send(value="no"), 409, "idempotency_conflict")
    problem(send(key="k" * 256), 400, "invalid")
    assert [ok(send(bob))["awaited"], ok(send(key="K"))["awaited"]] == [False, False]
    testing.drain()
    assert (ok(send()), Message.objects.count()) == (first, 3)


def test_the_api_refuses_bad_messages(api, caller, refund):
    route = f"jobs/{started(refund).job_id}/send/"
    problem(caller("view_job", "launch_job").post(route, {"name": "a"}), 403, "permission_denied")
    assert "name" in problem(api.post(route, {}), 400, "invalid")
    assert "valu" in problem(api.post(route, {"name": "a", "valu": 1}), 400, "invalid")
    assert "value" in problem(api.post(route, '{"name": "a", "value": NaN}'), 400, "invalid")
    problem(api.post(route, {"name": "a", "value": "x" * 1_000_001}), 413, "too_large")
    assert not Message.objects.exists()


def test_a_tenant_answers_only_its_own_jobs(settings, api, client_with, refund):
    settings.BATCHMETA = {
        **settings.BATCHMETA,
        "MIDDLEWARE": ["tests.tenants.middleware.Middleware"],
    }
    with tenant("a"):
        waiting, client = started(refund), client_with("send_message")
    route, wait = f"jobs/{waiting.job_id}/send/", Wait.objects.get().pk
    with tenant("b"):
        problem(api.post(route, {"name": "approval"}), 404, "not_found")
        assert "was sent" not in answer(client, waiting, "1", wait)
    assert not Message.objects.exists()
    with tenant("a"):
        assert "No wait has taken it" in answer(client, waiting, "2", wait)
        assert not ok(api.post(route, {"name": "approval"}))["awaited"]
    assert [each.result for each in testing.drain()] == [2]


def test_the_commands_show_the_wait_and_send(refund, monkeypatch):
    id = started(refund).job_id
    assert "It waits for the message 'approval' until " in batch("jobs")[0]
    out, warning = batch("send", id, "aproval")
    assert "'aproval' is kept" in out
    assert "It waits for the message 'approval'" in warning
    with pytest.raises(CommandError, match="not JSON"):
        batch("send", id, "approval", "yes")
    monkeypatch.setattr("sys.stdin", io.StringIO('{"by": "finance"}'))
    assert "continues" in batch("send", id, "approval", "-")[0]
    testing.drain()
    assert json.loads(batch("jobs", "--json")[0])[0]["result"] == {"by": "finance"}
    with pytest.raises(CommandError, match="is COMPLETED"):
        batch("send", id, "approval")


def test_the_commands_know_of_an_end_that_no_worker_has_seen(refund):
    late, early = started(refund, order=1), started(refund, order=2)
    testing.expire(late)
    assert "It is too late for “approval”" in batch("send", late.job_id, "approval")[0]
    batch("send", early.job_id, "approval")
    assert "has already been answered" in batch("send", early.job_id, "approval")[0]
    second, first = (each["reason"] for each in json.loads(batch("jobs", "--json")[0]))
    assert ("ran out at" in first, "has been answered" in second) == (True, True)


def test_send_says_whether_a_restart_takes_the_message(refund, broken):
    stopped, failed = started(refund, order=1), started(refund, order=2)
    operations.cancel(stopped.job_id)
    broken.add("after")
    answered(failed, "yes")
    for each in (stopped, failed):
        operations.retry(each.job_id)
    assert "is kept until" in batch("send", stopped.job_id, "approval")[0]
    said = batch("send", failed.job_id, "approval")[0]
    assert ("has already been answered" in said, "is kept until" in said) == (True, False)


@not_on_contrary_site
def test_the_commands_give_times_in_the_site_s_zone(settings, refund):
    settings.TIME_ZONE = "Asia/Tokyo"
    waiting = started(refund)
    assert " JST." in batch("jobs")[0]
    testing.expire(waiting)
    testing.drain(raise_errors=False)
    assert " JST." in batch("jobs")[0]
