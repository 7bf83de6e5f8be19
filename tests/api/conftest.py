from itertools import count

import pytest
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Permission
from django.contrib.contenttypes.models import ContentType
from django.test import Client
from rest_framework.authtoken.models import Token

from batchmeta import Retry, Secret, Skip, batch_job, job, testing
from batchmeta.models import Job, JobExecution
from batchmeta.models.clock import from_now

ROOT = "/api/v1/"


class Caller:
    def __init__(self, token=None):
        self.token = token
        self.client = Client(headers={"Authorization": f"Token {token}"} if token else {})

    def get(self, route, **query):
        return self.client.get(route if "://" in route else ROOT + route, query)

    def post(self, route, body=None, content_type="application/json", **headers):
        data = {} if body is None else body
        return self.client.post(ROOT + route, data, content_type=content_type, headers=headers)

    def form(self, **fields):
        parts = {name.replace("__", "."): value for name, value in fields.items()}
        return self.client.post(f"{ROOT}jobs/", parts)

    def launch(self, type, payload=None, **options):
        return self.post("jobs/", {"type": type, "payload": payload or {}, **options})

    def as_launcher_of(self, job):
        labels = {"user": str(Token.objects.get(key=self.token).user_id)}
        Job.objects.filter(root_job_id=job.root_job_id).update(labels=labels)
        return self

    def pages(self, route, **query):
        pages = [ok(self.get(route, **query))]
        while pages[-1]["next"]:
            assert len(pages) < 100, "The list has no end."
            pages.append(ok(self.get(pages[-1]["next"])))
        return [page["results"] for page in pages]

    def each(self, field, route, **query):
        return [row[field] for page in self.pages(route, **query) for row in page]


def ok(response, status=200):
    assert response.status_code == status, response.content
    assert response["Content-Type"] == "application/json"
    return response.json()


def problem(response, status, code):
    """Check an error, and return what it says of each field."""
    assert (response.status_code, response.json().get("code")) == (status, code), response.content
    assert response["Content-Type"] == "application/problem+json"
    assert response.json()["status"] == status
    assert response.json()["detail"]
    return response.json()["errors"]


@pytest.fixture
def caller(db):
    """Makes a caller that has exactly the permissions named."""
    numbers = count()

    def make(*codenames, **fields):
        users = get_user_model()
        user = users.objects.create(**{users.USERNAME_FIELD: f"u{next(numbers)}"}, **fields)
        for codename in codenames:
            if codename.startswith("launch_job_"):
                # `migrate` makes these, but it ran before the test defined its jobs.
                kind = ContentType.objects.get_for_model(Job)
                Permission.objects.get_or_create(content_type=kind, codename=codename)
            user.user_permissions.add(Permission.objects.get(codename=codename))
        return Caller(Token.objects.create(user=user).key)

    return make


@pytest.fixture
def api(caller):
    return caller(is_superuser=True)


@pytest.fixture(autouse=True)
def _media(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "media"


@pytest.fixture
def double():
    @job(takes_context=True, retry=Retry(attempts=2, backoff=0))
    def double(context, number: int, fail: int = 0, token: Secret[str] | None = None):
        """Double a number."""
        if context.attempt <= fail:
            raise OSError(f"refused {token and token.get_secret_value()}")
        context.report_progress(1, 1, "done")
        return 2 * number

    return double


@pytest.fixture
def tally():
    """Reads 0 to 5 and skips 1. Its first `fail` executions fail at 4."""
    failed = []

    @batch_job(non_identifying={"fail"})
    def tally(run, label: str, fail: int = 0):
        def check(number):
            if number == 1:
                raise ValueError("odd one out")
            if number == 4 and failed.count(label) < fail:
                failed.append(label)
                raise OSError("the share is gone")
            return number

        run.context["label"] = label
        skip = Skip(ValueError)
        run.chunks("count", reader=range(6), processor=check, writer=len, chunk_size=2, skip=skip)
        run.step("note", lambda step: step.context.update(noted=True))

    return tally


@pytest.fixture
def running(tally):
    """A job with its execution, as they are while a worker holds them."""
    testing.run(tally, label="running")
    execution = JobExecution.objects.latest("pk")
    JobExecution.objects.filter(pk=execution.pk).update(status="STARTED", end_time=None)
    execution.attempts.update(
        status="RUNNING", completion_time=None, lease_expires_at=from_now(600)
    )
    return execution.attempts.get()
