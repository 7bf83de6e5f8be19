"""Webhooks, as a server on loopback receives them and the standard's own library verifies them."""

import jsonschema
import pytest
from django.urls import reverse
from standardwebhooks import Webhook, WebhookVerificationError

from batchmeta import Secret, batch_job, conf, job, operations, testing
from batchmeta.checks import check_deployment, check_hooks
from batchmeta.jobs import webhooks
from batchmeta.models import Job, LogLine
from tests.api.conftest import ok
from tests.hooks.conftest import HANG, HANG_UP, KEY, SECRET
from tests.support.processes import wait_until
from tests.support.queue import claim, finished, run

pytestmark = pytest.mark.django_db


class AsAcme:
    def on_enqueue(self, labels):
        labels["tenant"] = "acme"


def events(server):
    return [Webhook(SECRET).verify(body, headers) for _, body, headers in server.received]


def deliveries():
    return list(Job.objects.filter(type="batchmeta.webhook").order_by("pk"))


def test_a_test_sends_nothing_and_sees_what_would_be_sent(erp, work):
    hooked = work.using(webhook="erp")
    hooked.enqueue(problem="No")
    assert testing.sent_webhooks() == []
    testing.drain(raise_errors=False)
    [(endpoint, event)] = testing.sent_webhooks()
    assert (erp.received, endpoint, event["type"]) == ([], "erp", "job.failed")
    hooked.enqueue()
    testing.drain(send_webhooks=True)
    assert events(erp) == [testing.sent_webhooks()[1].event]


def test_a_launch_through_the_api_is_told_as_the_document_describes(erp, api):
    @job
    def pull(token: Secret[str]):
        raise OSError(f"Zoë's {token.get_secret_value()} is refused")

    launched = ok(api.launch("pull", {"token": "hunter2"}, webhook="erp"), 201)
    assert launched["webhooks"] == ["erp"]
    testing.drain(raise_errors=False, send_webhooks=True)
    [event], [(_, body, headers)] = events(erp), erp.received
    assert (event["type"], event["data"]["root_job_id"]) == ("job.failed", launched["job_id"])
    assert event["data"]["reason"] == "OSError: Zoë's ********** is refused"
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(body.replace(b"failed", b"completed"), headers)

    document = ok(api.get("schema/"))
    described = document["x-webhooks"]["job_ended"]["post"]
    assert {each["name"] for each in described["parameters"]} < set(map(str.lower, headers))
    schemas = document["components"]["schemas"]
    assert [*sorted(schemas["WebhookJob"]["properties"])] == [*event["data"]]
    schema = described["requestBody"]["content"][headers["Content-Type"]]["schema"]
    event["data"] |= {"execution_id": 1, "idempotency_key": "k"}  # JSON Schema has no `nullable`.
    jsonschema.validate(event, schema | {"components": document["components"]})


@pytest.mark.once
@pytest.mark.parametrize("name", ["crm", "http://127.0.0.1:9/hooks"])
def test_only_an_endpoint_of_the_settings_can_be_named(erp, api, work, name):
    response = api.launch("work", webhook=name)
    assert response.status_code == 400
    assert "not a URL" in response.json()["errors"]["webhook"]
    assert not Job.objects.exists()


@pytest.mark.once
def test_a_tenant_can_name_only_its_own_endpoints(erp, api, work, configure):
    site = erp.settings["erp"]
    endpoints = {"erp": site, **{name: {**site, "TENANT": name} for name in ("acme", "bolt")}}
    configure(WEBHOOKS=endpoints, MIDDLEWARE=[f"{__name__}.AsAcme"])
    unknown = api.launch("work", webhook="crm").json()
    for name in ("bolt", "erp"):
        assert api.launch("work", webhook=name).json() == unknown
        bulk = api.post("jobs/bulk/", {"jobs": [{"type": "work", "webhook": name}]})
        assert bulk.status_code == 400
    assert ok(api.launch("work", webhook="acme"), 201)["webhooks"] == ["acme"]

    job(name="declared", webhook="erp")(lambda: None)
    assert ok(api.launch("declared"), 201)["webhooks"] == ["erp"]
    configure(MIDDLEWARE=[])
    assert ok(api.launch("work", webhook="bolt"), 201)["webhooks"] == ["bolt"]


def test_it_is_retried_with_backoff_and_one_id_and_follows_no_redirect(erp, work, monkeypatch):
    erp.answers += [500, 302, 307, HANG_UP, HANG]
    work.using(webhook="erp").enqueue()
    run(*claim())
    pauses = []
    while erp.answers:
        with monkeypatch.context() as patch:
            # Only the request that gets no answer is impatient, since the others may be slow.
            if erp.answers[0] == HANG:
                patch.setattr(webhooks, "TIMEOUT_SECONDS", 0.3)
            left = len(erp.answers)
            failed = run(*claim())
        wait_until(lambda left=left: len(erp.answers) < left)
        pauses.append((failed.current().not_before - failed.completion_time).total_seconds())
        Job.objects.live().update(not_before=failed.completion_time)
    assert 5 <= pauses[0] < 10 <= pauses[1]
    testing.drain(send_webhooks=True)

    assert {path for path, _, _ in erp.received} == {"/hooks?token=t0ken"}
    assert len({(body, headers["Webhook-Id"]) for _, body, headers in erp.received}) == 1
    assert len(events(erp)) == len(deliveries()) == 6
    assert deliveries()[-1].result == 204
    assert "No redirect is followed" in deliveries()[1].reason
    assert "timed out" in deliveries()[4].reason
    stored = repr([*Job.objects.values(), *LogLine.objects.values(), conf.get()])
    assert KEY not in stored
    assert "t0ken" not in stored


def test_410_ends_the_tries_and_another_end_has_another_id(erp, work):
    erp.answers += [410]
    first = work.using(webhook="erp").enqueue()
    operations.cancel(first.job_id)
    operations.retry(first.job_id)
    testing.drain(raise_errors=False, send_webhooks=True)
    assert [event["type"] for event in events(erp)] == ["job.cancelled", "job.completed"]
    assert [each.status for each in deliveries()] == ["FAILED", "COMPLETED"]
    assert len({headers["Webhook-Id"] for _, _, headers in erp.received}) == 2


@pytest.mark.once
def test_a_preview_and_the_job_that_it_launches_are_both_told(erp, admin_client):
    @batch_job
    def load(run, day: int): ...

    preview = load.using(preview=True, webhook="erp").enqueue(day=1)
    testing.drain(send_webhooks=True)
    launched, _ = operations.confirm(preview.job_id)
    testing.drain(send_webhooks=True)
    assert [event["data"]["type"] for event in events(erp)] == ["preview:load", "load"]
    page = admin_client.get(reverse("admin:batchmeta_job_change", args=[launched.pk]))
    assert "<dt>Webhook</dt><dd>erp</dd>" in page.text


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_a_worker_delivers_it(erp, processes):
    options = {"webhook": "erp"}
    first, _ = operations.enqueue(operations.request("record", {"number": 1}, options))
    processes.worker(WEBHOOKS=erp.settings)
    finished(first)
    assert finished(*deliveries()).result == 204
    assert [event["type"] for event in events(erp)] == ["job.completed"]


@pytest.mark.once
@pytest.mark.parametrize(
    ("url", "secret", "found"),
    [
        ("https://erp.example/hooks", SECRET, []),
        ("https://erp.example/hooks", KEY.rstrip("="), []),
        ("http://erp.example/hooks", SECRET, ["W007"]),
        ("ftp://erp.example/t0ken", SECRET, ["E014", "W007"]),
        ("https://me:t0ken@erp.example", SECRET, ["E014"]),
        ("https://erp.example:port", SECRET, ["E014"]),
        ("https://erp.example/a t0ken", SECRET, ["E014"]),
        ("https://erp.example", "whsec_t0ken000", ["E014"]),
        ("https://erp.example", "whsec_…", ["E014"]),
    ],
)
def test_the_checks(configure, url, secret, found):
    configure(WEBHOOKS={"erp": {"URL": url, "SECRET": secret}})
    messages = [each for each in check_hooks() + check_deployment() if "WEBHOOKS" in each.msg]
    assert [each.id.removeprefix("batchmeta.") for each in messages] == found
    assert "t0ken" not in repr(messages)
