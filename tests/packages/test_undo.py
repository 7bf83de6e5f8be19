"""Undoing an import leaves each app's tables as they were, but for its history."""

import pytest
from django.utils import translation
from djmoney.money import Money

from batchmeta import operations, testing
from batchmeta.models import Job
from batchmeta.writers import Missing
from tests.admin.pages import words
from tests.packages import oracle
from tests.packages.store import models
from tests.packages.store.admin import site
from tests.packages.test_admins import NAMES, pytestmark, url  # noqa: F401
from tests.packages.test_admins import preview as upload

HISTORY = ("admin.", "auditlog.", "reversion.", "store.Historical", "taggit.Tag", "auth.")


def tables():
    return {name: rows for name, rows in oracle.tables().items() if not name.startswith(HISTORY)}


def load(client, model, rows, **sent):
    page = upload(client, model, oracle.as_csv(rows), **sent)
    page = client.post(f"{page}do/confirm/").url
    testing.drain()
    return page


def undo(client, page):
    page = client.post(f"{page}undo/").url
    testing.drain()
    client.post(f"{page}do/confirm/")
    testing.drain()
    return operations.follow(Job.objects.latest("pk").job_id)


@pytest.mark.parametrize("missing", [None, Missing(delete=True, limit=1)], ids=["", "missing"])
@pytest.mark.parametrize(
    ("model", "old", "new"),
    [
        (models.Tracked, {}, {}),
        (models.Audited, {}, {}),
        (models.Car, {"doors": 2}, {"doors": 5}),
        (models.Translated, {}, {}),
        (models.Versioned, {}, {}),
        (models.Ticket, {"state": "open"}, {}),
        (models.Priced, {"price": Money(5, "GBP")}, {"price": "7.50", "price_currency": "USD"}),
        (
            models.Contact,
            {"markets": ["FR", "NZ"], "languages": ["de"]},
            {"markets": "DE", "languages": "en"},
        ),
        (models.Tagged, {}, {"tags": "new"}),
        (models.Playlist, {}, {"genres__code": "b|c"}),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_changed_added_and_deleted_rows(admin_client, monkeypatch, model, old, new, missing):
    monkeypatch.setattr(site.get_model_admin(model), "import_missing", missing)
    genres = [models.Genre.objects.create(code=code, name=code) for code in "cab"]
    for code in "az":
        row = model.objects.create(code=code, name="Old", **old)
        if model is models.Tagged:
            row.tags.set(["old", "red wine"])
        if model is models.Playlist:
            row.genres.set(genres)

    def links():
        rows = model.objects.order_by("pk")
        names = [link.name for link in model._meta.many_to_many]
        gather = sorted if model is models.Tagged else list
        return [gather(map(str, getattr(r, name).all())) for r in rows for name in names]

    def own_tables():
        return {name: rows for name, rows in tables().items() if "_genres" not in name}

    before = own_tables(), links()
    page = load(admin_client, model, [row | new for row in NAMES], **{"job-whole_list": "on"})
    assert undo(admin_client, page).job.result == {
        "removed": 1,
        "restored": 1 + bool(missing),
        "kept": 0,
    }
    assert (own_tables(), links()) == before


def tree(column, pairs):
    return [{"code": each[0], "name": each[0], column: each[1:]} for each in pairs]


def test_mptt(admin_client, monkeypatch):
    model = models.Genre
    load(admin_client, model, tree("parent__code", ["a", "ba", "cb", "d", "ed", "fe"]))
    before = tables()
    monkeypatch.setattr(
        site.get_model_admin(model), "import_missing", Missing(delete=True, limit=2)
    )
    rows = tree("parent__code", ["a", "bd", "cb", "d", "ga", "hg"])
    page = load(admin_client, model, rows, click="b", **{"job-whole_list": "on"})
    assert undo(admin_client, page).job.result == {"removed": 2, "restored": 3, "kept": 0}
    assert tables() == before


def test_treebeard_keeps_the_ancestors_of_a_later_node(admin_client):
    model, column = models.Node, "treebeard_ref_node__code"
    page = load(admin_client, model, tree(column, ["a", "ba", "cb", "d", "ed"]))
    model.objects.add_child(model.objects.get(code="c"), {"code": "later", "name": "later"})
    assert undo(admin_client, page).job.result == {"removed": 2, "restored": 0, "kept": 3}
    assert [node.code for node in model.objects.order_by("path")] == [*"abc", "later"]
    assert not any(model.objects.find_problems())


@pytest.mark.parametrize("since", ["nothing", "a root", "a sibling", "too many"])
def test_treebeards_deleted_nodes_come_back_in_their_places_or_not_at_all(
    admin_client, monkeypatch, since
):
    model, column = models.Node, "treebeard_ref_node__code"
    load(admin_client, model, tree(column, ["a", "ba", "ca", "d", "ed", "fd"]))
    monkeypatch.setattr(
        site.get_model_admin(model), "import_missing", Missing(delete=True, limit=4)
    )
    if since == "too many":
        monkeypatch.setattr("batchmeta.writers.model.journal.removal.MOST_REARRANGED", 2)
    before, rows = tables(), [{"code": code} for code in "ab"]
    page = load(admin_client, model, rows, click="b", **{"job-whole_list": "on"})
    assert ("too many nodes for Undo" in words(admin_client.get(page))) == (since == "too many")
    if since == "a root":
        model.objects.add_root({"code": "later", "name": "later"})
    elif since == "a sibling":
        model.objects.add_child(model.objects.get(code="a"), {"code": "later", "name": "later"})
    between, undone = tables(), undo(admin_client, page)
    assert not any(model.objects.find_problems())
    assert tables() == (before if since == "nothing" else between)
    if since == "a root":
        assert sorted(skip.item["row"] for skip in undone.skips) == [*"cdef"]


def test_safedelete_brings_back_what_it_has_hidden(admin_client, monkeypatch):
    model = models.Folder
    monkeypatch.setattr(
        site.get_model_admin(model), "import_missing", Missing(delete=True, limit=1)
    )
    for code in "az":
        model.objects.create(code=code, name="New")
    before, page = tables(), load(admin_client, model, NAMES[:1], **{"job-whole_list": "on"})
    assert (model.objects.count(), model.all_objects.count()) == (1, 2)
    undo(admin_client, page)
    assert tables() == before


def test_parler_says_beforehand_that_a_translation_is_not_restored(admin_client):
    with translation.override("en"):
        models.Article.objects.create(code="a", name="Old")
    page = upload(admin_client, models.Article, oracle.as_csv(NAMES))
    assert "Whatever the column “name” changes elsewhere stays" in words(admin_client.get(page))
    page = admin_client.post(f"{page}do/confirm/").url
    testing.drain()
    assert undo(admin_client, page).job.result == {"removed": 1, "restored": 0, "kept": 1}
