import pytest

from batchmeta.exceptions import InputChanged, InputError, ReadError
from batchmeta.readers import JsonLinesReader, MultiFileReader
from tests.readers.driving import position_after, read_all

pytestmark = pytest.mark.once


@pytest.fixture
def files(write):
    return [write("n\n1\n2\n", "a.csv"), write("n\n", "b.csv"), write("N\n3\n4\n", "c.csv")]


@pytest.mark.parametrize("count", range(1, 5))
def test_resumes_within_and_between_files(files, count):
    position = position_after(MultiFileReader(files), count)
    reader = MultiFileReader(iter(files))
    assert [int(row["n"]) for row in read_all(reader, position)] == [1, 2, 3, 4][count:]
    assert reader.progress() == 1


def test_a_bad_record_has_its_own_file_and_line(write):
    paths = [write("{}\n", "a.jsonl"), write("{}\nbad\n{}\n", "b.jsonl")]
    reader = MultiFileReader(lambda: paths, JsonLinesReader)
    with pytest.raises(ReadError):
        list(reader.read(None))
    assert (reader.source, reader.line) == (str(paths[1]), 2)
    assert list(reader.read(reader.position())) == [{}]


@pytest.mark.parametrize(
    "change",
    [
        lambda files: files.reverse(),
        lambda files: files.pop(0),
        lambda files: files[0].write_text("n\n1\n9\n"),
        lambda files: files[2].write_text("N\n9\n4\n"),
    ],
)
def test_changed_committed_files_refuse_to_resume(files, change):
    position = position_after(MultiFileReader(files), 3)
    change(files)
    with pytest.raises(InputChanged):
        read_all(MultiFileReader(files), position)


def test_it_needs_a_list_with_files_in_it():
    with pytest.raises(TypeError, match="a list of files"):
        MultiFileReader("*.csv")
    with pytest.raises(InputError, match="no files"):
        read_all(MultiFileReader([]))
