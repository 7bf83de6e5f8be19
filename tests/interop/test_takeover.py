"""Imports that failed in Java, as Spring Batch left them, restarted by the Python job."""

import pytest

from batchmeta import batch_job, testing
from batchmeta.engine.spring_checkpoint import records_committed
from batchmeta.exceptions import CheckpointPassedBy, CheckpointUnusable, OutputError
from batchmeta.models import StepExecutionContext
from batchmeta.readers import CsvReader
from batchmeta.repository import get_repository
from batchmeta.spring import contexts
from batchmeta.writers import CsvWriter
from tests.interop import cases, ports, vectors

pytestmark = [pytest.mark.django_db, pytest.mark.once]

ALL = list(range(1, 11))
# Any settings of Java's reader come to the same place in these files.
PLAIN = ["plain", "nothing committed", "restarted", "bom and crlf", "title"]
# These need SpringFlatFile.
AMBIGUOUS = [
    "comments",
    "marked comment",
    "other comments",
    "read skips",
    "header skipped as bad",
    "filters",
    "write skip",
    "multiline",
]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "rows.csv"


@pytest.fixture
def failed(recorded, file):
    """Replay an import, and return a function that restarts it in Python."""

    def replay(name):
        text, runs = cases.IMPORTS[name]
        file.write_bytes(text.encode())
        vectors.replay(recorded["load"][name])
        return lambda **options: testing.run(ports.load(file, runs[-1], **options), batch="one")

    return replay


def assert_refused(restart, reason, error=CheckpointUnusable):
    before = ports.loaded()
    with pytest.raises(error, match=reason):
        restart()
    assert ports.loaded() == before


def steps():
    return get_repository().steps_named(get_repository().last_instance("load").id, "load")[::-1]


@pytest.mark.parametrize("name", PLAIN)
def test_it_goes_on_at_the_right_record(failed, name):
    assert failed(name)().status == "COMPLETED"
    assert ports.loaded() == ALL


@pytest.mark.parametrize("name", AMBIGUOUS)
def test_a_count_with_two_meanings_is_refused_until_javas_settings_are_given(failed, name):
    restart = failed(name)
    assert_refused(restart, "SpringFlatFile")
    restart(declared=True)
    assert ports.loaded() == [n for n in ALL if name != "filters" or n not in (2, 7)]


@pytest.mark.parametrize(
    ("name", "reason"), [("inside a chunk", "item by item"), ("no count", "saved no count")]
)
def test_a_checkpoint_that_is_no_place_in_the_file_is_refused(failed, name, reason):
    restart = failed(name)
    assert_refused(lambda: restart(declared=True), reason)


@pytest.mark.parametrize("recorded", [6], indirect=True)
def test_a_checkpoint_inside_one_of_our_records_is_refused(failed):
    restart = failed("torn record")
    assert_refused(lambda: restart(declared=True), "inside the record that begins on line 4")


def test_a_file_that_has_shrunk_is_refused(failed, file):
    restart = failed("plain")
    file.write_text(cases.HEADER + cases.rows(1, 2))
    assert_refused(restart, "6 reads, but the file has 2 records")


def test_later_restarts_go_on_from_our_own_position(failed):
    restart = failed("plain")
    assert records_committed(steps()) == 6
    for number, committed in ((7, 6), (9, 8)):
        with pytest.raises(ports.Bad):
            restart(fail=[number])
        assert records_committed(steps()) == len(ports.loaded()) == committed
    restart()
    assert ports.loaded() == ALL


@pytest.mark.parametrize(
    ("key", "reason"),
    [
        ("other.read.count", "several readers"),
        ("MultiResourceItemReader.resourceIndex", "several files"),
        ("report.current.count", "writing a file"),
        ("SimpleStepExecutionSplitter.GRID_SIZE", "in partitions"),
    ],
)
def test_a_position_with_more_parts_than_a_count_is_refused(failed, key, reason):
    restart = failed("plain")
    [step] = steps()
    StepExecutionContext.objects.update(short_context=contexts.encode({**step.context, key: 1}))
    assert_refused(restart, reason)


def test_a_step_of_another_shape_is_refused(failed, file, tmp_path):
    def restart(name, reader, writer=list):
        @batch_job(name="load")
        def job(run, batch: str):
            run.chunks(name, reader=reader, writer=writer)

        return lambda: testing.run(job, batch="one")

    failed("plain")
    assert_refused(restart("load", ALL), "only a step that reads with a CsvReader")
    assert_refused(restart("renamed", CsvReader(file)), "was='load'", CheckpointPassedBy)
    export = restart("load", CsvReader(file), CsvWriter(tmp_path / "out.csv"))
    assert_refused(export, "0 output files", OutputError)
