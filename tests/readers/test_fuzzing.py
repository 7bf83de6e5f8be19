import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [
    pytest.mark.once,
    pytest.mark.skipif(sys.platform != "linux", reason="It limits the address space."),
]


def test_damaged_files_give_rows_or_a_clear_error():
    command = [sys.executable, "-m", "tests.readers.fuzzing", "0", "200"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
