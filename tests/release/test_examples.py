"""The examples in a release's manual still pass that release's tests of them."""

import os
import subprocess
import sys

import pytest

from tests.release.site import ROOT, extract
from tests.support.marks import not_on_contrary_site

pytestmark = [pytest.mark.once, pytest.mark.slow, not_on_contrary_site]


def test_the_manual_of_0_2(tmp_path):
    extract("0.2.0", tmp_path, "docs", "tests/docs")
    for todays in [*ROOT.iterdir(), *(ROOT / "tests").iterdir()]:
        if not (link := tmp_path / todays.relative_to(ROOT)).exists():
            link.symlink_to(todays)

    # Without --strict-markers, since that release had other markers.
    options = ["-o", "addopts=-p tests.database", "-p", "no:cacheprovider", "-m", "not postgresql"]
    environment = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
    finished = subprocess.run(
        [sys.executable, "-m", "pytest", *options, "tests/docs"],
        cwd=tmp_path,
        env=environment | {"DB": "sqlite"},
        capture_output=True,
        text=True,
    )
    assert "37 passed" in finished.stdout, finished.stdout + finished.stderr
