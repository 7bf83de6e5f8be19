"""Each use of a private Django API does what the public way does."""

import pytest
from django.db import DatabaseError, connection, connections, transaction
from django.db.models import F, Subquery, Value
from django.test import TestCase

from batchmeta.databases import internals
from batchmeta.models import Job, clock
from tests.testapp.jobs import record
from tests.testapp.models import Parent, Row, Strict

pytestmark = [pytest.mark.db, pytest.mark.django_db]


@pytest.fixture
def rows():
    Row.objects.bulk_create(Row(number=n) for n in range(3))
    return Row.objects.order_by("number")


def execute(statement):
    with connection.cursor() as cursor:
        cursor.execute(*statement)
        return list(cursor.fetchall()) if cursor.description else None


def test_instantiate_makes_what_a_query_for_those_fields_does(rows):
    loaded = rows.only("tag").first()
    made = internals.instantiate(Row, {"id": loaded.pk, "tag": ""}, "default")
    assert (made, made.get_deferred_fields()) == (loaded, loaded.get_deferred_fields())
    assert (made._state.db, made._state.adding, made.number) == ("default", False, 0)
    assert internals.instantiate(Row, {})._state.adding


def test_left_to_database_names_only_fields_without_a_value():
    assert internals.left_to_database(Job(), ["queued_at"]) == ["queued_at"]
    assert internals.left_to_database(Job(queued_at=clock.now()), ["queued_at"]) == []


def test_insert_sql_adds_what_bulk_create_would():
    given = [{"number": n, "tag": "100%s", "pid": 7} for n in (1, 2)]
    execute(internals.insert_sql(Row, given, connection))
    assert list(Row.objects.order_by("number").values(*given[0])) == given


@pytest.mark.parametrize("jobs", [Job.objects.all, lambda: Job.objects.only("payload")])
def test_loader_makes_what_the_queryset_does(jobs):
    record.using(run_after=60, labels={"tenant": "acme"}).enqueue(number=1)
    [row] = execute(internals.select_sql(jobs(), connection))
    made, loaded = vars(internals.loader(jobs(), connection)(row, connection)), vars(jobs().get())
    state, expected = made.pop("_state"), loaded.pop("_state")
    assert {name: getattr(state, name) for name in vars(expected)} == vars(expected)
    assert made == loaded


def test_update_sql_changes_what_update_would(rows):
    execute(internals.update_sql(Row.objects.filter(number=1), {"pid": F("number")}, connection))
    assert [row.pid for row in rows] == [0, 1, 0]


def test_select_sql_finds_what_the_queryset_does(rows):
    wanted = rows.filter(number__gt=0).values_list("number")
    assert execute(internals.select_sql(wanted, connection)) == list(wanted) == [(1,), (2,)]


@pytest.mark.parametrize("locking", [True, False])
def test_unsliced_drops_the_slice_from_a_copy(rows, locking):
    first = rows.select_for_update(skip_locked=True)[:1]
    whole = internals.unsliced(first, locking=locking)
    assert (len(first), len(whole)) == (1, 3)
    locks = locking and connection.features.has_select_for_update
    assert ("FOR UPDATE" in internals.select_sql(whole, connection)[0]) == locks


def test_evaluate_takes_one_query(rows, django_assert_num_queries):
    expressions = [Value("a"), Subquery(rows.reverse().values("number")[:1])]
    with django_assert_num_queries(1):
        assert internals.evaluator(expressions, connection)(connection) == ["a", 2]


@pytest.mark.django_db(transaction=True)
def test_a_test_cases_transaction_is_told_from_any_other():
    with transaction.atomic():
        assert not internals.holds_test_transaction(connection)
    atomics = TestCase._enter_atomics()
    try:
        assert internals.holds_test_transaction(connection)
    finally:
        TestCase._rollback_atomics(atomics)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("already_closed", [False, True])
def test_force_close_frees_a_connection_from_a_block_that_nobody_leaves(already_closed):
    transaction.atomic().__enter__()
    Row.objects.create(number=1)
    if already_closed:
        connection.close()
    internals.force_close(connection)
    assert (Row.objects.count(), connection.atomic_blocks) == (0, [])


def test_a_hooked_queryset_calls_each_hook_when_it_applies(rows):
    class Hooked(internals.HookedQuerySet):
        def _default_alias(self):
            return "default"

        def _before_write(self):
            writes.append(True)

        def _fetch_unlocked(self, start, stop):
            return [start, stop]

    writes, hooked = [], Hooked(Row)
    assert (len(hooked[:2]), hooked.using("other").db, writes) == (2, "other", [])
    assert hooked.update(pid=1) == 3
    assert writes
    assert list(hooked.select_for_update(skip_locked=True)[1:2]) == [1, 2]


def test_deferring_does_what_defer_does_within_its_block(rows):
    expected = rows.defer("number").first().get_deferred_fields()
    with internals.deferring(lambda connection, field: field.name == "number"):
        last = rows.last()
        assert last.get_deferred_fields() == expected == {"number"}
        assert last.number == 2
    assert rows.last().get_deferred_fields() == set()


def test_chosen_alias_is_only_what_using_named(rows):
    assert [internals.chosen_alias(each) for each in (rows, rows.using("other"))] == [None, "other"]


def test_unflatten_gives_tuples(rows):
    flat = rows.values_list("number", flat=True)
    assert (internals.unflatten(rows), internals.unflatten(flat)) == (False, True)
    assert list(flat) == list(rows.values_list("number"))


@pytest.mark.parametrize("names", [(), ("number", "pk")])
def test_undict_gives_tuples_and_their_keys(rows, names):
    expected, changed = (rows.values(*names).annotate(other=F("number") + 1) for _ in range(2))
    keys = internals.undict(changed)
    assert [dict(zip(keys, row, strict=True)) for row in changed] == list(expected)
    assert (keys, internals.undict(rows)) == (list(expected[0]), [])


def test_named_row_is_what_a_query_gives(rows):
    made, loaded = internals.named_row(["number"], [0]), rows.values_list("number", named=True)[0]
    assert (type(made), made) == (type(loaded), loaded)


def test_take_related_ids_needs_saved_objects():
    child = Strict(number=1, parent=Parent())
    with pytest.raises(ValueError, match="unsaved related object"):
        internals.take_related_ids(child)
    child.parent.save()
    internals.take_related_ids(child)
    assert child.parent_id == child.parent.pk


def test_raised_by_names_the_connection_of_a_database_error():
    with pytest.raises(DatabaseError) as raised, transaction.atomic():
        execute(["SELECT * FROM no_such_table"])
    assert internals.raised_by(raised.value) is connections["default"]
    assert internals.raised_by(DatabaseError()) is None


def test_wrap_commit_hooks_keeps_their_order(django_capture_on_commit_callbacks):
    seen = []
    with django_capture_on_commit_callbacks(execute=True):
        transaction.on_commit(list)
        transaction.on_commit(dict, robust=True)
        internals.wrap_commit_hooks(connection, lambda *hook: seen.append(hook))
    assert seen == [(list, False), (dict, True)]
