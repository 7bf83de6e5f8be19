from datetime import UTC, date, datetime, time
from decimal import Decimal
from enum import Enum
from typing import Annotated, Literal

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Permission
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from pydantic import BaseModel, Field

from batchmeta import File, Secret, batch_job, job, testing
from batchmeta.models import Job, StoredFile
from tests.admin.jobs import ended
from tests.admin.pages import ROOT, read, words
from tests.support.marks import not_on_contrary_site

pytestmark = [pytest.mark.django_db, pytest.mark.once]


class Desk(Enum):
    RATES = 1
    FX = 2


class Attachment(BaseModel):
    file: File


@pytest.fixture(autouse=True)
def media(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    return tmp_path


@pytest.fixture
def launch(admin_client):
    def send(name, /, **fields):
        data = {f"job-{key}": value for key, value in fields.items()}
        return admin_client.post(f"{ROOT}catalogue/{name}/launch/", data, follow=True)

    return send


def errors(response):
    assert not Job.objects.exists()
    return {name: " ".join(messages) for name, messages in response.context["form"].errors.items()}


@not_on_contrary_site
def test_fields_arrive_as_the_signature_types_them(launch, settings):
    settings.TIME_ZONE = "Europe/Paris"
    received = {}

    @job
    def typed(
        count: int,
        price: Decimal,
        day: date,
        at: time,
        moment: datetime,
        desk: Desk,
        ids: list[int],
        token: Secret[str],
        loud: bool = True,
        maybe: bool | None = None,
        limit: int | None = 5,
        note: str = "hello",
    ):
        received.update({**locals(), "token": token.get_secret_value()})
        del received["received"]

    texts = {"count": "7", "price": "1.10", "day": "2026-01-31", "at": "08:30", "desk": "2"}
    texts |= {"moment": "2026-01-31T12:00", "ids": "[1, 2]", "token": " s3 ", "maybe": "False"}
    options = {"using-queue": "slow", "using-priority": "3"}
    assert "No live worker serves the queue slow" in words(launch("typed", **texts, **options))
    [ran] = testing.drain()
    assert (ran.queue, ran.priority) == ("slow", 3)
    assert LogEntry.objects.get().user.username == "admin"
    assert received == {
        **{"count": 7, "price": Decimal("1.10"), "day": date(2026, 1, 31), "at": time(8, 30)},
        **{"moment": datetime(2026, 1, 31, 11, tzinfo=UTC), "desk": Desk.FX, "ids": [1, 2]},
        **{"token": " s3 ", "loud": False, "maybe": False, "limit": None, "note": ""},
    }


def test_an_untouched_form_sends_the_defaults_and_shows_no_secret(admin_client, launch):
    @job
    def defaults(
        desk: Desk = Desk.FX,
        side: Literal["buy", "sell"] = "sell",
        day: date = date(2026, 1, 31),
        options: dict[str, bool] = {"fast": True},  # noqa: B006
        loud: bool = True,
        token: Secret[str] = "hunter2",
        file: File = "/srv/default.csv",
    ):
        pass

    response = admin_client.get(f"{ROOT}catalogue/defaults/launch/")
    assert "hunter2" not in response.text
    shown = {field.name: field.value() for field in response.context["form"]}
    launch("defaults", **{name: value for name, value in shown.items() if value is not None})
    assert Job.objects.get().parameters == defaults.enqueue().parameters


def test_every_bad_field_gets_its_own_error_and_the_upload_is_kept(launch):
    @job
    def strict(
        file: File, size: Annotated[int, Field(gt=0)], day: date, ids: list[int], token: Secret[str]
    ):
        pass

    upload = SimpleUploadedFile("a.csv", b"x")
    response = launch("strict", file=upload, size="0", ids="[1", token="hunter2")
    assert errors(response) == {
        "size": "Input should be greater than 0.",
        "day": "This field is required.",
        "ids": "Input should be JSON.",
    }
    assert "hunter2" not in response.text
    assert StoredFile.objects.get(name__endswith="a.csv").name in response.text
    assert "using-queue" in errors(launch("strict", **{"using-queue": "no spaces"}))


def test_a_file_is_an_upload_or_a_stored_name_and_never_a_path(launch):
    contents = []

    @batch_job
    def ingest(run, file: File):
        with file.open() as opened:
            contents.append(opened.read())

    for path in (__file__, "../settings.py", "missing.csv"):
        assert "file" in errors(launch("ingest", file_stored=path))
    assert "file" in errors(launch("ingest", file=__file__))

    default_storage.save("kept.csv", ContentFile(b"stored"))
    launch("ingest", file_stored="kept.csv")
    launch("ingest", file=SimpleUploadedFile("new.csv", b"uploaded"))
    again = launch("ingest", file=SimpleUploadedFile("new.csv", b"uploaded"))
    assert "Nothing new was queued" in words(again)
    testing.drain()
    assert contents == [b"stored", b"uploaded"]
    assert "ingest is already complete" in words(launch("ingest", file_stored="kept.csv"))


def test_a_path_cannot_hide_in_json(launch):
    @job
    def send(files: list[File] | None = None, attachment: Attachment | None = None):
        pass

    default_storage.save("kept.csv", ContentFile(b""))
    assert "files" in errors(launch("send", files_stored=__file__))
    assert "attachment" in errors(launch("send", attachment=f'{{"file": "{__file__}"}}'))
    launch("send", files_stored="kept.csv")
    assert Job.objects.get().payload["files"] == ["storage://default/kept.csv"]


def test_one_job_can_be_permitted_alone(client_with, load):
    assert Permission.objects.filter(codename="launch_job_import_atlas").exists()
    client = client_with("launch_job_import_atlas", view=False)
    ended(load)
    text = read(client, "catalogue/")
    assert "import_atlas(directory, chunk_size)" in text
    assert "thirty numbers" not in text
    assert client.post(f"{ROOT}catalogue/load/launch/").status_code == 403
    sent = client.post(f"{ROOT}catalogue/import_atlas/launch/", {"job-directory": "d"}, follow=True)
    assert "import_atlas Queued" in words(sent)


def test_an_unknown_job_has_no_form(admin_client):
    assert admin_client.get(f"{ROOT}catalogue/os.system/launch/").url == f"{ROOT}catalogue/"
