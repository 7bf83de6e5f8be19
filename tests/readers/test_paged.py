from operator import itemgetter
from uuid import uuid4

import pytest

from batchmeta.exceptions import InputChanged, InputError
from batchmeta.readers import PagedReader
from tests.readers.driving import position_after, read_all

pytestmark = pytest.mark.once

PAGES = {None: ([1, 2], "b"), "b": ([], "c"), "c": ([3, 4], None)}


@pytest.mark.parametrize(
    ("count", "cursors"), [(1, [None, "b", "c"]), (2, ["b", "c"]), (3, ["c"]), (4, [])]
)
def test_a_restart_fetches_only_unfinished_pages(count, cursors):
    position, fetched = position_after(PagedReader(PAGES.get), count), []
    reader = PagedReader(lambda cursor: fetched.append(cursor) or PAGES[cursor])
    assert read_all(reader, position) == [1, 2, 3, 4][count:]
    assert fetched == cursors


def test_a_failed_fetch_does_not_move_the_position_and_can_be_retried():
    pages = {cursor: page for cursor, page in PAGES.items() if cursor != "c"}
    reader = PagedReader(pages.__getitem__)
    items = reader.read(None)
    assert [next(items), next(items)] == [1, 2]
    position = reader.position()
    with pytest.raises(KeyError):
        next(items)
    assert reader.position() == position
    pages.update(PAGES)
    assert list(reader.read(position)) == [3, 4]


def test_a_page_that_shrank_refuses_to_resume():
    position = position_after(PagedReader(PAGES.get), 1)
    with pytest.raises(InputChanged, match="has 0 items"):
        read_all(PagedReader(lambda cursor: ([], None)), position)


def test_a_cursor_that_does_not_advance_is_refused():
    with pytest.raises(InputError, match="names itself as the next"):
        read_all(PagedReader(lambda cursor: ([1], 1), start=1))


def test_a_partly_committed_page_is_compared_whole_or_by_its_key():
    def pages(first, **options):
        page = [{"number": n, "token": uuid4()} for n in range(first, 5)]
        return PagedReader(lambda cursor: (page, None), **options)

    position = position_after(pages(0), 2)
    with pytest.raises(InputChanged, match=r"PagedReader\(fetch, key="):
        read_all(pages(0), position)
    assert len(read_all(pages(0, key=itemgetter("number")), position)) == 3
    with pytest.raises(InputChanged):
        read_all(pages(2, key=itemgetter("number")), position)
