import subprocess
import sys
from pathlib import Path

import pytest

from batchmeta.files import File
from batchmeta.readers import CsvReader, as_reader

pytestmark = pytest.mark.once


def test_readers_pass_and_iterables_resume_by_count():
    reader = CsvReader("in.csv")
    assert as_reader(reader) is reader
    assert list(as_reader([1, 2, 3]).read(2)) == [3]


@pytest.mark.parametrize("source", ["in.csv", Path("in.csv"), File("in.csv")])
def test_a_bare_file_is_refused(source):
    with pytest.raises(TypeError, match=r"'in\.csv'.*CsvReader\(file\)"):
        as_reader(source)


def test_importing_needs_no_settings_models_or_extras():
    code = (
        "import sys, batchmeta.readers, batchmeta.writers;"
        "print({'psycopg', 'openpyxl', 'batchmeta.models'} & set(sys.modules))"
    )
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, env={}) == b"set()\n"
