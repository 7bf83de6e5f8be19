"""An export's pieces in a storage that is not a directory."""

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import InMemoryStorage, storages

from batchmeta import File, batch_job, testing
from batchmeta.writers import CsvWriter

pytestmark = pytest.mark.once


class Remote(InMemoryStorage):
    downloads = 0

    def _open(self, name, mode="rb"):
        self.downloads += 1
        return super()._open(name, mode)


@pytest.fixture
def file(settings):
    settings.STORAGES = settings.STORAGES | {"remote": {"BACKEND": f"{__name__}.Remote"}}
    return File("out.csv", "remote")


@pytest.mark.parametrize(("chunks", "pieces"), [(15, 15), (16, 1), (17, 2), (256, 1), (291, 6)])
def test_a_restart_downloads_few_pieces(file, chunks, pieces):
    position, numbers = None, iter(range(2 * chunks))
    for execution in (1, 2, 3):
        writer = CsvWriter(file)
        storages["remote"].downloads = 0
        writer.open(position, instance="step", execution=execution)
        assert storages["remote"].downloads == (execution - 1) * pieces
        for _, number in zip(range(chunks), numbers, strict=False):
            writer([{"n": number}])
            position = writer.position()
        if execution == 3:
            writer.publish()
        else:
            writer([{"n": "never committed"}])
            writer.position()
        writer.close(completed=execution == 3)
    with file.open() as stream:
        assert stream.read().decode().split() == ["n", *map(str, range(2 * chunks))]


@pytest.mark.parametrize("rolled_back", [1, 20, 35, 51])
def test_an_execution_can_go_back_to_its_own_last_position(file, rolled_back):
    writer, position = CsvWriter(file), None
    for number in range(60):
        execution = 1 if number < 20 else 2
        if number in (0, 20):
            writer.open(position, instance="step", execution=execution)
        if number == rolled_back:
            writer([{"n": "never committed"}])
            writer.position()
            writer.open(position, instance="step", execution=execution)
        writer([{"n": number}])
        position = writer.position()
    writer.open(position, instance="step", execution=3)
    writer.publish()
    writer.close(completed=True)
    with file.open() as stream:
        assert stream.read().decode().split() == ["n", *map(str, range(60))]


@pytest.mark.django_db
def test_a_finished_export_does_not_fail_for_pieces_that_cannot_be_deleted(
    file, monkeypatch, caplog
):
    def delete(name):
        raise ConnectionError("The storage is away")

    @batch_job
    def export(run):
        run.chunks("out", reader=[{"n": 1}], writer=CsvWriter(file))

    monkeypatch.setattr(storages["remote"], "delete", delete)
    assert testing.run(export).status == "COMPLETED"
    assert "parts is left behind: ConnectionError" in caplog.text


@pytest.mark.parametrize("backend", ["InMemoryStorage", "FileSystemStorage"])
@pytest.mark.parametrize("earlier", [{}, {"out.csv": b"earlier"}])
@pytest.mark.parametrize("stays_away", [False, True])
def test_a_failed_upload_loses_no_earlier_file(
    settings, tmp_path, monkeypatch, backend, earlier, stays_away
):
    options = {"BACKEND": f"django.core.files.storage.{backend}", "OPTIONS": {"location": tmp_path}}
    settings.STORAGES = settings.STORAGES | {"remote": options}
    file, storage, cuts = File("a/out.csv", "remote"), storages["remote"], []
    save = storage._save

    def cut(name, content):
        if content.name != "new" and not (cuts and stays_away):
            return save(name, content)
        cuts.append(save(name, ContentFile(content.read(2))))
        raise ConnectionError

    def stored():
        return {each.base_name: storage.open(each.name).read() for each in file.directory.walk()}

    for content in earlier.values():
        file.store(ContentFile(content))
    monkeypatch.setattr(storage, "_save", cut)
    with pytest.raises(ConnectionError):
        file.store(ContentFile(b"later", "new"))
    if earlier and stays_away and backend == "InMemoryStorage":
        assert b"earlier" in stored().values()  # Under a hidden name, for want of a rename.
    else:
        assert stored() == earlier
        monkeypatch.undo()
        file.store(ContentFile(b"later"))
        assert stored() == {"out.csv": b"later"}
