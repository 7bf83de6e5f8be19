import re
from pathlib import Path

import pytest

STATUS = Path("/proc/self/status")
measured = pytest.mark.skipif(not STATUS.exists(), reason="Only Linux tells a process's own peak.")


def peak_megabytes():
    """Not `ru_maxrss`, which a process inherits from its parent."""
    return int(re.search(r"VmHWM:\s*(\d+)", STATUS.read_text())[1]) // 1024
