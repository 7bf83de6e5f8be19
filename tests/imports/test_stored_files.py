"""Uploads and exports are in the database, and those of earlier releases get there."""

import asyncio
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from io import BytesIO, StringIO
from tempfile import TemporaryFile
from threading import Barrier

import pytest
from django.core import checks
from django.core.files import File as DjangoFile
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import connection, connections, transaction
from django.db.models import Max
from django.db.models.functions import Length
from django.test.utils import CaptureQueriesContext

from batchmeta import File, Table, batch_job, operations, testing
from batchmeta.exceptions import JobAlreadyComplete, OutputError
from batchmeta.lifecycle import stored_files
from batchmeta.lifecycle.prune import Pruner
from batchmeta.models import FileBlock, Job, StoredFile
from batchmeta.readers import as_reader
from batchmeta.repository.storage import BLOCK_SIZE
from batchmeta.writers import CsvWriter
from tests.imports.files import GOOD, SKUS, content, finish, skus, uploaded
from tests.support.s3 import server, upload  # noqa: F401

ITEMS = [{"n": str(n)} for n in range(40)]


@pytest.fixture
def storage(db):
    return File("any", "batchmeta-db").backend


@pytest.fixture
def export(db):
    @batch_job
    def export(run):
        run.chunks("out", reader=ITEMS, writer=CsvWriter(run.output("out.csv")), chunk_size=1)
        run.context["file"] = str(run.output("out.csv"))

    return export


def read(file):
    with file.open() as stream:
        return stream.read()


def rows(name):
    return list(as_reader(Table(name)).read(None))


def is_warned():
    found = checks.run_checks(tags=[checks.Tags.database], databases=["default"])
    return "batchmeta.W005" in {message.id for message in found}


def files_under(directory):
    return [path for path in directory.rglob("*") if path.is_file()]


def test_nothing_goes_to_media_root_and_another_host_needs_none(articles, export, media, settings):
    job = articles.enqueue(table=uploaded(GOOD))
    with testing.crash_after(20):
        testing.run(export)
    assert not media.exists()

    settings.MEDIA_ROOT = media / "another host"
    assert rows(testing.run(export).context["file"]) == ITEMS
    assert (finish(job).status, skus()) == ("COMPLETED", SKUS)
    assert not media.exists()
    assert sorted(name.rpartition("/")[2] for name in map(str, StoredFile.objects.all())) == [
        "out.csv",
        "products.csv",
    ]


def test_pruning_searches_jobs_only_for_an_old_upload_and_a_page_at_a_time(db, monkeypatch):
    def searches(step):
        with CaptureQueriesContext(connection) as queries:
            step()
        return sum("payload_text" in query["sql"] for query in queries)

    monkeypatch.setattr(stored_files, "JOBS_PER_SEARCH", 2)
    first, *_ = (Job.objects.create(type="any") for _ in range(5))
    file = operations.upload(ContentFile(b"a\n1\n", name="a.csv"))
    assert searches(lambda: operations.prune(timedelta(days=1))) == 0

    batches = Pruner(timedelta(0)).batches()
    while not (found := searches(lambda: next(batches))):
        pass
    assert found == 1
    # A job on the page that has been searched comes to name the file.
    Job.objects.filter(pk=first.pk).update(payload={"file": str(file)})
    assert sum(batch.files for batch in batches) == 0
    first.delete()
    assert operations.prune(timedelta(0)).files == 1


def test_the_default_storage_need_not_work(articles, monkeypatch):
    def refuse(*arguments):
        raise RuntimeError("There are no credentials.")

    monkeypatch.setattr(FileSystemStorage, "path", refuse)
    assert finish(articles.enqueue(table=uploaded(GOOD))).status == "COMPLETED"
    assert operations.prune(timedelta(0)).files == 1


@pytest.mark.parametrize("size", [0, 1, BLOCK_SIZE, 2 * BLOCK_SIZE + 1])
def test_any_bytes_come_back_and_no_block_is_large(storage, size):
    data = random.Random(size).randbytes(size)
    file = operations.upload(SimpleUploadedFile("a.bin", data))
    assert (read(file), file.size()) == (data, size)
    with file.open() as stream:
        stream.seek(size // 2)
        assert stream.read(10) == data[size // 2 :][:10]
    assert (FileBlock.objects.aggregate(n=Max(Length("data")))["n"] or 0) <= BLOCK_SIZE


def test_it_is_a_storage_whose_names_are_exact(storage):
    names = ["x/y/a.csv", "x/y/A.csv", "x/y/á.csv", "x/y/z/%", "x/Y/a.csv", "x/b", "c"]
    for name in names:
        storage.save(name, ContentFile(b"a longer text that is replaced"))
        assert storage.save(name, ContentFile(name)) == name
    assert [read(File(name, "batchmeta-db")).decode() for name in names] == names
    assert storage.listdir("x/y") == (["z"], ["A.csv", "a.csv", "á.csv"])
    assert (storage.listdir("x"), storage.listdir("")) == ((["Y", "y"], ["b"]), (["x"], ["c"]))
    for name in names * 2:
        storage.delete(name)
    assert not FileBlock.objects.exists()
    with pytest.raises(FileNotFoundError):
        storage.open("c")
    with pytest.raises(NotImplementedError):
        storage.url("c")


def test_memory_is_flat_even_with_debug_on(storage, settings, monkeypatch):
    settings.DEBUG = True
    monkeypatch.setattr("batchmeta.repository.storage.MAX_DOWNLOAD_IN_MEMORY", 1000)
    with TemporaryFile() as large:
        large.truncate(20_000_000)
        tracemalloc.start()
        try:
            file = operations.upload(DjangoFile(large, "large.bin"))
            with file.open() as stream:
                assert sum(map(len, stream.chunks())) == 20_000_000
            assert tracemalloc.get_traced_memory()[1] < 6_000_000
        finally:
            tracemalloc.stop()


def test_a_file_is_part_of_the_transaction(storage):
    storage.save("kept", ContentFile(b"old"))
    with suppress(ZeroDivisionError), transaction.atomic():
        storage.save("kept", ContentFile(b"new"))
        file = uploaded(GOOD)
        raise ZeroDivisionError
    assert (read(File("kept", "batchmeta-db")), file.exists()) == (b"old", False)


def test_a_reader_never_gets_parts_of_two_versions(storage):
    class Interrupting(BytesIO):
        def write(self, block):
            storage.save("a", ContentFile(b"n" * 2 * BLOCK_SIZE))
            return super().write(block)

    storage.save("a", ContentFile(b"o" * 2 * BLOCK_SIZE))
    with pytest.raises(FileNotFoundError, match="replaced"):
        storage.download("a", Interrupting())


def test_an_open_file_needs_no_connection(storage, django_assert_num_queries):
    with uploaded(GOOD).open() as stream, django_assert_num_queries(0):
        assert stream.read() == content(GOOD)


def test_async_code_can_store_and_open_a_file(transactional_db):
    async def round_trip():
        return read(file := uploaded(GOOD)), file.size()

    assert asyncio.run(round_trip()) == (content(GOOD), len(content(GOOD)))


@pytest.mark.db("postgresql", "mysql")
def test_simultaneous_requests_store_one_whole_upload(transactional_db):
    data, together = b"x" * 3 * BLOCK_SIZE, Barrier(4)

    def send(_):
        together.wait(30)
        try:
            with transaction.atomic():
                return operations.upload(ContentFile(data, "a.bin"))
        finally:
            connections.close_all()

    with ThreadPoolExecutor(4) as threads:
        [file] = set(threads.map(send, range(4)))
    assert (read(file), FileBlock.objects.count()) == (data, 3)


def test_an_export_whose_last_commit_fails_is_not_published(export):
    def refuse(execute, sql, *arguments):
        result = execute(sql, *arguments)
        if StoredFile._meta.db_table in sql and "/out.csv'" in repr(arguments[0]):
            raise ZeroDivisionError
        return result

    with connection.execute_wrapper(refuse), pytest.raises(ZeroDivisionError):
        testing.run(export)
    assert StoredFile.objects.count() == len(ITEMS), "A piece for each chunk, and no more."
    assert rows(testing.run(export).context["file"]) == ITEMS


def test_a_writer_cannot_replace_an_upload(db):
    with pytest.raises(OutputError, match="it is an upload"):
        CsvWriter(uploaded(GOOD)).open(None, instance="step", execution=1)


@pytest.mark.parametrize("moved", [False, True])
def test_what_is_in_the_default_storage_goes_on(articles, export, settings, media, moved):
    # What 0.2 did by default.
    settings.BATCHMETA = {"UPLOAD_STORAGE": "default"}
    done = finish(articles.enqueue(table=uploaded(GOOD[:5])))
    with testing.crash_after(20):
        testing.run(export)
    queued = articles.enqueue(table=uploaded(GOOD[5:]))
    with pytest.raises(CommandError, match="Remove that setting first"):
        call_command("batch", "move-files")
    assert not is_warned()

    settings.BATCHMETA = {}
    if moved:
        call_command("batch", "move-files", stdout=(said := StringIO()))
        assert (said.getvalue(), files_under(media)) == ("Moved 3 upload(s) or export(s).\n", [])
    assert is_warned() != moved
    with testing.crash_after(2):
        testing.run(export)
    assert rows(testing.run(export).context["file"]) == ITEMS
    assert not list(media.rglob("out.csv"))
    assert (finish(queued).status, skus()) == ("COMPLETED", SKUS)
    assert operations.follow(done.job_id).files[0].response().getvalue() == content(GOOD[:5])
    with pytest.raises(JobAlreadyComplete):
        articles.enqueue(table=uploaded(GOOD[:5], "again.csv"))

    operations.prune(timedelta(0))
    assert (files_under(media), StoredFile.objects.count(), FileBlock.objects.count()) == ([], 0, 0)


@pytest.mark.once
@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.slow
def test_an_export_goes_on_from_a_default_storage_on_s3(export, upload, settings, moved):
    settings.STORAGES = settings.STORAGES | {"default": settings.STORAGES["s3"]}
    settings.BATCHMETA = {"UPLOAD_STORAGE": "default"}
    with testing.crash_after(20):
        testing.run(export)
    settings.BATCHMETA = {}
    if moved:
        call_command("batch", "move-files", stdout=StringIO())
    assert rows(testing.run(export).context["file"]) == ITEMS
    operations.prune(timedelta(0))
    assert not list(File("batchmeta-exports", "default").walk())
