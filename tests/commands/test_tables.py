"""Tables on a terminal that is too narrow for them."""

import io
import re

import pytest
from django.core.management.base import OutputWrapper

from batchmeta.management.output import Output

pytestmark = pytest.mark.once

HEADINGS = ["name", "status", "start_time", "written", "parameters"]
ROW = ["import_atlas", "COMPLETED", "2030-01-01 12:00:00", 65_997, f"directory=/{'x' * 60}"]


class Terminal(io.StringIO):
    def isatty(self):
        return True


def printed(columns, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setenv("TERM", "xterm")
    Output(OutputWrapper(screen := Terminal()), None, as_json=False).table(HEADINGS, [ROW])
    lines = re.sub(r"\x1b\[.*?m", "", screen.getvalue()).splitlines()
    assert max(map(len, lines)) <= columns
    assert "".join(lines).count("x") == 60
    return lines


@pytest.mark.parametrize("columns", [56, 80])
def test_only_the_last_column_breaks_a_word(columns, monkeypatch):
    words = " ".join(printed(columns, monkeypatch)).split()
    assert {"import_atlas", "COMPLETED", "2030-01-01", "65,997", "Parameters"} <= set(words)


def test_nothing_is_cut_off_on_a_very_narrow_terminal(monkeypatch):
    assert len(printed(30, monkeypatch)) > 3


def test_a_row_that_fits_has_one_line(monkeypatch):
    assert len(printed(200, monkeypatch)) == 3
