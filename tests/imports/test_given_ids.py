"""An id in a file must not spoil the numbering of a table."""

import pytest
from django.db import connection

from tests.admin.pages import words
from tests.imports.files import content
from tests.imports.models import Article
from tests.imports.test_admin_code import site  # noqa: F401
from tests.imports.test_mixin import preview
from tests.imports.test_undo_in_admin import confirm

FIELDS = ["id", "sku", "name", "price"]
WAYS = {"bulk": {}, "plain": {"save_model": lambda self, request, row, form, change: row.save()}}


@pytest.fixture(params=WAYS)
def client(request, site):
    return site(Article, import_fields=FIELDS, import_key=["id"], **WAYS[request.param])


@pytest.fixture
def end():
    return connection.ops.integer_field_range(Article._meta.pk.get_internal_type())[1]


def add(**values):
    return Article.objects.create(sku="S", name="Stored", price=1, **values).pk


def previewed(client, *ids):
    return preview(client, content([f"{id},A,New,1" for id in ids], ",".join(FIELDS))).url


def test_an_id_that_would_use_up_the_range_is_a_bad_row(client, end):
    last = add()
    page = previewed(client, end - 1, end, last + 1)
    for shown in words(client.get(page)), words(client.get(confirm(client, page))):
        assert f"The id {end - 1} is too high: the highest so far is {last}" in shown
        assert "jump" not in shown
    assert (Article.objects.count(), add()) == (2, last + 2)


@pytest.mark.db("postgresql")
def test_a_special_row_at_the_end_of_the_range_is_updated_and_admits_no_neighbour(client, end):
    add(id=end)
    confirm(client, previewed(client, end - 1, end))
    assert [*Article.objects.values_list("id", "name")] == [(end, "New")]


def test_a_jump_is_announced_and_then_made(client):
    last = add()
    page = previewed(client, last + 9999)
    assert f"jump from {last} to {last + 9999}" in words(client.get(page))
    confirm(client, page)
    assert add() == last + 10000


@pytest.mark.db("postgresql", "sqlite")
def test_a_preview_leaves_the_next_id(client):
    last = add()
    previewed(client, last + 9999)
    assert add() == last + 1
