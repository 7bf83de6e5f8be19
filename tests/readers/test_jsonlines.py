from decimal import Decimal

import pytest

from batchmeta.exceptions import InputError
from batchmeta.readers import JsonLinesReader
from tests.readers.driving import read_all

pytestmark = pytest.mark.once


def test_only_line_endings_separate_records(write):
    path = write('{"a": "x\u2028y"}\r\n\n  \n{"a": 1.10}')
    rows = read_all(JsonLinesReader(path, parse_float=Decimal))
    assert rows == [{"a": "x\u2028y"}, {"a": Decimal("1.10")}]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"a": }', "line 2, column 7: expected one JSON object"),
        ("[1]", "line 2: expected one JSON object"),
        ('{"a": NaN}', "line 2: NaN is not a JSON number"),
        ("[" * 100_000, "line 2"),
        ("{'a': 1}", "“'a': 1}” cannot be read. Check the double quotes"),
        ('{"a": 1', "the line ends too soon. Complete the object"),
        ('{"a": ' + "9" * 5000 + "}", "line 2: a number is too large to be read. Put it in"),
    ],
    ids=lambda value: value[:10],
)
def test_bad_lines_are_passed(write, line, message):
    first, error, last = read_all(JsonLinesReader(write(f"{{}}\n{line}\n{{}}\n")))
    assert (first, error.item, last) == ({}, line, {})
    assert message in str(error)


def test_a_line_past_the_limit_is_refused(write):
    with pytest.raises(InputError, match=r"line 1: .* max_record_size="):
        read_all(JsonLinesReader(write(" " * 99), max_record_size=50))
