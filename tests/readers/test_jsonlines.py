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


@pytest.mark.parametrize(
    "content",
    ['[{"a": 1}]', '\n[\r\n  {"a": 1},\r\n  {"a": 2}\r\n]', "[" + '{"a": 1}, ' * 20 + "{}]"],
    ids=["one line", "indented", "past the limit"],
)
def test_an_array_is_refused_whole(write, content):
    with pytest.raises(InputError, match=r"in\.jsonl is one JSON array.* extension \.json\b"):
        read_all(JsonLinesReader(write(content, "in.jsonl"), max_record_size=50))


def test_another_first_line_in_brackets_is_only_a_bad_line(write):
    error, item = read_all(JsonLinesReader(write('[INFO] Started\n{"a": 1}')))
    assert (error.item, item) == ("[INFO] Started", {"a": 1})
