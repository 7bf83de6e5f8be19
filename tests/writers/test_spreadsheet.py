import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from batchmeta.tables.spreadsheet import escape_formula, unescape_formula

pytestmark = pytest.mark.once


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+1", "@SUM(A1)", "\t1", "\r1", " =1", "-"])
def test_formulas_are_escaped(text):
    assert escape_formula(text) == "'" + text


@pytest.mark.parametrize("text", ["", "a=b", "-1", "+1.5", "-1,5", "-1e-5", "-.5", "'tis"])
def test_numbers_and_other_text_are_left_alone(text):
    assert escape_formula(text) == text


@seed(1)
@settings(database=None, deadline=None)
@given(st.text("'=-1a \t", max_size=5))
def test_escaping_can_be_undone(text):
    assert unescape_formula(escape_formula(text)) == text
