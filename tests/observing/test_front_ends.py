"""Labels and logs in the admin and the API."""

import pytest

from batchmeta import testing
from batchmeta.models import Job
from tests.admin.conftest import client_with, staff  # noqa: F401
from tests.admin.pages import ROOT, listed, read
from tests.api.conftest import caller, ok, problem  # noqa: F401

pytestmark = pytest.mark.django_db


@pytest.fixture
def api(request):
    return request.getfixturevalue("caller")


@pytest.fixture
def admin(request):
    return request.getfixturevalue("client_with")


def test_the_api_sets_and_filters_labels_and_records_its_caller(jobs, api, django_user_model):
    service = api("launch_job", "view_job")
    launched = ok(service.launch("plain", labels={"tenant": "a:b"}), 201)
    user = str(django_user_model.objects.get().pk)
    assert launched["labels"] == {"tenant": "a:b", "user": user}
    jobs.plain.using(labels={"tenant": "other"}).enqueue()

    def found(*labels):
        return service.each("job_id", "jobs/", label=labels)

    assert found("tenant:a:b") == found(f"user:{user}", "tenant:a:b") == [launched["job_id"]]
    assert found("tenant:other", f"user:{user}") == []
    refused = service.launch("plain", labels={"user": "1"})
    assert "reserved" in str(problem(refused, 400, "invalid"))
    assert service.get("jobs/", label="tenant").status_code == 400


def test_the_admin_records_its_user_and_filters_by_label(jobs, admin, django_user_model):
    client = admin("launch_job")
    client.post(f"{ROOT}catalogue/plain/launch/")
    launched = Job.objects.get()
    assert launched.labels == {"user": str(django_user_model.objects.get().pk)}
    acme = jobs.plain.using(labels={"tenant": "<b>a&b=c"}).enqueue()
    assert listed(client, "job", label="tenant=<b>a&b=c") == [acme.pk]
    assert listed(client, "job", label=f"user={launched.labels['user']}") == [launched.pk]
    assert listed(client, "job", label="acme") == []
    assert "as name=value" in client.get(f"{ROOT}job/?label=acme").text
    page = client.get(f"{ROOT}job/{acme.pk}/change/").content.decode()
    assert "<b>a" not in page
    assert "?label=tenant%3D%3Cb%3Ea%26b%3Dc" in page


def test_a_log_is_text_and_is_for_those_who_may_see_the_job(jobs, admin, api):
    queued = jobs.chatty.enqueue(lines=2, word="<i>Line</i>")
    batch = jobs.fan_out.enqueue()
    testing.drain()
    assert "<i>Line</i> 2" in read(admin(), f"job/{queued.pk}/change/")
    execution = f"jobexecution/{batch.current().execution_id}/change/"
    assert "From the top" in read(admin(), execution)
    assert "From the top" not in read(admin("view_jobexecution", view=False), execution)

    route = f"jobs/{queued.job_id}/log/"
    lines = api("view_job").each("message", route, page_size=1)
    assert lines == ["<i>Line</i> 1", "<i>Line</i> 2"]
    assert api("launch_job_chatty").get(route).status_code == 403
