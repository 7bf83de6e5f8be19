"""A row with no id never meets a stored one, and ids from a file leave the site working."""

import threading

import pytest
from django.core.exceptions import ValidationError
from django.db import IntegrityError, connection, transaction

from batchmeta import Skip, testing
from batchmeta.writers import ModelWriter
from tests.engine.jobs import one_step, outcome
from tests.imports.models import Tag
from tests.oracle.models import Page, Post

pytestmark = pytest.mark.django_db
MODES = [
    {},
    {"on_conflict": "update"},
    {"on_conflict": "ignore"},
    {"on_conflict": "ignore", "unique_fields": ["id"]},
]


@pytest.fixture(params=["bulk", "plain"])
def way(request, monkeypatch):
    if request.param == "plain":
        monkeypatch.setattr(Tag, "save", lambda self, **how: super(Tag, self).save(**how))


@pytest.fixture
def next_id(db):
    probe = Tag.objects.create(name="probe")
    Tag.objects.all().delete()
    return probe.pk + 1


def load(items, writer, **options):
    skip = Skip(IntegrityError, ValidationError)
    testing.run(one_step(reader=items, writer=writer, skip=skip, **{"chunk_size": 500, **options}))
    return outcome()


def names():
    return sorted(Tag.objects.values_list("name", flat=True))


@pytest.mark.parametrize("options", MODES)
@pytest.mark.parametrize(("count", "old"), [(2, 50), (200, 50), (1, 1), (2, 2)])
def test_new_rows_are_added_although_the_sequence_is_behind(way, next_id, options, count, old):
    Tag.objects.bulk_create(Tag(pk=next_id + n, name="old") for n in range(old))
    loaded = load([{"id": "", "name": "new"}] * count, ModelWriter(Tag, **options))
    assert (loaded.created_count, loaded.skip_count) == (count, 0)
    assert names() == ["new"] * count + ["old"] * old


@pytest.mark.parametrize("options", MODES)
@pytest.mark.parametrize("gap", [0, 5000])
def test_the_sites_own_inserts_work_after_explicit_ids(way, next_id, options, gap):
    ids = range(next_id + gap, next_id + gap + 50)
    load([{"id": id, "name": "x"} for id in ids], ModelWriter(Tag, **options))
    assert Tag.objects.create(name="typed").pk == ids[-1] + 1


def test_a_sequence_is_never_moved_back(way, next_id):
    high = Tag.objects.bulk_create(Tag(name="gone") for _ in range(300))
    top = Tag.objects.latest("pk").pk
    Tag.objects.all().delete()
    load([{"id": top - len(high) + 1, "name": "low"}], ModelWriter(Tag))
    assert Tag.objects.create(name="typed").pk > top


@pytest.mark.db("postgresql")
def test_a_sequence_that_was_restarted_keeps_its_place(next_id):
    connection.check_constraints()
    with connection.cursor() as cursor:
        cursor.execute(f"ALTER TABLE imports_tag ALTER id RESTART WITH {next_id + 9000}")
    ModelWriter(Tag)([{"id": next_id + 500, "name": "x"}])
    assert Tag.objects.create(name="typed").pk >= next_id + 9000


@pytest.mark.db("postgresql")
@pytest.mark.django_db(transaction=True)
def test_two_imports_with_ids_neither_wait_nor_undo_each_others_move(next_id):
    def lower():
        ModelWriter(Tag)([{"id": next_id + 1000, "name": "low"}])
        connection.close()

    with transaction.atomic():
        ModelWriter(Tag)([{"id": next_id + 5000, "name": "high"}])
        (other := threading.Thread(target=lower)).start()
        other.join()
    assert Tag.objects.create(name="typed").pk == next_id + 5001


@pytest.mark.parametrize("options", MODES[1:])
def test_an_id_does_not_find_the_row_that_another_item_of_its_chunk_added(way, next_id, options):
    items = [{"id": "", "name": "a"}, {"id": next_id, "name": "b"}, {"id": "", "name": "c"}]
    assert load(items, ModelWriter(Tag, **options)).created_count == 3
    assert (names(), Tag.objects.get(pk=next_id).name) == (["a", "b", "c"], "b")


@pytest.mark.parametrize("options", MODES[1:])
def test_nor_one_that_an_earlier_chunk_added_before_a_crash(way, next_id, options):
    items = [{"id": "", "name": "a"}, {"id": next_id, "name": "b"}]
    job = one_step(
        reader=items, writer=ModelWriter(Tag, **options), chunk_size=1, skip=Skip(ValidationError)
    )
    with testing.crash_after(1):
        testing.run(job)
    testing.run(job)
    [skip] = outcome().skips
    assert (names(), "A new row has been given the id" in skip.error) == (["a"], True)


def test_a_preview_moves_no_sequence_and_sees_no_clash(way, next_id):
    Tag.objects.create(pk=next_id, name="old")
    items = [{"id": next_id + 10**6, "name": "far"}, {"id": "", "name": "new"}]
    job = one_step(reader=items, writer=ModelWriter(Tag, on_conflict="update"))
    preview = job.using(preview=True).enqueue()
    testing.drain()
    assert preview.current().result["load"]["created"] == 2
    if connection.vendor == "postgresql":
        assert Tag.objects.create(name="typed").pk < next_id + 10


@pytest.mark.parametrize("model", [Page, Post])
def test_an_explicit_id_never_overwrites_through_save(model):
    key = "code" if model is Page else "slug"
    stored = model._base_manager.create(title="old", **{key: "old"})
    loaded = load([{"id": stored.pk, "title": "new", key: "new"}], ModelWriter(model))
    assert (loaded.skip_count, model.objects.get().title) == (1, "old")


@pytest.mark.parametrize("on_conflict", ["update", "ignore"])
def test_an_empty_key_finds_no_row(monkeypatch, on_conflict):
    monkeypatch.setattr(Page._meta.get_field("code"), "blank", True)
    Page.objects.create(code="", title="old")
    writer = ModelWriter(Page, on_conflict=on_conflict, unique_fields=["code"])
    loaded = load([{"code": "", "title": "new"}], writer)
    assert (loaded.skip_count, Page.objects.get().title) == (1, "old")
