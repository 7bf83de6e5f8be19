import io

import pytest
from django.core.files.base import ContentFile
from django.core.management import call_command
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from batchmeta import File, Table, batch_job, exceptions, operations, partition, testing
from batchmeta.models import Job, JobInstance
from batchmeta.readers import CsvReader, GroupedReader, StreamReader
from batchmeta.readers.comparison import Comparison, Side
from batchmeta.readers.line_set import LineSet
from batchmeta.spring.parameters import job_key
from batchmeta.writers import ModelWriter
from tests.imports.files import BROKEN, GOOD, SAVED, SKUS, content, finish, skus, uploaded
from tests.imports.models import Article
from tests.readers.driving import position_after

pytestmark = pytest.mark.django_db


@pytest.fixture
def failed(articles):
    job = finish(articles.enqueue(table=uploaded(BROKEN)))
    assert (job.status, skus()) == ("FAILED", SKUS[:20])
    return job


def restart(job, table=None, **options):
    parameters = {"table": table} if table else None
    return finish(operations.restart(job.execution_id, parameters, **options))


def test_a_corrected_file_resumes_the_instance_and_neither_file_loads_again(articles, failed):
    done = restart(failed, uploaded(GOOD, "fixed.csv"))
    assert (done.status, skus()) == ("COMPLETED", SKUS)
    assert JobInstance.objects.count() == 1
    for rows in (BROKEN, GOOD):
        with pytest.raises(exceptions.JobAlreadyComplete) as refusal:
            articles.enqueue(table=uploaded(rows, "products (1).csv"))
        assert refusal.value.execution_id == done.execution_id


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("products.xlsx", {}),
        ("products-utf8.csv", {}),
        ("products-de.csv", {"encoding": "cp1252", "decimal_separator": ",", "date_format": "DMY"}),
    ],
)
def test_what_a_spreadsheet_rewrites_is_no_difference(failed, name, options):
    done = restart(failed, Table(SAVED / name, **options))
    assert (done.status, skus()) == ("COMPLETED", SKUS)
    last = Article.objects.last()
    assert (last.name, str(last.price), last.launched.day) == ("Crème n° 25", "25.50", 25)


@pytest.mark.parametrize(
    ("rows", "named"),
    [
        (
            [*GOOD[:4], "C5,Crème n° 5,9,2026-01-05", *GOOD[5:]],
            "line 6, column price: “5.50” is now “9”",
        ),
        ([*GOOD[:19], "C20,Other,20.5,2026-01-20", *GOOD[20:]], "line 21, column name"),
        (GOOD[:4] + GOOD[5:], "lacks what was line 6: “C5, Crème"),
        (GOOD[20:], "20 of the 20 that are already done"),
    ],
)
def test_a_committed_record_that_differs_is_named_and_can_be_accepted(failed, rows, named):
    refused = restart(failed, uploaded(rows, "fixed.csv"))
    assert (refused.status, skus()) == ("FAILED", SKUS[:20])
    assert named in operations.follow(refused.job_id).error
    assert restart(refused).error_type.endswith("CorrectionDiffers")
    assert restart(refused.current(), accept_changes=True).status == "COMPLETED"
    assert skus() == SKUS


@pytest.mark.parametrize("rows", [GOOD[::-1], [*GOOD[:4], "N,New,1,", *GOOD[4:]]])
def test_rows_may_be_sorted_anew_or_added_anywhere(failed, rows):
    operations.restart(failed.execution_id, {"table": uploaded(rows)})
    with testing.crash_after(1):
        assert finish(failed).status == "COMPLETED"
    assert sorted(skus()) == sorted(row.partition(",")[0] for row in rows)


def test_skipped_rows_that_were_mended_are_loaded_and_no_longer_listed(articles):
    failed = finish(articles.enqueue(table=uploaded(["X,,free,", "Y,,free,", *BROKEN])))
    done = restart(failed, uploaded(["X,,1,", "Y,,free,", *GOOD]))
    assert (done.status, sorted(skus())) == ("COMPLETED", sorted(["X", *SKUS]))
    skips = operations.follow(done.job_id).skips
    assert (len(skips), [skip.item["sku"] for skip in skips]) == (1, ["Y"])


@pytest.mark.once
@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from("kkkkcdi"), min_size=2, max_size=12), st.data())
def test_going_on_never_repeats_a_committed_row_or_passes_another(tmp_path, edits, data):
    """Each row is kept, changed, deleted, or has a new one inserted before it."""
    committed = data.draw(st.integers(1, len(edits)))
    edited = {"k": ["{0},a"], "c": ["{0},b"], "d": [], "i": ["new,{0}", "{0},a"]}
    old, new = tmp_path / "old.csv", tmp_path / "new.csv"
    old.write_bytes(content([f"{n},a" for n in range(len(edits))], "id,text"))
    new.write_bytes(
        content([r.format(n) for n, e in enumerate(edits) for r in edited[e]], "id,text")
    )
    position = position_after(CsvReader(old), committed)
    done = LineSet()
    sides = Side(CsvReader(old), position=position), Side(CsvReader(new))
    compared = Comparison(*sides, done, is_correction=True)
    left = (row["id"] for line, row in enumerate(CsvReader(new).read(None), 2) if line not in done)
    rest = [int(id) for id in left if id != "new"]
    assert bool(compared.changed or compared.gone) == bool({*edits[:committed]} & {"c", "d"})
    assert rest == [n for n in range(committed, len(edits)) if edits[n] != "d"]


def test_a_crash_after_a_correction_and_a_second_correction(articles):
    rows = [f"C{n},,1," for n in range(45)]
    first, second = ([*rows[:at], "x,,1,,", *rows[at:]] for at in (12, 35))
    job = finish(articles.enqueue(table=uploaded(first)))
    operations.restart(job.execution_id, {"table": uploaded(second[1:])}, accept_changes=True)
    with testing.crash_after(1):
        job = finish(job)
    assert skus() == [f"C{n}" for n in range(30)]
    assert restart(job, uploaded(rows[1:])).status == "COMPLETED"
    assert skus() == [f"C{n}" for n in range(45)]


def test_only_files_and_what_does_not_identify_may_change(articles, failed):
    with pytest.raises(exceptions.InvalidParameters, match="source: It identifies"):
        operations.restart(failed.execution_id, {"source": "mail"})
    job = operations.restart(failed.execution_id, {"limit": 7, "source": "web"})
    assert job.payload == failed.payload | {"limit": 7}


def test_a_file_that_another_instance_has_loaded_is_no_correction(articles, failed):
    other = finish(articles.enqueue(table=uploaded(GOOD)))
    with pytest.raises(exceptions.IllegalTransition, match=f"{other.execution_id} has already"):
        restart(failed, uploaded(GOOD))


def test_an_upload_keeps_the_instance_that_the_first_release_keyed_by_its_name(articles, failed):
    by_name = job_key({"table": failed.payload["table"], "source": "web"})
    JobInstance.objects.update(job_key=by_name)
    Job.objects.update(instance_key=by_name)
    assert articles.enqueue(table=uploaded(BROKEN, "copy.csv")).instance_key == by_name


def test_an_unfinished_import_of_another_file_is_found(articles, failed, staff):
    def unfinished(user=None, **parameters):
        found = operations.unfinished_import(articles.request(parameters), user)
        return found and found.id

    assert unfinished(table=uploaded(GOOD)) == failed.execution_id
    assert unfinished(table=uploaded(BROKEN, "again.csv")) is None
    assert unfinished(table=uploaded(GOOD), source="mail") is None
    assert unfinished(staff(view=False), table=uploaded(GOOD)) is None
    finish(articles.enqueue(table=uploaded(["x,,,,"])))
    assert unfinished(table=uploaded(GOOD)) == failed.execution_id
    assert finish(articles.enqueue(table=uploaded(["skipped,,1,"]))).status == "COMPLETED"
    assert unfinished(table=uploaded(GOOD)) == failed.execution_id
    restart(failed, uploaded(GOOD))
    assert unfinished(table=uploaded(GOOD[:3])) is None


def test_the_commands_warn_download_and_correct(articles, failed, tmp_path):
    def batch(*arguments):
        out, err = io.StringIO(), io.StringIO()
        call_command("batch", *map(str, arguments), stdout=out, stderr=err)
        return out.getvalue() + err.getvalue()

    batch("files", failed.execution_id, "--save", tmp_path)
    assert (tmp_path / "products.csv").read_bytes() == content(BROKEN)
    fixed = tmp_path / "fixed.csv"
    fixed.write_bytes(content(GOOD).decode().encode("cp1252"))
    said = batch("enqueue", "articles", f"table={fixed}", "--preview")
    assert f"batch restart {failed.execution_id} table={fixed}" in said
    batch("restart", failed.execution_id, f"table={fixed}")
    assert "Choose its encoding" in finish(failed).reason
    batch("restart", failed.current().execution_id, "table.encoding=cp1252")
    assert (finish(failed).status, skus()) == ("COMPLETED", SKUS)


def test_groups_are_compared_too():
    written = []

    @batch_job
    def orders(run, file: File):
        reader = GroupedReader(CsvReader(file), by="n", into="lines")
        run.chunks("load", reader=reader, writer=written.extend, chunk_size=1)

    job = finish(orders.enqueue(file=uploaded(["1,a", "1,b", "2,c,d"], header="n,x")))
    fixed = uploaded(['"1";"a"', '"1";"b"', '"2";"c"'], header="n;x")
    assert finish(operations.restart(job.execution_id, {"file": fixed})).status == "COMPLETED"
    assert [len(order["lines"]) for order in written] == [2, 1]


def test_a_reader_of_ones_own_goes_on_only_when_told_to():
    class Bytes(StreamReader):
        def __init__(self, file):
            self.file = file

        def records(self, position):
            with self.file.open() as stream:
                yield from ((b, n) for n, b in enumerate(stream.read(), 1) if n > (position or 0))

    @batch_job
    def own(run, file: File):
        run.chunks("load", reader=Bytes(file), processor=lambda b: 1 / b, writer=len, chunk_size=1)

    job = finish(own.enqueue(file=operations.upload(ContentFile(b"a\0", "a"))))
    fixed = {"file": operations.upload(ContentFile(b"ab", "a"))}
    assert "cannot be compared" in finish(operations.restart(job.execution_id, fixed)).reason
    accepted = operations.restart(job.current().execution_id, accept_changes=True)
    assert finish(accepted).status == "COMPLETED"


@partition
def load_share(run, file: File):
    run.chunks("load", reader=CsvReader(file), writer=ModelWriter(Article), chunk_size=10)


def test_partitions_keep_their_file_so_a_correction_is_refused():
    @batch_job
    def split(run, file: File):
        run.partitions("load", load_share, [{"file": file}])

    job = finish(split.enqueue(file=uploaded(BROKEN)))
    with pytest.raises(exceptions.IllegalTransition, match="keep the file that they were given"):
        operations.restart(job.execution_id, {"file": uploaded(GOOD)})
