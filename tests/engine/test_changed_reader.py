"""A step is refused when its stored position would mean something else to its reader."""

from functools import partial
from itertools import permutations

import pytest
from django.db.models import F

from batchmeta import Retry, testing
from batchmeta.engine.chunks import reader_checkpoint
from batchmeta.exceptions import InputChanged
from batchmeta.readers import (
    CsvReader,
    GroupedReader,
    JsonLinesReader,
    MultiFileReader,
    PagedReader,
    QuerySetReader,
    StreamReader,
    XlsxReader,
)
from tests.engine.jobs import Boom, Counting, written
from tests.engine.test_resume_property import crash, job_of, save, stored
from tests.readers.driving import position_after, read_all
from tests.testapp.models import Row, Strict

pytestmark = pytest.mark.django_db
NUMBERS = [*range(1, 9)]


def assert_refused(before, after, message):
    crash(job_of(before, chunk_size=3), 1)
    committed = written()
    with pytest.raises(InputChanged, match=message):
        testing.run(job_of(after))
    assert written() == committed


@pytest.mark.once
def test_no_reader_takes_the_position_of_another_kind(tmp_path):
    path, workbook = save(tmp_path / "in.csv", NUMBERS), save(tmp_path / "in.xlsx", NUMBERS)
    rows = stored(NUMBERS)
    kinds = [
        lambda: CsvReader(path),
        lambda: XlsxReader(workbook),
        lambda: MultiFileReader([path]),
        lambda: PagedReader(lambda cursor: (NUMBERS, None)),
        lambda: QuerySetReader(rows),
    ]
    for before, after in permutations(kinds, 2):
        with pytest.raises(InputChanged):
            read_all(after(), position_after(before(), 3))


def test_a_custom_reader_does_not_take_the_count_of_a_list():
    assert_refused(NUMBERS, Counting(9), "kind has changed from 'an iterable' to 'a custom reader'")


class Mailbox(StreamReader):
    def __init__(self, file=None): ...

    def records(self, position):
        yield from (({"number": n}, n) for n in NUMBERS[position or 0 :])


def custom_reader(name, base=Mailbox, **attributes):
    return type(name, (base,), {"__module__": "shop.mail", **attributes})


@pytest.mark.once
@pytest.mark.parametrize(
    "use",
    [
        lambda kind: kind(),
        lambda kind: GroupedReader(kind(), by="number", into="rows"),
        lambda kind: MultiFileReader([__file__], partial(kind)),
    ],
    ids=["alone", "grouped", "for each file"],
)
def test_a_custom_reader_of_another_class_resumes_only_with_was(use):
    assert_refused(use(custom_reader("Inbox")), use(custom_reader("Outbox")), 'was = "Inbox"')
    crash(job_of(use(custom_reader("Outbox", was="Inbox")), chunk_size=3), 1)
    testing.run(job_of(use(custom_reader("Outbox"))))
    assert written() == NUMBERS


@pytest.mark.once
@pytest.mark.parametrize(
    "after",
    [
        custom_reader("Inbox", __module__="shop.post"),
        custom_reader("LoggedInbox", custom_reader("Inbox")),
        custom_reader("LoggedPost", custom_reader("Post", was=["Letters", "shop.mail.Inbox"])),
        Mailbox,
    ],
    ids=["moved", "descendant", "descendant of a renamed class", "ancestor"],
)
def test_a_moved_or_related_class_resumes(after):
    crash(job_of(custom_reader("Inbox")(), chunk_size=3), 1)
    testing.run(job_of(after()))
    assert written() == NUMBERS


@pytest.mark.once
def test_a_checkpoint_that_names_no_class_resumes(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(reader_checkpoint, "class_basis", lambda reader_class: {})
        crash(job_of(custom_reader("Inbox")(), chunk_size=3), 1)
    testing.run(job_of(custom_reader("Outbox")()))
    assert written() == NUMBERS


def test_another_parser_of_the_same_file(tmp_path):
    path = save(tmp_path / "in.jsonl", NUMBERS)
    assert_refused(JsonLinesReader(path), CsvReader(path), "kind has changed")


@pytest.mark.parametrize(("name", "kind"), [("in.csv", CsvReader), ("in.xlsx", XlsxReader)])
def test_another_header_line(tmp_path, name, kind):
    path = save(tmp_path / name, NUMBERS)
    assert_refused(kind(path), kind(path, header_line=2), "header line has changed from 1 to 2")


def test_a_wrapper_and_options_that_keep_the_meaning_resume(tmp_path):
    class Wrapper:
        def __init__(self, reader):
            self.read, self.position = reader.read, reader.position

    path = save(tmp_path / "in.csv", NUMBERS)
    crash(job_of(CsvReader(path), chunk_size=3), 1)
    crash(job_of(CsvReader(path, header_line=1, encoding="cp1252"), chunk_size=3), 1)
    testing.run(job_of(Wrapper(CsvReader(path))))
    assert written() == NUMBERS


def test_another_model():
    assert_refused(stored(NUMBERS).order_by("pk"), Row.objects.order_by("pk"), "table has changed")


def test_another_column_under_the_same_name():
    before, after = (stored(NUMBERS).annotate(by=F(c)).order_by("by") for c in ("number", "amount"))
    assert_refused(before, after, "ordering has changed")


def test_a_queryset_says_which_database_it_reads():
    reader = QuerySetReader(Strict.objects.all())
    assert reader.position_basis()["database"] == "default"
    reader.queryset = reader.queryset.using("replica")
    assert reader.position_basis()["database"] == "replica"


def test_a_retry_that_reopens_checks_the_items_too():
    class Shifting:
        start = 0

        def __iter__(self):
            self.start += 1
            yield from range(self.start, self.start + 4)
            if self.start == 1:
                raise Boom

    with pytest.raises(InputChanged):
        testing.run(job_of(Shifting(), chunk_size=2, retry=Retry(attempts=3, backoff=0)))
    assert written() == [1, 2, 3, 4]
