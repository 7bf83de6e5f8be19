"""mypy and pyright report each wrong call in `calls.py`, and no other line."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import ROOT

pytestmark = pytest.mark.once

CALLS = Path(__file__).with_name("calls.py")


def check(*command):
    done = subprocess.run(
        [sys.executable, "-m", *command, CALLS], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 1, done.stdout + done.stderr
    return done.stdout


def mypy():
    # As in an application: without our settings, and silent about the libraries that it imports.
    options = ["--config-file=", "--follow-imports=silent", "--cache-dir=.mypy_cache/calls"]
    lines = check("mypy", "--strict", "--output=json", *options).splitlines()
    found = map(json.loads, lines)
    return {each["line"]: each["message"] for each in found if each["severity"] == "error"}


def pyright():
    # With --outputjson, its launcher does not look for a newer version online.
    report = json.loads(check("pyright", "--outputjson", "--pythonpath", sys.executable))
    found = report["generalDiagnostics"]
    return {each["range"]["start"]["line"] + 1: each["message"] for each in found}


@pytest.mark.parametrize("checker", [mypy, pyright])
@pytest.mark.slow
def test_exactly_the_wrong_calls_are_reported(checker):
    lines = enumerate(CALLS.read_text().splitlines(), 1)
    wrong = {number for number, line in lines if line.endswith("# wrong")}
    reported = checker()
    assert reported.keys() == wrong, reported
    assert any("custmer_id" in message for message in reported.values())
