"""History shows no row and no attribute that the job did not spell out."""

import json
from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest
from django.contrib.auth import get_user_model
from django.utils.functional import SimpleLazyObject
from pydantic import BaseModel, Field
from rest_framework.authtoken.models import Token

from batchmeta import Skip, batch_job, job, operations, testing
from batchmeta.writers import ModelWriter

pytestmark = [pytest.mark.django_db, pytest.mark.once, pytest.mark.ordinary]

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
