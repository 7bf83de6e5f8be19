"""Each import contract in pyproject.toml fails when a copy of the package breaks it."""

import shutil
import subprocess
import sys

import pytest

from tests.support.processes import ROOT

pytestmark = pytest.mark.once

LINT = "from importlinter.cli import lint_imports_command; lint_imports_command()"
# A module, a line to add to it, and how the report names that breach.
BREACHES = [
    ("stray.py", "", "- batchmeta.stray"),
    ("logs.py", "if TYPE_CHECKING: import batchmeta.models", "batchmeta.logs -> batchmeta.models"),
    (
        "admin/pages/jobs.py",
        "import batchmeta.queue",
        "batchmeta.admin.pages.jobs -> batchmeta.queue",
    ),
    ("utils/text.py", "import batchmeta.utils.masked", "allowed in batchmeta.utils"),
    ("conf.py", "import rest_framework", "batchmeta.conf -> rest_framework"),
]


def test_each_breach_is_reported_and_no_contract_is_left_unbroken(tmp_path):
    package = tmp_path / "batchmeta"
    shutil.copytree(ROOT / "batchmeta", package, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for module, line, _ in BREACHES:
        with (package / module).open("a") as source:
            source.write(f"{line}\n")
    command = [sys.executable, "-c", LINT]
    linted = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert linted.returncode == 1
    assert "Contracts: 0 kept" in linted.stdout
    for _, _, reported in BREACHES:
        assert reported in linted.stdout
