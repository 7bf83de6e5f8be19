import os
import tracemalloc
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from django.core.files.storage import storages
from django.utils import timezone

from batchmeta import Cron, File, batch_job, operations, testing
from batchmeta.exceptions import NotFound, OutputError
from batchmeta.models import StoredFile
from batchmeta.readers import XlsxReader, as_reader
from batchmeta.tables.table import Table
from batchmeta.tables.xlsx import writing
from batchmeta.writers import CsvWriter, JsonLinesWriter, ParquetWriter, XlsxWriter
from tests.imports.files import BROKEN, GOOD, finish, uploaded
from tests.support.marks import not_on_contrary_site
from tests.support.s3 import server, upload  # noqa: F401
from tests.writers.test_files import written

WRITERS = {"csv": CsvWriter, "jsonl": JsonLinesWriter, "xlsx": XlsxWriter, "parquet": ParquetWriter}
ITEMS = [{"n": f"é{n}"} for n in range(5)]


@pytest.fixture
def s3(upload, settings, tmp_path):
    settings.FILE_UPLOAD_TEMP_DIR = tmp_path / "scratch"
    settings.FILE_UPLOAD_TEMP_DIR.mkdir()
    return storages["s3"]


@pytest.mark.once
@pytest.mark.django_db
@pytest.mark.parametrize("storage", ["s3", "default", "batchmeta-db"])
@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.slow
def test_an_export_resumes_from_its_storage_alone(s3, settings, storage, kind):
    file = File(f"{kind}/out.{kind}", storage)

    @batch_job
    def export(run):
        run.chunks("out", reader=ITEMS, writer=WRITERS[kind](file), chunk_size=1)

    for _ in range(2):
        with testing.crash_after(2):
            testing.run(export)
        assert not file.exists()
        assert not list(settings.FILE_UPLOAD_TEMP_DIR.iterdir())
    testing.run(export)
    assert list(as_reader(Table(file)).read(None)) == ITEMS
    assert File(kind, storage).listing() == ([], [file])


@pytest.mark.once
@pytest.mark.parametrize("successor_finished", [False, True])
def test_a_stale_owner_spoils_nothing_in_a_storage(s3, successor_finished):
    file = File(f"stale-{successor_finished}/out.csv", "s3")
    stale, successor = CsvWriter(file), CsvWriter(file)
    stale.open(None, instance="step", execution=1)
    stale(ITEMS[:1])
    successor.open(stale.position(), instance="step", execution=2)
    stale([{"n": "stale"}])
    stale.position()
    successor(ITEMS[1:2])
    successor.position()
    successor.publish()
    successor.close(completed=successor_finished)
    with pytest.raises(OutputError, match="has taken over"):
        stale.publish()
    stale.close(completed=False)
    with file.open() as stream:
        assert stream.read().decode().split() == ["n", "é0", "é1"]


@pytest.mark.once
@not_on_contrary_site
def test_a_workbook_has_typed_cells_and_text_that_stays_text(tmp_path):
    same = [1, 1.5, True, "007", "=1+1", "#N/A", " a\r\n", "\x01_x0041_", time(8, 30)]
    same += [datetime(2026, 1, 31, 8, 30), timedelta(hours=30)]
    others = [
        (Decimal("4.50"), 4.5),
        (10**16 + 1, "10000000000000001"),
        (Decimal("0.1234567890123456789"), "0.1234567890123456789"),
        (date(2026, 1, 31), datetime(2026, 1, 31)),
        (date(1850, 1, 1), "1850-01-01"),
        (datetime(2026, 1, 31, 8, tzinfo=UTC), datetime(2026, 1, 31, 9)),
        ({"a": [1]}, '{"a": [1]}'),
        (float("inf"), "inf"),
        (None, ""),
    ]
    pairs = [*zip(same, same, strict=True), *others]
    with timezone.override("Europe/Paris"):
        written(XlsxWriter(tmp_path / "a.xlsx"), [{"n": 1, "=v": value} for value, _ in pairs])
    read = XlsxReader(tmp_path / "a.xlsx", strip=False).read(None)
    assert [row["=v"] for row in read] == [expected for _, expected in pairs]


@pytest.mark.once
@pytest.mark.slow
def test_a_workbook_is_written_in_flat_memory_and_within_a_sheets_limits(tmp_path, monkeypatch):
    def peak(chunks):
        writer = XlsxWriter(tmp_path / "a.xlsx")
        writer.open(None, instance="step", execution=1)
        for chunk in range(chunks):
            writer([{"text": f"row {chunk} {n} " * 10} for n in range(100)])
        tracemalloc.start()
        try:
            with (tmp_path / "out").open("wb") as target:
                writer.finish(target)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
            writer.close(completed=True)

    peak(1)  # Imports what it needs.
    assert peak(400) < 4_000_000, "The text alone is 5 MB."
    monkeypatch.setattr(writing, "MAX_ROWS", 5)
    with pytest.raises(OutputError, match="a sheet holds 5 rows"):
        written(XlsxWriter(tmp_path / "a.xlsx"), ITEMS)
    with pytest.raises(OutputError, match="32,767 characters"):
        written(XlsxWriter(tmp_path / "a.xlsx"), [{"a": "x" * 40_000}])


@pytest.fixture
def export(db):
    @batch_job
    def export(run, text: str, path: str | None = None):
        run.chunks("out", reader=[{"a": text}], writer=CsvWriter(path or run.output("out.csv")))

    return export


def test_an_output_is_offered_until_something_else_is_written_there(export, tmp_path):
    first = finish(export.enqueue(text="first", path=str(tmp_path / "out.csv")))
    [file] = operations.follow(first.job_id).files
    assert (file.name, file.response().getvalue()) == ("out.csv", b"a\r\nfirst\r\n")
    finish(export.enqueue(text="other", path=str(tmp_path / "out.csv")))
    with pytest.raises(NotFound, match="has been replaced"):
        file.open()


@pytest.mark.parametrize("storage", ["batchmeta-db", "default"])
def test_pruning_removes_only_the_files_that_nothing_refers_to(
    articles, export, media, settings, storage
):
    settings.BATCHMETA = {"UPLOAD_STORAGE": storage}

    def left():
        names = [*media.rglob("*"), *StoredFile.objects.values_list("name", flat=True)]
        return sorted(path.name for path in map(Path, names) if path.suffix == ".csv")

    finish(articles.enqueue(table=uploaded(GOOD, "done.csv")))
    finish(articles.enqueue(table=uploaded(BROKEN, "failed.csv")))
    finish(export.enqueue(text="a"))
    finish(export.enqueue(text="b", path="storage://default/own.csv"))
    articles.using(run_after=60).enqueue(table=Table(uploaded(["1"], "queued.csv"), sheet="a"))
    nightly = Cron("0 3 * * *", params={"table": uploaded(["2"], "scheduled.csv")})
    operations.schedule("nightly", "articles", nightly)
    uploaded(["3"], "stray.csv")
    for path in media.rglob("*.csv"):
        os.utime(path, (0, 0))
    StoredFile.objects.update(modified_at=timezone.now() - timedelta(days=1))
    uploaded(["4"], "fresh.csv")
    uploaded(["3"], "stray.csv")
    assert operations.prune(timedelta(hours=1)).files == 0

    before = left()
    assert (operations.prune(timedelta(0), dry_run=True).files, left()) == (4, before)
    assert operations.prune(timedelta(0)).files == 4
    assert left() == ["failed.csv", "own.csv", "queued.csv", "scheduled.csv"]


@not_on_contrary_site
def test_an_hour_that_comes_twice_keeps_its_offset():
    with timezone.override("Europe/Berlin"):
        cells = [writing.as_cell(datetime(2024, 10, 27, h, 30, tzinfo=UTC)) for h in (0, 1, 2)]
    assert [*map(datetime.fromisoformat, cells[:2])] == [
        datetime(2024, 10, 27, h, 30, tzinfo=UTC) for h in (0, 1)
    ]
    assert cells[2].isoformat() == "2024-10-27T03:30:00"


@pytest.mark.once
def test_a_workbook_keeps_long_texts_and_the_ends_of_time(tmp_path):
    values = ["line\r\n" * 5000, "<&>" * 10_000, datetime.max, time.max, timedelta.max, date.min]
    written(XlsxWriter(tmp_path / "a.xlsx"), [{"v": value} for value in values])
    read = XlsxReader(tmp_path / "a.xlsx", strip=False).read(None)
    assert [row["v"] for row in read] == [*map(str, values)]
    with pytest.raises(OutputError, match="32,767 characters"):
        written(XlsxWriter(tmp_path / "a.xlsx"), [{"a": "😀" * 20_000}])


@pytest.mark.once
def test_a_workbook_goes_on_from_a_part_of_release_0_2(tmp_path):
    before, after = XlsxWriter(tmp_path / "a.xlsx"), XlsxWriter(tmp_path / "a.xlsx")
    before.open(None, instance="step", execution=1)
    before.append(b'["a", ["date", "2026-01-31"]]\n[null, ["Decimal", "1.5"]]\n')
    position = before.position() | {"rows": 2, "header": ["x", "y"]}
    before.close(completed=False)
    after.open(position, instance="step", execution=2)
    after([{"x": "[b]", "y": 2}])
    after.publish()
    after.close(completed=True)
    rows = [[*row.values()] for row in XlsxReader(tmp_path / "a.xlsx").read(None)]
    assert rows == [["a", datetime(2026, 1, 31)], ["", 1.5], ["[b]", 2]]
