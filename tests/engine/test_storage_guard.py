"""A preview and a dry run leave every file storage as it was."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import InMemoryStorage, default_storage
from django.core.management import CommandError, call_command

from batchmeta import Skip, batch_job, testing
from tests.imports.files import finish
from tests.oracle.models import Page

pytestmark = pytest.mark.django_db(transaction=True)
REFUSED = "on a file storage"


@pytest.fixture(autouse=True)
def media(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    (tmp_path / "old.txt").write_text("old")
    return lambda: {path.name: path.read_text() for path in tmp_path.iterdir()}


def create(*arguments):
    Page.objects.create(code="a", file=ContentFile(b"new", name="new.txt"))


def preview(function):
    return finish(batch_job(name="job")(function).using(preview=True).enqueue())


CHANGES = [
    create,
    lambda step: Page(code="a").file.save("new.txt", ContentFile(b"new")),
    lambda step: Page(file="old.txt").file.delete(save=False),
    lambda step: default_storage.save("new.txt", ContentFile(b"new")),
    lambda step: default_storage.open("old.txt", "w").close(),
]


@pytest.mark.parametrize("change", CHANGES)
def test_a_step_changes_no_file(change, media):
    assert REFUSED in preview(lambda run: run.step("a", change)).reason
    with pytest.raises(CommandError, match=REFUSED):
        call_command("batch", "run", "job", "--dry-run", stdout=io.StringIO())
    assert media() == {"old.txt": "old"}


def test_nor_does_a_writer_and_the_real_run_saves_its_file(media):
    def function(run):
        run.chunks("load", reader=[1], writer=create, skip=Skip(Exception))

    assert REFUSED in preview(function).result["load"]["failure"]
    assert media() == {"old.txt": "old"}
    testing.run(batch_job(name="job")(function))
    assert media() == {"old.txt": "old", "new.txt": "new"}


def test_a_storage_may_be_imported_late_and_have_its_own_save():
    saved = []

    def step(step):
        class Own(InMemoryStorage):
            def save(self, name, content):
                saved.append(name)

        Own().save("new.txt", ContentFile(b"new"))

    assert (REFUSED in preview(lambda run: run.step("a", step)).reason, saved) == (True, [])


def test_it_may_read_and_other_threads_may_write(media):
    def step(step):
        with default_storage.open("old.txt") as old, ThreadPoolExecutor(1) as thread:
            thread.submit(default_storage.save, "new.txt", ContentFile(old.read())).result()

    assert preview(lambda run: run.step("a", step)).status == "COMPLETED"
    assert media() == {"old.txt": "old", "new.txt": "old"}
