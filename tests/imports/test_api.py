from decimal import Decimal
from functools import partial

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from rest_framework.test import APIClient

from batchmeta import File, Table, batch_job, testing
from batchmeta.imports import earlier, sketches
from batchmeta.readers import CsvReader, GroupedReader
from batchmeta.writers import ModelWriter
from batchmeta.writers.blind_inserts import BlindInserts
from tests.imports.files import BROKEN, GOOD, HEADER, SKUS, content, skus
from tests.imports.models import Article, Shop

pytestmark = pytest.mark.django_db
API = "/api/v1/"


@pytest.fixture
def launcher(articles, staff, django_user_model):
    def client(*permissions):
        user = staff(*permissions, view=False)
        user.has_perm = lambda name, obj=None: name.removeprefix("batchmeta.") in permissions
        api = APIClient()
        api.force_authenticate(user)
        return api

    return client


def launch(api, rows, **parts):
    sent = {
        "type": "articles",
        "payload.table": SimpleUploadedFile("a.csv", content(rows)),
        **parts,
    }
    job = api.post(f"{API}jobs/", sent).json()
    testing.drain(raise_errors=False)
    return job, f"{API}jobs/{job['job_id']}/"


def test_a_launcher_follows_downloads_and_corrects_their_own_job_alone(launcher):
    api, other = launcher("launch_job_articles"), launcher("launch_job_articles")
    _, url = launch(api, ["X,,free,", *BROKEN])
    assert api.get(f"{url}outcomes/").json()["results"][0]["write_count"] == 19
    assert "price" in api.get(f"{url}skips/").json()["results"][0]["errors"]
    assert api.get(f"{url}files/").json()["results"] == [
        {"number": 1, "name": "a.csv", "is_output": False}
    ]
    assert api.get(f"{url}files/1/").getvalue() == content(["X,,free,", *BROKEN])
    assert api.get(f"{url}files/2/").status_code == 404
    for route in ("", "attempts/", "outcomes/", "skips/", "files/", "files/1/"):
        assert other.get(url + route).status_code in (403, 404)

    restart = f"{API}executions/{api.get(url).json()['latest']['execution_id']}/restart/"
    assert other.post(restart).status_code == 403
    on_server = api.post(restart, {"payload": {"table": {"file": __file__}}}, format="json")
    assert "payload.table" in on_server.json()["errors"]
    fixed = SimpleUploadedFile("b.csv", content(GOOD).decode().encode("cp1252"))
    parts = {"payload.table": fixed, "payload.table.encoding": "cp1252", "accept_changes": "true"}
    assert api.post(restart, parts).status_code == 200
    testing.drain()
    assert skus() == SKUS


def test_a_launch_names_an_unfinished_import_and_a_preview_is_confirmed_once(launcher):
    api = launcher("launch_job_articles")
    first, url = launch(api, BROKEN)
    preview, preview_url = launch(api, GOOD, preview="true")
    assert first["unfinished_execution_id"] is None
    assert preview["unfinished_execution_id"] == api.get(url).json()["latest"]["execution_id"]
    assert api.get(preview_url).json()["result"]["load"]["created"] == 25
    assert launcher("launch_job_articles").post(f"{preview_url}confirm/").status_code == 403
    assert api.post(f"{preview_url}confirm/").status_code == 409
    _, preview_url = launch(api, GOOD, preview="true", earlier_import="all_rows")
    assert [api.post(f"{preview_url}confirm/").status_code for _ in range(2)] == [201, 200]


def send(api, rows, **parts):
    file = SimpleUploadedFile("a.csv", content(rows))
    answer = api.post(f"{API}jobs/", {"type": "articles", "payload.table": file, **parts})
    testing.drain(raise_errors=False)
    return answer


@pytest.fixture(params=["short files", "long files"])
def sampling(request, monkeypatch):
    if request.param == "long files":
        monkeypatch.setattr(earlier, "ROWS_COMPARED", 4)
        monkeypatch.setattr(sketches, "ROWS_AT_EACH_END", 5)


@pytest.mark.once
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("first", [BROKEN, GOOD[:24]], ids=["failed", "completed"])
def test_a_corrected_copy_needs_a_choice(launcher, sampling, first, order):
    send(api := launcher("launch_job_articles"), first)
    before, corrected = skus(), GOOD[::order]
    stored = api.post(f"{API}uploads/", {"file": SimpleUploadedFile("b.csv", content(corrected))})
    listed = {"jobs": [{"type": "articles", "payload": {"table": stored.json()["file"]}}]}
    for answer in (api.post(f"{API}jobs/bulk/", listed, format="json"), send(api, corrected)):
        assert (answer.status_code, skus()) == (409, before)
        assert "new_rows" in answer.json()["detail"]
    assert send(api, corrected, earlier_import="new_rows").status_code == 201
    assert sorted(skus()) == sorted(SKUS)


@pytest.mark.once
@pytest.mark.parametrize("shared", [GOOD[:4], GOOD[11:15]], ids=["top", "bottom"])
def test_a_daily_file_that_shares_some_rows_is_imported_whole(launcher, sampling, shared):
    send(api := launcher("launch_job_articles"), GOOD[:15])
    answer = send(api, [*shared, *GOOD[15:]])
    assert (answer.json()["earlier_import"]["case"], len(skus())) == ("overlaps", 29)


@pytest.mark.once
@pytest.mark.parametrize("kind", ["key", "function"])
def test_a_writer_that_may_find_its_rows_needs_no_choice(launcher, kind):
    rows = Article.objects.all()
    keyed = ModelWriter(Article, on_conflict="update", unique_fields=["sku"], queryset=rows)

    @batch_job
    def feed(run, table: Table):
        run.chunks("load", reader=table, writer=keyed if kind == "key" else lambda r: keyed(r))

    api = launcher("launch_job_feed")
    assert [send(api, rows, type="feed").status_code for rows in (GOOD[:24], GOOD)] == [201, 201]
    assert skus() == SKUS


def create(rows):
    for row in rows:
        Article.objects.create(**row)


def create_after_a_look_elsewhere(rows):
    Shop.objects.get_or_create(name="Corner")
    create(rows)


def insert_by_sql(rows):
    sql = f"insert into {Article._meta.db_table}(sku, name, price) values (%s, %s, %s)"
    with connection.cursor() as cursor:
        cursor.executemany(sql, [(row["sku"], row["name"], row["price"]) for row in rows])


def upsert(rows):
    for row in rows:
        Article.objects.update_or_create(sku=row["sku"], defaults=row)


def delete_and_insert(rows):
    Article.objects.filter(sku__in=[row["sku"] for row in rows]).delete()
    ModelWriter(Article)(rows)


INSERTING = {
    "create": create,
    "bulk_create": lambda rows: Article.objects.bulk_create(Article(**row) for row in rows),
    "ModelWriter": lambda rows: ModelWriter(Article)(rows),
    "another table": create_after_a_look_elsewhere,
    "SQL": insert_by_sql,
}


def fields(row):
    return {"sku": row["sku"], "name": "Named", "price": Decimal(row["price"])}


def feed_with(function):
    @batch_job
    def feed(run, table: Table):
        run.chunks("load", reader=table, processor=fields, writer=function, chunk_size=10)


@pytest.mark.parametrize("function", INSERTING.values(), ids=INSERTING)
@pytest.mark.parametrize("first", [BROKEN, GOOD[:24]], ids=["failed", "completed"])
def test_a_corrected_copy_for_a_function_that_inserts_needs_a_choice(launcher, first, function):
    feed_with(function)
    send(api := launcher("launch_job_feed"), first, type="feed")
    before = skus()
    assert (send(api, GOOD, type="feed").status_code, skus()) == (409, before)
    assert send(api, GOOD, type="feed", earlier_import="new_rows").status_code == 201
    assert sorted(skus()) == sorted(SKUS)


@pytest.mark.parametrize("function", [upsert, delete_and_insert])
def test_a_function_that_looks_for_its_rows_needs_no_choice(launcher, function):
    feed_with(function)
    api = launcher("launch_job_feed")
    assert [send(api, rows, type="feed").status_code for rows in (GOOD[:24], GOOD)] == [201, 201]
    assert sorted(skus()) == sorted(SKUS)


@pytest.mark.parametrize("updates", [False, True])
def test_an_insert_that_handles_conflicts_is_not_blind(updates):
    has_target = connection.features.supports_update_conflicts_with_target
    update = {"update_conflicts": True, "update_fields": ["name"]}
    update |= {"unique_fields": ["id"]} if has_target else {}
    with (inserts := BlindInserts(watches=True)).watching():
        row = Article(id=1, sku="A", name="Named", price=1)
        Article.objects.bulk_create([row], **update if updates else {"ignore_conflicts": True})
    assert not inserts.found


def feed_of_a_file(writer, reader=CsvReader):
    @batch_job
    def feed(run, file: File):
        run.chunks("load", reader=reader(file), processor=fields, writer=writer, chunk_size=10)


def send_file(api, data, name="a.csv", **parts):
    file = SimpleUploadedFile(name, data if isinstance(data, bytes) else content(data))
    answer = api.post(f"{API}jobs/", {"type": "feed", "payload.file": file, **parts})
    testing.drain(raise_errors=False)
    return answer


@pytest.mark.parametrize("writer", [create, ModelWriter(Article)], ids=["function", "no key"])
def test_a_corrected_file_has_to_resume_its_import(launcher, sampling, writer):
    feed_of_a_file(writer)
    send_file(api := launcher("launch_job_feed"), BROKEN)
    refused = send_file(api, GOOD)
    assert (refused.status_code, skus()) == (409, SKUS[:20])
    advice = {"case": "overlaps", "safe": "resume", "choices": ["resume", "all_rows"]}
    assert refused.json()["earlier_import"] == advice
    preview = send_file(api, GOOD, preview="true").json()["job_id"]
    assert api.post(f"{API}jobs/{preview}/confirm/").json()["earlier_import"] == advice
    assert send_file(api, GOOD, earlier_import="new_rows").status_code == 409
    assert (send_file(api, GOOD, earlier_import="resume").status_code, skus()) == (201, SKUS)


@pytest.mark.once
@pytest.mark.parametrize("writer", [create, ModelWriter(Article)], ids=["function", "no key"])
def test_a_corrected_file_after_a_completed_import_needs_a_choice(launcher, sampling, writer):
    feed_of_a_file(writer)
    send_file(api := launcher("launch_job_feed"), GOOD[:24])
    refused = send_file(api, GOOD)
    assert (refused.status_code, skus()) == (409, SKUS[:24])
    assert refused.json()["earlier_import"]["choices"] == ["all_rows"]
    assert (send_file(api, GOOD, earlier_import="all_rows").status_code, len(skus())) == (201, 49)


READERS = {
    "encoding": (partial(CsvReader, encoding="cp1252"), "cp1252", HEADER),
    "table": (partial(Table, encoding="cp1252"), "cp1252", HEADER),
    "groups": (lambda file: GroupedReader(CsvReader(file), "sku", "rows"), "utf-8", HEADER),
    "header": (partial(CsvReader, header_line=2), "utf-8", f"a,b,c,d\n{HEADER}"),
    "no header": (partial(CsvReader, header_line=0, columns=HEADER.split(",")), "utf-8", "A,B,1,"),
}


@pytest.mark.once
@pytest.mark.parametrize(("reader", "encoding", "header"), READERS.values(), ids=READERS)
def test_files_are_compared_as_the_job_reads_them(launcher, reader, encoding, header):
    feed_of_a_file(create, reader)
    api = launcher("launch_job_feed")
    files = [content(rows, header).decode().encode(encoding) for rows in (BROKEN, GOOD)]
    assert [send_file(api, file).status_code for file in files] == [201, 409]


@pytest.mark.once
@pytest.mark.parametrize("first", [[*GOOD[:14], BROKEN[-1]], GOOD[:15]], ids=["failed", "done"])
@pytest.mark.parametrize(("writer", "rows"), [(create, [*GOOD[:2], *GOOD[15:]]), (upsert, GOOD)])
def test_a_daily_file_or_one_that_is_upserted_needs_no_choice(launcher, first, writer, rows):
    feed_of_a_file(writer)
    api = launcher("launch_job_feed")
    assert [send_file(api, each).status_code for each in (first, rows)] == [201, 201]
    assert "C25" in skus()


@pytest.mark.once
@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.json", "a.zip", "a.csv.gz", "a.png", "a"])
def test_a_file_that_is_no_table_is_not_compared(launcher, name):
    feed_of_a_file(create)
    api, files = launcher("launch_job_feed"), (GOOD[:9], b"\x89PNG\0\xff", GOOD[9:])
    answers = map(partial(send_file, api), files, ("a.csv", name, "a.csv"))
    assert ([each.status_code for each in answers], skus()) == ([201] * 3, SKUS)


@pytest.mark.once
def test_a_refusal_has_the_choices_and_says_where_to_send_one(launcher):
    send(api := launcher("launch_job_articles"), BROKEN)
    stored = api.post(f"{API}uploads/", {"file": SimpleUploadedFile("b.csv", content(GOOD))})
    listed = {"jobs": [{"type": "articles", "payload": {"table": stored.json()["file"]}}]}
    _, preview_url = launch(api, GOOD, preview="true")
    answers = {
        "Send the request again": send(api, GOOD),
        "Send jobs.0 by itself to `jobs/`": api.post(f"{API}jobs/bulk/", listed, format="json"),
        "Send the file to `jobs/` again": api.post(f"{preview_url}confirm/"),
    }
    choices = ["new_rows", "resume", "all_rows"]
    for how, answer in answers.items():
        body = answer.json()
        assert body["earlier_import"] == {
            "case": "overlaps",
            "safe": "new_rows",
            "choices": choices,
        }
        assert (
            f"{how}, with `earlier_import` set to one of: {', '.join(choices)}." in body["detail"]
        )


@pytest.mark.once
@pytest.mark.parametrize("first", [BROKEN, GOOD[:20]], ids=["failed", "completed"])
def test_an_edit_that_is_left_out_is_reported_and_can_be_downloaded(launcher, first):
    _, first_url = launch(api := launcher("launch_job_articles"), first)
    edited = [*GOOD[:2], GOOD[2].replace("3.50", "9.99"), *GOOD[3:]]
    _, url = launch(api, edited, earlier_import="new_rows")
    [outcome] = api.get(f"{url}outcomes/").json()["results"]
    assert outcome["left_out"] == {"count": 20, "changed": 1, "lines": [4]}
    _, row = api.get(f"{url}changed-rows/").getvalue().decode().splitlines()
    assert edited[2] in row
    assert launcher("launch_job_articles").get(f"{url}changed-rows/").status_code == 404
    assert "left_out" not in api.get(f"{first_url}outcomes/").json()["results"][0]
    assert api.get(f"{first_url}changed-rows/").status_code == 404


def test_a_launch_says_that_rows_are_loaded_and_leaves_them_out_if_asked_to(launcher):
    api, colleague = launcher("launch_job_articles"), launcher("launch_job_articles")
    launch(api, BROKEN)
    preview, _ = launch(colleague, GOOD, preview="true")
    advice = {"case": "overlaps", "safe": "new_rows", "choices": ["new_rows", "all_rows"]}
    assert (preview["earlier_import"], preview["unfinished_execution_id"]) == (advice, None)
    preview, url = launch(colleague, GOOD, preview="true", earlier_import="new_rows")
    assert colleague.get(url).json()["result"]["load"]["left_out"]["count"] == 20
    assert colleague.post(f"{url}confirm/").status_code == 201
    testing.drain()
    assert skus() == SKUS


def test_a_launch_that_resumes_an_import_adds_its_webhook(launcher, settings):
    endpoint = {"URL": "http://127.0.0.1/unused", "SECRET": "unused"}
    settings.BATCHMETA = {**settings.BATCHMETA, "WEBHOOKS": {"erp": endpoint}}
    first, _ = launch(api := launcher("launch_job_articles"), BROKEN)
    sent = {"type": "articles", "payload.table": SimpleUploadedFile("a.csv", content(GOOD))}
    resumed = api.post(f"{API}jobs/", {**sent, "earlier_import": "resume", "webhook": "erp"}).json()
    assert (resumed["root_job_id"], resumed["webhooks"]) == (first["job_id"], ["erp"])


def test_a_waiting_file_does_not_silently_keep_its_options(launcher):
    api = launcher("launch_job_articles")

    def send(**parts):
        file = SimpleUploadedFile("a.csv", content(["A,,1.250,"]))
        return api.post(f"{API}jobs/", {"type": "articles", "payload.table": file, **parts})

    comma = {"payload.table.decimal_separator": ","}
    answers = [send(), send(), send(**comma), send(**comma, earlier_import="replace")]
    assert [answer.status_code for answer in answers] == [201, 200, 409, 201]
    testing.drain()
    assert Article.objects.get().price == 1250


def test_an_operator_needs_the_right_to_launch_in_order_to_change_parameters(launcher):
    _, url = launch(api := launcher("launch_job"), BROKEN)
    restart = f"{API}executions/{api.get(url).json()['latest']['execution_id']}/restart/"
    operator = launcher("view_jobexecution", "restart_jobexecution")
    assert operator.post(restart, {"payload": {"limit": 9}}, format="json").status_code == 403
    assert operator.post(restart).status_code == 200


@pytest.mark.once
def test_earlier_imports_by_a_key_cost_a_launch_no_statements(launcher):
    @batch_job
    def feed(run, table: Table):
        rows = Article.objects.all()
        keyed = ModelWriter(Article, on_conflict="update", unique_fields=["sku"], queryset=rows)
        run.chunks("load", reader=table, writer=keyed)

    api, counts = launcher("launch_job_feed"), []
    for row in GOOD[:6]:
        file = SimpleUploadedFile("a.csv", content([row]))
        with CaptureQueriesContext(connection) as statements:
            api.post(f"{API}jobs/", {"type": "feed", "payload.table": file})
        counts.append(len(statements))
        testing.drain()
    assert (counts[2], len(skus())) == (counts[-1], 6)
