import json
from datetime import timedelta

import pytest
from django.core.management.base import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from batchmeta import job, operations, testing
from batchmeta.exceptions import InvalidParameters
from batchmeta.lifecycle import prune
from batchmeta.models import Job, Label, LogLine
from batchmeta.queue import enqueue
from tests.support.commands import batch
from tests.testapp.jobs import record

pytestmark = pytest.mark.django_db


def test_labels_merge_and_find_their_jobs():
    @job(labels={"team": "billing", "tenant": "none"})
    def bill():
        pass

    acme = bill.using(labels={"tenant": "acme"}).using(labels={"plan": "gold"}).enqueue()
    many = bill.using(labels={"tenant": "Acme"}).enqueue_many([{}, {}])
    bare = record.enqueue(number=1)
    assert acme.current().labels == {"team": "billing", "tenant": "acme", "plan": "gold"}
    assert bare.current().labels == {}

    def found(**labels):
        return list(Job.objects.labelled(**labels).order_by("pk"))

    assert found(tenant="acme") == found(team="billing", plan="gold") == [acme]
    assert found(tenant="Acme") == many
    assert found(team="billing") == [acme, *many]
    assert found(tenant="Acme", plan="gold") == found(tenant="a\0") == found(plan="acme") == []


@pytest.mark.once
@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a"], "a dict of strings"),
        ({"user": "1"}, "reserved"),
        ({"a": 1}, "must be a string, not int"),
        ({"a": "x" * 201}, "longer than 200"),
        ({"a": "\0"}, "cannot be stored"),
        ({"a": "\ud800"}, "cannot be stored"),
        *(
            ({name: "x"}, "not a label's name")
            for name in ("", "a b", "a=b", "user\n", "a" * 51, 1)
        ),
        ({f"n{number}": "" for number in range(21)}, "at most 20"),
    ],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(InvalidParameters, match=f"^labels: .*{message}"):
        record.using(labels=labels)


def test_the_largest_labels_are_stored_whole():
    labels = {f"{'n' * 48}{number:02}": "😀'%" + "é" * 197 for number in range(20)}
    assert record.using(labels=labels).enqueue(number=1).current().labels == labels
    assert Job.objects.labelled(**dict([*labels.items()][:2])).count() == 1


def test_a_job_without_labels_costs_no_statement_for_them():
    with CaptureQueriesContext(connection) as statements:
        record.enqueue(number=1)
        record.enqueue_many([{"number": 2}])
        testing.drain()
    assert not [s for s in statements if Label._meta.db_table in s["sql"]]


@pytest.mark.django_db(transaction=True)
def test_a_job_is_not_queued_without_its_index_rows(monkeypatch):
    monkeypatch.setattr(enqueue, "index_labels", lambda jobs: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        record.using(labels={"tenant": "acme"}).enqueue(number=1)
    assert not Job.objects.exists()


def test_attempts_partitions_and_restarts_inherit_them(jobs):
    labels = {"tenant": "acme"}
    jobs.flaky.using(labels=labels).enqueue()
    jobs.fan_out.using(labels=labels).enqueue()
    failing = jobs.two_steps.using(labels=labels).enqueue(fail=True)
    testing.drain(raise_errors=False)
    operations.restart(failing.current().execution_id)
    assert [each.labels for each in Job.objects.all()] == [labels] * 7
    assert Job.objects.labelled(**labels).count() == 7


def test_a_repeated_request_keeps_the_first_one_s_labels():
    keyed = record.using(idempotency_key="once")
    first = keyed.using(labels={"try": "1"}).enqueue(number=1)
    assert keyed.using(labels={"try": "2"}).enqueue(number=1).labels == first.labels == {"try": "1"}
    assert [str(label) for label in Label.objects.all()] == ["try=1"]


@pytest.mark.django_db(transaction=True)
def test_the_filter_is_answered_from_indexes():
    operations.enqueue_many(
        record.using(labels={"tenant": f"t{n % 500}"}).request({"number": n}) for n in range(1500)
    )
    tables = Job._meta.db_table, Label._meta.db_table
    with connection.cursor() as cursor:
        for table in tables:
            cursor.execute(f"ANALYZE {'TABLE' if connection.vendor == 'mysql' else ''} {table}")
    jobs = Job.objects.labelled(tenant="t7")
    plan = jobs.explain(**{"format": "json"} if connection.vendor == "mysql" else {})
    assert jobs.count() == 3
    assert Label._meta.indexes[0].name in plan
    # SQLite gives the index of a table's constraint a name of its own.
    assert Job._meta.constraints[0].name in plan or "(root_job_id=?)" in plan
    assert not [scan for scan in ("Seq Scan", "SCAN ", '"ALL"') if scan in plan], plan


def test_the_commands_set_and_filter_them():
    batch("enqueue", "record", "number=1", "--label", "tenant=a=b", "--label", "plan=gold")
    batch("enqueue", "record", "number=2")
    [listed] = json.loads(batch("jobs", "--label", "tenant=a=b", "--json"))
    assert listed["labels"] == {"tenant": "a=b", "plan": "gold"}
    with pytest.raises(CommandError, match="as name=value"):
        batch("jobs", "--label", "tenant")
    with pytest.raises(CommandError, match="reserved"):
        batch("enqueue", "record", "number=1", "--label", "user=1")


def test_labels_and_logs_are_pruned_with_their_job_whoever_deleted_it(jobs, monkeypatch):
    monkeypatch.setattr(prune, "ORPHAN_BATCH", 2)
    labelled = {"labels": {"tenant": "acme"}}
    deleted, _ = jobs.chatty.using(**labelled).enqueue_many([{"lines": 3}] * 2)
    kept = jobs.two_steps.using(**labelled).enqueue(fail=True)
    jobs.fan_out.using(**labelled).enqueue()
    testing.drain(raise_errors=False)
    # As a release that does not know these tables prunes.
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {Job._meta.db_table} WHERE id = %s", [deleted.pk])

    operations.prune(timedelta(), dry_run=True)
    assert (Label.objects.count(), LogLine.objects.count()) == (6, 8)
    operations.prune(timedelta())
    assert [label.root_job_id for label in Label.objects.all()] == [kept.root_job_id]
    assert not LogLine.objects.exists()
