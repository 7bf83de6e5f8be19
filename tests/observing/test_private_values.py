"""History shows no row and no attribute that the job did not spell out."""

import csv
import json
from dataclasses import dataclass, field
from types import SimpleNamespace
from uuid import uuid4

import pytest
from django.contrib.auth import get_user_model
from django.utils.functional import SimpleLazyObject
from pydantic import BaseModel, Field
from rest_framework.authtoken.models import Token

from batchmeta import Skip, batch_job, job, operations, testing
from batchmeta.exceptions import ReadError
from batchmeta.readers import CsvReader, JsonLinesReader, XlsxReader
from batchmeta.tables.xlsx import writing
from batchmeta.utils import text
from batchmeta.writers import ModelWriter
from tests.support.marks import not_on_contrary_site

pytestmark = [pytest.mark.django_db, pytest.mark.once, not_on_contrary_site]

HASH = "pbkdf2_sha256$1$salt$private"


@dataclass
class Login:
    name: str
    password: str = field(repr=False)


class Account(BaseModel):
    name: str
    password: str = Field(exclude=True)


@pytest.fixture
def user():
    return get_user_model().objects.create(pk=7, username="ada", password=HASH, email="private@a.b")


def skipped(item):
    def refuse(items):
        raise ValueError

    @batch_job
    def load(run):
        run.chunks("load", reader=[[item], item], writer=refuse, skip=Skip(ValueError))

    return [skip.item for skip in operations.outcomes(testing.run(load).id)[0].skips]


@pytest.mark.parametrize(
    ("make", "stored"),
    [
        (lambda user: user, {"id": 7}),
        (lambda user: SimpleLazyObject(lambda: user), {"id": 7}),
        (lambda user: {"made": (user, True)}, {"made": [{"id": 7}, True]}),
        (lambda user: Token.objects.get_or_create(user=user)[0], {}),
        (lambda user: Login("ada", HASH), {"name": "ada"}),
        (lambda user: Account(name="ada", password=HASH), {"name": "ada"}),
    ],
)
def test_a_result_or_an_item_keeps_no_more_than_this(user, make, stored):
    job(name="plain")(lambda: make(user)).enqueue()
    batch_job(name="batch")(lambda run: make(user)).enqueue()
    assert [each.result for each in testing.drain()] == [stored, stored]
    assert skipped(make(user)) == [[stored], stored]


@pytest.mark.parametrize(
    ("make", "shown"),
    [
        (lambda: get_user_model().objects.values(), "<QuerySet>"),
        (lambda: SimpleNamespace(password=HASH), "<SimpleNamespace>"),
    ],
)
def test_another_object_is_only_named(user, make, shown):
    @job(takes_context=True)
    def report(context):
        context.report_progress(1, 1, make())
        return make()

    report.enqueue()
    [ran] = testing.drain()
    assert (ran.progress["message"], "private" in repr(ran.result)) == (shown, False)
    assert skipped({"id": 1, "value": make()})[1] == {"id": 1, "value": shown}


def test_a_skipped_instance_with_no_row_keeps_its_values():
    item = skipped(get_user_model()(username="ada", password=HASH))[1]
    assert (item["username"], "password" in item) == ("ada", False)


def test_a_preview_shows_no_password(user):
    @batch_job
    def load(run):
        writer = ModelWriter(type(user), on_conflict="update", unique_fields=["username"])
        rows = [{"username": "ada", "password": "private too", "first_name": "Ada"}]
        run.chunks("load", reader=rows, writer=writer)

    load.using(preview=True).enqueue()
    [change] = testing.drain()[0].result["load"]["changes"]
    assert change["fields"].keys() == {"password", "first_name"}
    assert "private" not in json.dumps(change)


def skips_of(reader):
    def refuse(items):
        raise ValueError

    @batch_job(name=f"load_{uuid4().hex}")
    def load(run):
        run.chunks("load", reader=reader, writer=refuse, skip=Skip(ValueError))

    return operations.outcomes(testing.run(load).id)[0].skips


@pytest.mark.parametrize("rows", ["values", "values_list"])
def test_no_password_hash_is_stored(user, rows):
    users = getattr(get_user_model().objects, rows)()
    job(name="first")(lambda: {"user": users.first(), "token": "abc"}).enqueue()
    [ran] = testing.drain()
    assert ran.result["token"] == "abc"
    skips = skips_of(users)
    for kept in (ran.result, skips[0].item, list(skips.rows())):
        assert ("ada" in str(kept), HASH in str(kept)) == (True, False)


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        (CsvReader, "name,Password1,password2\nada,S3cret,S3cret\n"),
        (CsvReader, "name,password,town\nada,Jr,S3cret,London\n"),
        (CsvReader, "name,town,password\nada,S3cret\n"),
        (JsonLinesReader, '{"name": "ada", "login": {"accessToken": "S3cret"}}\n'),
        (JsonLinesReader, '{"name": "ada", "password": "S3cret",}\n'),
    ],
)
def test_a_skipped_row_has_no_password(tmp_path, kind, content):
    (path := tmp_path / "users").write_text(content)
    [skip] = skips = skips_of(kind(path))
    assert "S3cret" not in f"{skip} {list(skips.rows())}"


@pytest.mark.parametrize("kind", [CsvReader, XlsxReader])
def test_a_withheld_cell_is_imported_neither_as_a_mask_nor_as_empty(tmp_path, kind):
    def imported(rows):
        path = tmp_path / "skipped"
        with path.open("w" if kind is CsvReader else "wb") as file:
            if kind is CsvReader:
                csv.writer(file).writerows(rows)
            else:
                writing.write_workbook(rows, file)
        written = []

        @batch_job(name=f"load_{uuid4().hex}")
        def load(run):
            run.chunks("load", reader=kind(path), writer=written.extend, skip=Skip(ReadError))

        skips = operations.outcomes(testing.run(load).id)[0].skips
        return [(row["name"], row["token"]) for row in written], skips

    items = [{"name": name, "token": "abc", "has_token": "yes"} for name in ("ada", "bob", "cy")]
    skips = skips_of([*items, {"name": "di", "token": "", "has_token": "no"}])
    assert skips[0].item == {"name": "ada", "has_token": "yes", "_withheld": "token"}
    header, *rows = skips.rows()
    assert text.MASK not in str(rows)
    rows[0][header.index("token")] = "again"
    written, refused = imported([header, *rows])
    assert written == [("ada", "again"), ("di", "")]
    assert "token was left out of the skipped rows" in refused[0].error
    assert len(imported(list(refused.rows()))[1]) == 2
