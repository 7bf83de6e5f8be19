"""Whichever file comes next, the highlighted button puts each row in the table once."""

import io
import re
from collections import Counter
from decimal import Decimal
from functools import partialmethod
from typing import Annotated

import pytest
from django.contrib.auth.models import Permission
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)
from openpyxl import Workbook
from pydantic import Field

from batchmeta import Run, Table, batch_job, operations, testing
from batchmeta.imports import earlier, sketches
from batchmeta.models import Job, Label
from batchmeta.writers import ModelWriter
from tests.admin.pages import words
from tests.imports.admin import ProductAdmin
from tests.imports.clerks import Clerk
from tests.imports.files import BROKEN, GOOD, SKUS, content, skus
from tests.imports.models import Article, Order, Product, Shop

pytestmark = pytest.mark.django_db

CATALOGUE = "/admin/batchmeta/catalogue/articles/launch/"
MIXIN = "/admin/imports/{}/import/"
ROWS = range(1, 13)


@pytest.fixture
def clerks(staff, articles, monkeypatch):
    """Two colleagues, who cannot see each other's imports. A fourth bad row fails an import."""
    shop = Shop.objects.create(name="shared")
    monkeypatch.setattr(ProductAdmin, "get_batch_scope", lambda self, _: {"shop_id": shop.pk})
    monkeypatch.setattr(Run, "chunks", partialmethod(Run.chunks, chunk_size=3))
    users = [staff("launch_job", view=False) for _ in range(2)]
    for user in users:
        user.user_permissions.add(*Permission.objects.filter(content_type__app_label="imports"))
    return lambda form: [Clerk(user, form) for user in users]


def work():
    Job.objects.live().update(queue="default")
    testing.drain(raise_errors=False)


def price_list(bad=(), rows=ROWS):
    """Its prices are thousands, which are misread without the decimal comma."""
    lines = [f"C{n};Item {n};{'?' * (n in bad)}{n}.250;{n:02}.02.2026" for n in rows]
    return content(lines, "sku;name;price;launched")


GERMAN = {"decimal_separator": ",", "date_format": "DMY"}


@pytest.mark.slow
@pytest.mark.once
@pytest.mark.parametrize(
    ("form", "model"),
    [(CATALOGUE, Article), (MIXIN.format("article"), Article), (MIXIN.format("product"), Product)],
    ids=["catalogue", "no key", "key"],
)
def test_each_row_ends_up_in_the_table_once(clerks, monkeypatch, form, model):
    monkeypatch.setattr(ProductAdmin, "import_skip_limit", 3)
    monkeypatch.setattr(earlier, "ROWS_COMPARED", 4)
    people = clerks(form)
    who, waits = st.sampled_from(people), st.sampled_from([False, False, True])

    class Office(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.undone = transaction.atomic()
            self.undone.__enter__()
            self.pages, self.expected, self.bad = [], set(ROWS), set()

        def send(self, clerk, data, waits, name="list.csv", **options):
            if page := clerk.upload(data, name, **options):
                self.pages.append((clerk, page))
            Job.objects.live().update(queue="later") if waits else work()

        @initialize(bad=st.sets(st.sampled_from(ROWS), min_size=2, max_size=6), waits=waits)
        def first_upload(self, bad, waits):
            self.bad = bad
            self.send(people[0], price_list(bad), waits, **GERMAN)

        @rule(clerk=who, waits=waits, mended=st.integers(0, 3), is_sorted=st.booleans())
        def whole_file(self, clerk, waits, mended, is_sorted):
            self.bad = set(sorted(self.bad)[mended:])
            self.send(clerk, price_list(self.bad, ROWS[:: -1 if is_sorted else 1]), waits, **GERMAN)

        @rule(clerk=who, waits=waits)
        def other_options(self, clerk, waits):
            self.send(clerk, price_list(self.bad), waits, **GERMAN, null_values="n/a")

        @rule(clerk=who, waits=waits, mended=st.integers(1, 3))
        def skipped_rows(self, clerk, waits, mended):
            owner, page = self.pages[-1]
            if b"?" in (data := owner.download(page)):
                lines = data.splitlines(keepends=True)
                lines[1 : mended + 1] = [x.replace(b"?", b"") for x in lines[1 : mended + 1]]
                self.send(clerk, b"".join(lines), waits, "skipped.csv")

        @rule(clerk=who)
        def another_file(self, clerk):
            work()
            self.expected |= {20, 21}
            self.send(clerk, price_list(rows=[20, 21]), False, "other.csv", **GERMAN)

        @rule(clerk=who)
        def next_file_with_a_similar_row(self, clerk):
            self.another_file(clerk)
            self.expected |= {22}
            data = price_list(rows=[20, 22]).replace(b"Item 22", b"Item 21")
            self.send(clerk, data, False, "next.csv", **GERMAN)

        @rule(verb=st.sampled_from(["close", "resume"]), back=st.integers(0, 1))
        def give_up_or_resume(self, verb, back):
            owner, page = self.pages[-1 - back % len(self.pages)]
            owner.client.post(f"{page}do/{verb}/")
            work()

        @invariant()
        def no_row_is_doubled_or_misread(self):
            stored = list(model.objects.values_list("sku", "price", "launched__day"))
            assert max(Counter(sku for sku, *_ in stored).values(), default=1) == 1
            assert all((sku, price) == (f"C{day}", day * 1000 + 250) for sku, price, day in stored)

        def teardown(self):
            try:
                work()
                self.send(people[1], price_list(), False, **GERMAN)
                stored = sorted(model.objects.values_list("launched__day", flat=True))
                assert stored == sorted(self.expected)
            finally:
                transaction.set_rollback(True)
                self.undone.__exit__(None, None, None)

    quick = settings(
        max_examples=6 if form == CATALOGUE else 3,
        stateful_step_count=5,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Office, settings=quick)


def test_a_waiting_file_takes_the_options_that_it_is_launched_with_again(clerks):
    clerk, colleague = clerks(CATALOGUE)
    data = content(["A,,1.250,01/02/2026"])
    clerk.upload(data, decimal_separator=".", date_format="MDY")
    assert colleague.upload(data, **GERMAN) is None
    assert "with other options is under way. Somebody else started it." in colleague.read
    page = clerk.upload(data, **GERMAN)
    work()
    assert Article.objects.values_list("price", "launched__month").get() == (1250, 2)
    assert "Date order Day first" in words(clerk.client.get(page))


def test_a_misread_file_is_loaded_again_with_other_options_where_rows_have_a_key(clerks):
    clerk, _ = clerks(MIXIN.format("product"))
    data = content(["A,Türkiye"], "sku,name")
    for encoding, name in [("cp1252", "TÃ¼rkiye"), ("utf-8", "Türkiye")]:
        clerk.upload(data, encoding=encoding)
        work()
        assert Product.objects.get().name == name


def test_a_file_that_replaces_another_in_the_form_is_read_as_utf8(clerks):
    clerk, _ = clerks(MIXIN.format("product"))
    kept = operations.upload(SimpleUploadedFile("old.csv", b"sku,name\nA,T\xfcr\n"))
    sent = {"job-table_kept": str(kept), "job-table-encoding": "cp1252"}
    new = SimpleUploadedFile("new.csv", content(["A,Türkiye"], "sku,name"))
    assert "Türkiye" in words(clerk.client.post(clerk.form, sent | {"job-table": new}))


def test_a_changed_row_without_a_key_is_named_and_not_added_again(clerks):
    clerk, colleague = clerks(MIXIN.format("article"))
    clerk.upload(content(GOOD[:6]))
    work()
    changed = [GOOD[0], GOOD[1].replace("2.50", "9"), *GOOD[2:8]]
    page = colleague.upload(content(changed), "secret.csv")
    work()
    assert skus() == SKUS[:8]
    for shown in (colleague.read, words(colleague.client.get(page))):
        assert "imported earlier: 6 rows" in shown
        assert "1 now has other values, on line 3." in shown
        assert "list.csv" not in shown


def import_each(clerk, *files, **options):
    for rows in files:
        clerk.upload(content(rows), **options)
        work()


@pytest.mark.once
@pytest.mark.parametrize(
    "rows",
    [
        GOOD[::-1],
        [*GOOD[12:19], GOOD[6], *GOOD[19:]],
        [row.replace(".50", ".5") for row in GOOD[::-1]],
    ],
    ids=["sorted", "middle", "sorted and rewritten"],
)
def test_shared_rows_are_recognised_wherever_they_stand(clerks, monkeypatch, rows):
    monkeypatch.setattr(sketches, "ROWS_AT_EACH_END", 2)
    monkeypatch.setattr(earlier, "ROWS_COMPARED", 4)
    import_each(clerks(CATALOGUE)[0], GOOD[:12], rows)
    assert sorted(skus()) == sorted(SKUS)


@pytest.mark.once
@pytest.mark.parametrize("order", [1, -1])
def test_a_column_that_is_filled_in_later_doubles_no_row(clerks, monkeypatch, order):
    monkeypatch.setattr(earlier, "ROWS_COMPARED", 4)
    without_dates = [row.rpartition(",")[0] + "," for row in GOOD[:12]]
    import_each(clerks(CATALOGUE)[0], without_dates, GOOD[:13][::order])
    assert skus() == SKUS[:13]


@pytest.mark.once
def test_a_similar_row_is_new_unless_its_file_is_a_correction(clerks):
    first = ["rent,,900,2027-01-01", "taxi,,18,2027-01-04", "post,,4,2027-01-05"]
    second = [first[2], "soap,,6,2027-01-13", "taxi,,18,2027-01-14"]
    import_each(clerks(CATALOGUE)[0], [*first, "soap,,6,2027-01-06"], second)
    assert skus() == ["rent", "taxi", "post", "soap", "soap", "taxi"]


@pytest.mark.once
def test_a_skipped_row_that_is_mended_twice_is_stored_once(clerks):
    clerk, _ = clerks(CATALOGUE)
    page = clerk.upload(content([*GOOD[:3], "X,Nut,?,2026-02-01"]))
    work()
    for price in (b"200", b"20"):
        last = clerk.upload(clerk.download(page).replace(b"?", price, 1), "skipped.csv")
        work()
    assert "other values" in words(clerk.client.get(last))
    import_each(clerk, [*GOOD[:3], "X,Nut,2,2026-02-01"])
    assert skus() == [*SKUS[:3], "X"]


@pytest.mark.once
def test_a_resumed_import_leaves_out_its_mended_rows_though_no_row_is_recognised(
    clerks, monkeypatch
):
    monkeypatch.setattr(earlier, "ROWS_COMPARED", 2)
    monkeypatch.setattr(earlier, "rows_in_common", lambda *tables: 0)
    clerk, _ = clerks(CATALOGUE)
    page = clerk.upload(content(["X,,?1,", *BROKEN]))
    work()
    clerk.upload(clerk.download(page).replace(b"?", b""), "skipped.csv")
    work()
    fixed = SimpleUploadedFile("b.csv", content([*GOOD[::-1], "X,,1,"]))
    kept = operations.upload(fixed, user=clerk.user)
    clerk.client.post(f"{page}correct/", {"job-table_kept": str(kept)})
    work()
    assert sorted(skus()) == sorted(["X", *SKUS])


@pytest.mark.once
@pytest.mark.parametrize("form", [CATALOGUE, MIXIN.format("article")])
def test_a_row_that_was_taken_for_a_changed_one_can_be_downloaded_and_imported(clerks, form):
    clerk, _ = clerks(form)
    for data in (price_list(rows=range(1, 5)), price_list(rows=range(1, 6)).replace(b"C2", b"D2")):
        page = clerk.upload(data, **GERMAN)
        work()
    assert f"{page}changed.csv" in clerk.client.get(page).text
    for _ in range(2):
        clerk.upload(clerk.client.get(f"{page}changed.csv").getvalue(), "changed.csv")
        work()
    assert skus() == [*SKUS[:5], "D2"]
    assert Article.objects.values_list("price", "launched__day").get(sku="D2") == (2250, 2)


@pytest.mark.once
@pytest.mark.parametrize("kept", [0, 1, 2])
def test_the_page_allows_for_rows_that_were_deleted(clerks, kept):
    clerk, _ = clerks(MIXIN.format("article"))
    rows = ["A,,1,01/02/2027", "B,,2,13/02/2027", "C,,3,03/04/2027"]
    import_each(clerk, rows, date_format="MDY")
    Article.objects.exclude(sku__in=skus()[:kept]).delete()
    import_each(clerk, rows, date_format="DMY")
    assert skus() == [["A", "B", "C"], ["A"], ["A", "C", "B"]][kept]
    assert ("deleted since, choose “Import every row again”" in clerk.read) == bool(kept)
    assert ("fewer rows than were imported" in clerk.read) == (kept == 1)


@pytest.mark.once
def test_no_button_is_highlighted_when_no_rows_remain(clerks):
    clerk, _ = clerks(MIXIN.format("article"))
    import_each(clerk, GOOD[:3])
    assert clerk.upload(content(GOOD[:1])) is None
    assert "No rows remain" in clerk.read
    assert "imported earlier: 1 row." in clerk.read


@pytest.mark.once
def test_a_preview_that_would_stop_highlights_changing_the_file(clerks):
    clerk, _ = clerks(CATALOGUE)
    sent = {"job-table": SimpleUploadedFile("a.csv", price_list(bad=ROWS)), "do": "preview"}
    page = clerk.client.post(clerk.form, sent).url
    work()
    highlighted = re.findall(r'class="button default"[^>]*>([^<]*)', clerk.client.get(page).text)
    assert highlighted == ["Change the file or its options"]


@pytest.mark.once
def test_a_file_that_is_not_utf8_keeps_the_encoding_that_the_form_shows(clerks):
    clerk, _ = clerks(MIXIN.format("product"))
    kept = operations.upload(SimpleUploadedFile("old.csv", b"sku,name\nA,T\xfcr\n"))

    def shown(encoding):
        new = SimpleUploadedFile("new.csv", b"sku,name\nA,T\xfcrkiye\n")
        sent = {"job-table_kept": str(kept), "job-table-encoding": encoding, "job-table": new}
        return words(clerk.client.post(clerk.form, sent))

    assert "Türkiye" in shown("cp1252")
    assert "no rows below" not in shown("utf-8")


def test_rows_are_found_by_an_id_and_only_those_without_one_are_left_out(clerks, articles):
    @batch_job
    def by_id(run, table: Table):
        run.chunks("load", reader=table, writer=ModelWriter(Article, on_conflict="update"))

    clerk, _ = clerks(CATALOGUE.replace("articles", "by_id"))
    id = Article.objects.create(sku="old", price=1).pk
    for rows in ([f"{id},old,2", ",new,1"], [f"{id},old,3", ",new,1", ",newer,1"]):
        clerk.upload(content(rows, "id,sku,price"))
        work()
    assert (skus(), Article.objects.get(pk=id).price) == (["old", "new", "newer"], 3)


def test_a_job_with_another_step_is_resumed_and_never_followed(clerks):
    @batch_job
    def refill(run, table: Table):
        run.step("clear", lambda step: Article.objects.all().delete())
        run.chunks("load", reader=table, writer=ModelWriter(Article))

    clerk, colleague = clerks(CATALOGUE.replace("articles", "refill"))
    clerk.upload(content(BROKEN))
    work()
    assert colleague.upload(content(GOOD)) is None
    clerk.upload(content(GOOD))
    work()
    assert skus() == SKUS


def test_each_sheet_of_a_workbook_is_imported_once(clerks):
    book, stream = Workbook(), io.BytesIO()
    for title in "AB":
        sheet = book.create_sheet(title)
        sheet.append(["sku", "price"])
        sheet.append([title, 1])
        sheet.append(["both", 5])
    book.save(stream)
    clerk, _ = clerks(CATALOGUE)
    launched = []
    for title in "ABAB":
        launched.append(bool(clerk.upload(stream.getvalue(), "book.xlsx", sheet=title)))
        work()
    assert (launched, skus()) == ([True, True, False, False], ["A", "both", "B"])


def test_a_file_that_was_given_up_before_it_wrote_anything_starts_afresh(clerks):
    clerk, _ = clerks(CATALOGUE)
    data = price_list()
    page = clerk.upload(data, date_format="DMY")
    work()
    clerk.client.post(f"{page}do/close/")
    clerk.upload(data, **GERMAN)
    work()
    assert (clerk.read, Article.objects.count()) == ("", len(ROWS))


@pytest.mark.parametrize("rows", [GOOD, BROKEN])
def test_a_page_shows_that_a_colleague_has_finished_its_import(clerks, rows):
    clerk, colleague = clerks(CATALOGUE)
    page = clerk.upload(content(BROKEN))
    work()
    colleague.upload(content(["other,,1,"]))
    theirs = colleague.upload(content(rows))
    if rows is BROKEN:
        work()
        last = Job.objects.filter(status="FAILED").latest("pk").execution_id
        operations.restart(
            last, {"table": operations.upload(SimpleUploadedFile("a.csv", content(GOOD)))}
        )
    work()
    shown = clerk.client.get(page)
    assert "articles Completed" in words(shown)
    assert "limit 3" in words(shown)
    assert theirs not in shown.text
    assert "Resume" not in words(shown)
    assert "Nothing after" not in words(shown)
    assert "Failed" not in words(clerk.client.get("/admin/batchmeta/catalogue/"))


def test_skipped_rows_do_not_replace_the_file_of_a_failed_import(clerks):
    clerk, _ = clerks(CATALOGUE)
    page = clerk.upload(content(["X,,?1,", *BROKEN]))
    work()
    mended = clerk.download(page).replace(b"?", b"")
    file = operations.upload(SimpleUploadedFile("s.csv", mended), user=clerk.user)
    refused = clerk.client.post(f"{page}correct/", {"job-table_kept": str(file)})
    assert "This file has only the skipped rows." in words(refused)
    clerk.upload(mended, "s.csv")
    work()
    fixed = operations.upload(
        SimpleUploadedFile("b.csv", content(["X,,1,", *GOOD])), user=clerk.user
    )
    clerk.client.post(f"{page}correct/", {"job-table_kept": str(fixed)})
    work()
    assert sorted(skus()) == sorted(["X", *SKUS])


@pytest.mark.parametrize("mends_first", [False, True])
def test_mended_rows_far_down_a_file_are_not_loaded_with_it_again(clerks, monkeypatch, mends_first):
    monkeypatch.setattr(earlier, "ROWS_COMPARED", 4)
    clerk, _ = clerks(CATALOGUE)
    data = content([*GOOD[:8], "X,,?1,"])
    sent = {"job-table": SimpleUploadedFile("list.csv", data), "do": "preview"}
    preview = clerk.client.post(clerk.form, sent).url
    work()
    mended = clerk.download(preview).replace(b"?", b"")
    files = [(data, "list.csv"), (mended, "skipped.csv")][:: -1 if mends_first else 1]
    for file in (*files, (data.replace(b"?", b""), "fixed.csv")):
        assert clerk.upload(*file)
        work()
    assert sorted(skus()) == [*SKUS[:8], "X"]


def test_a_form_does_not_show_a_parameters_pattern(clerks):
    @batch_job
    def coded(run, code: Annotated[str, Field(pattern=r"^[A-Z]{3}$")]):
        pass

    clerk, _ = clerks(CATALOGUE.replace("articles", "coded"))
    shown = words(clerk.client.post(clerk.form, {"job-code": "1"}))
    assert "not in the form that the job expects" in shown
    assert "[A-Z]" not in shown


def test_a_mended_row_is_loaded_though_another_has_the_same_values(clerks):
    clerk, _ = clerks(CATALOGUE)
    page = clerk.upload(content(["A,,1,", "A,,?1,"]))
    work()
    clerk.upload(clerk.download(page).replace(b"?", b""), "skipped.csv")
    work()
    assert list(Article.objects.values_list("price", flat=True)) == [Decimal(1)] * 2


@pytest.mark.parametrize("action", ["preview", "launch"])
def test_a_page_words_what_the_database_refuses(clerks, action):
    @batch_job
    def orders(run, table: Table):
        run.chunks("load", reader=table, writer=ModelWriter(Order))

    clerk, _ = clerks(CATALOGUE.replace("articles", "orders"))
    file = SimpleUploadedFile("a.csv", content([",1,A", ",1,B"], "id,number,customer"))
    page = clerk.client.post(clerk.form, {"job-table": file, "do": action}).url
    work()
    shown = words(clerk.client.get(page))
    assert "already" in shown
    assert not re.search(r"\wError|None", shown)


def test_a_launch_stays_among_the_latest_after_a_job_with_many_children(clerks):
    clerk, _ = clerks(CATALOGUE)
    page = clerk.upload(content(GOOD))
    parent = Job.objects.get()
    children = Job.objects.bulk_create(
        Job.first_attempt(type="articles", parent_id=parent.pk) for _ in range(900)
    )
    Label.objects.bulk_create(
        Label(root_job_id=each.root_job_id, name="user", value=clerk.user.pk) for each in children
    )
    assert page in clerk.client.get("/admin/batchmeta/catalogue/").text
