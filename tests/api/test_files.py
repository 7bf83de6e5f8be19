import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from pydantic import BaseModel

from batchmeta import File, Secret, job, testing
from batchmeta.api import limits
from batchmeta.models import Job, StoredFile
from tests.api.conftest import ROOT, ok, problem

pytestmark = pytest.mark.once


class Attachment(BaseModel):
    label: str
    file: File


def upload(text, name="a.csv"):
    return ContentFile(text.encode(), name)


@pytest.fixture
def read():
    @job
    def read(file: File, more: list[File] = (), times: int = 1, note: str = ""):
        texts = []
        for each in (file, *more):
            with each.open() as opened:
                texts.append(opened.read().decode() * times)
        return texts


def test_uploads_reach_the_job(api, read):
    more = [upload("b"), upload("c", "../../c.csv")]
    sent = api.form(type="read", payload__file=upload("a"), payload__more=more, payload__times=2)
    assert ok(sent, 201)["payload"]["file"].startswith("storage://batchmeta-db/batchmeta-uploads/")
    assert testing.drain()[0].result == ["aa", "bb", "cc"]


def test_a_form_takes_its_other_parameters_as_json_too(api, read):
    ok(api.form(type="read", payload='{"times": 3}', payload__file=upload("a")), 201)
    assert testing.drain()[0].result == ["aaa"]


def test_the_same_upload_repeats_a_key_and_can_be_named_later(api, read):
    first = ok(api.form(type="read", payload__file=upload("a"), idempotency_key="k"), 201)
    ok(api.form(type="read", payload__file=upload("a"), idempotency_key="k"), 200)
    changed = api.form(type="read", payload__file=upload("b"), idempotency_key="k")
    problem(changed, 409, "idempotency_conflict")
    ok(api.launch("read", first["payload"]), 201)
    assert [row.result for row in testing.drain()] == [["a"], ["a"]]


def test_a_file_can_be_stored_first_and_named_in_json(caller, read):
    service = caller("launch_job_read")
    a, again, empty = (
        ok(service.client.post(f"{ROOT}uploads/", {"file": upload(text)}))["file"]
        for text in ("a", "a", "")
    )
    assert a == again
    ok(service.launch("read", {"file": a, "more": [empty, a]}), 201)
    assert testing.drain()[0].result == ["a", "", "a"]


def test_a_refused_upload_is_not_stored(api):
    for parts, field in [
        ({}, "file"),
        ({"file": "text"}, "file"),
        ({"file": [upload("a"), upload("b")]}, "file"),
        ({"file": upload("a"), "other": upload("b")}, "other"),
    ]:
        assert list(problem(api.client.post(f"{ROOT}uploads/", parts), 400, "invalid")) == [field]
    problem(api.post("uploads/", {"file": "a"}), 415, "unsupported_media_type")
    assert not StoredFile.objects.exists()


@pytest.mark.parametrize(
    ("parts", "field"),
    [
        ({"payload__times": "x"}, "payload.times"),
        ({"payload__times": ["1", "2"]}, "payload.times"),
        ({"payload__note": upload("a")}, "payload.note"),
        ({"payload__other": "a"}, "payload.other"),
        ({"payload__more": "["}, "payload.more"),
        ({"payload__more": [upload("a"), "/etc/hosts"]}, "payload.more"),
        ({"payload": "{"}, "payload"),
        ({"payload": "[" * 100_000}, "payload"),
        ({"payload": '{"file": "b.csv"}'}, "payload.file"),
        ({"queue": upload("a")}, "queue"),
        ({"run_after": upload("a")}, "run_after"),
    ],
)
def test_a_refused_form_stores_no_file(api, read, parts, field):
    response = api.form(type="read", payload__file=upload("a"), **parts)
    assert list(problem(response, 400, "invalid")) == [field]
    assert not StoredFile.objects.exists()


def test_a_form_past_a_limit_is_too_large(api, read, monkeypatch):
    many = [upload("a") for _ in range(101)]
    problem(api.form(type="read", payload__more=many), 413, "too_large")
    monkeypatch.setattr(limits, "MAX_MULTIPART_BYTES", 1000)
    problem(api.form(type="read", payload__file=upload("a" * 1000)), 413, "too_large")


@pytest.mark.parametrize(
    ("annotation", "wrap"),
    [
        (File, lambda name: name),
        (File | None, lambda name: name),
        (int | File, lambda name: name),
        (Secret[File], lambda name: name),
        (list[File], lambda name: [name]),
        (set[File], lambda name: [name]),
        (tuple[str, File], lambda name: ["label", name]),
        (dict[str, list[File]], lambda name: {"key": [name]}),
        (Attachment, lambda name: {"label": "label", "file": name}),
    ],
)
def test_text_is_a_storage_name_and_never_a_path(api, tmp_path, annotation, wrap):
    @job
    def take(value: annotation): ...

    (tmp_path / "private.txt").write_text("private")
    default_storage.save("in/a.csv", upload("a"))
    outside = (f"{tmp_path}/private.txt", "../private.txt", "storage://default/../private.txt")
    for name in (*outside, "manage.py", "storage://staticfiles/in/a.csv", "x" * 5000):
        response = api.launch("take", {"value": wrap(name)})
        assert list(problem(response, 400, "invalid")) == ["payload.value"]
    ok(api.launch("take", {"value": wrap("storage://default/in/a.csv")}), 201)
    assert Job.objects.get().parameters["value"] == wrap("storage://default/in/a.csv")


def test_a_lone_file_may_go_by_its_bare_name(api, read):
    default_storage.save("in/a.csv", upload("a"))
    ok(api.launch("read", {"file": "in/a.csv"}), 201)
    assert testing.drain()[0].result == ["a"]


def test_a_default_may_be_a_path(api):
    @job
    def take(file: File = File("/srv/feed.csv")): ...  # noqa: B008

    assert ok(api.launch("take"), 201)["payload"] == {"file": "/srv/feed.csv"}
