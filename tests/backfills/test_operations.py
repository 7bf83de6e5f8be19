"""`EnqueueJob`, `RequireJob` and `batch backfill`, on the test database."""

from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection, migrations, models
from django.db.migrations.recorder import MigrationRecorder
from django.db.migrations.state import ModelState, ProjectState

from batchmeta import Debounce, Retry, Skip, batch_job, job, operations, signals, testing
from batchmeta.backfills import EnqueueJob, RequireJob, check_plan
from batchmeta.definitions import registry
from batchmeta.models import Job, JobInstance, clock
from batchmeta.writers import ModelWriter
from tests.docs.models import Customer
from tests.schema.scratch import Scratch
from tests.support.queue import claim

pytestmark = [pytest.mark.db, pytest.mark.django_db(transaction=True)]

ENQUEUE = EnqueueJob("fill", model="docs.Customer")
REQUIRE = RequireJob("fill", model="docs.Customer")
COMMAND = "python manage.py batch backfill fill"


@pytest.fixture(autouse=True)
def _no_notes(transactional_db):
    yield
    MigrationRecorder(connection).migration_qs.filter(app__contains=":", name="fill").delete()


@pytest.fixture
def rows():
    Customer.objects.bulk_create(Customer(email=f"{n}@example.com") for n in range(10))


@pytest.fixture
def broken():
    """The addresses at which the job fails."""
    return set()


@pytest.fixture(params=["repeatable", "once", "plain"])
def fill(request, broken):
    return define(request.param, broken)


def define(kind="repeatable", broken=(), skip=None, **options):
    def with_domain(customer):
        if customer.email in broken:
            raise ValueError(f"{customer.email} is no good")
        customer.domain = "example.com"
        return customer

    def plain(context, prefix: str = ""):
        for done, customer in enumerate(unfilled(prefix)):
            context.report_progress(done, 10)
            with_domain(customer).save()

    def batch(run, prefix: str = "", chunk_size: int = 2):
        writer = ModelWriter(Customer, update_fields=["domain"])
        given = {"processor": with_domain, "chunk_size": chunk_size, "skip": skip}
        run.chunks("fill", reader=unfilled(prefix), writer=writer, **given)

    options.setdefault("name", "fill")
    if kind == "plain":
        return job(takes_context=True, **options)(plain)
    options |= {"repeatable": kind == "repeatable", "non_identifying": {"chunk_size"}}
    return batch_job(**options)(batch)


def unfilled(prefix=""):
    return Customer.objects.filter(domain=None, email__startswith=prefix).order_by("pk")


def state():
    return ProjectState({("docs", "customer"): ModelState.from_model(Customer)})


def migration(*steps, atomic=True):
    made = migrations.Migration("0002_backfill", "docs")
    made.operations, made.atomic = list(steps), atomic
    return made


def apply(*steps, backwards=False, atomic=True, on=connection):
    made = migration(*steps, atomic=atomic)
    with on.schema_editor(atomic=atomic) as editor:
        (made.unapply if backwards else made.apply)(state(), editor)


def refusal(*steps, **options):
    with pytest.raises(CommandError) as raised:
        apply(*steps or [REQUIRE], **options)
    return str(raised.value)


def finish(*arguments):
    call_command(
        "batch", "--skip-checks", "backfill", "fill", *arguments, stdout=(out := StringIO())
    )
    return out.getvalue()


def statuses():
    return list(Job.objects.order_by("pk").values_list("status", flat=True))


def assert_the_command_finishes_it():
    assert COMMAND in refusal()
    finish()
    assert not unfilled().exists()
    apply(REQUIRE)


def test_an_empty_table_needs_no_job_and_no_code():
    apply(ENQUEUE, REQUIRE)
    apply(ENQUEUE, REQUIRE, backwards=True)
    assert statuses() == []


@pytest.mark.parametrize("atomic", [True, False])
def test_it_stops_until_a_worker_has_run_the_job(rows, fill, atomic):
    apply(ENQUEUE, atomic=atomic)
    reached = []
    after = migrations.RunPython(lambda *_: reached.append(True))
    assert f"is QUEUED (job {Job.objects.get().job_id})" in refusal(REQUIRE, after, atomic=atomic)
    assert (reached, statuses()) == ([], ["QUEUED"])
    testing.drain()
    apply(REQUIRE, after, atomic=atomic)
    assert (reached, statuses()) == ([True], ["COMPLETED"])


def test_the_command_runs_a_queued_job_even_before_it_is_due(rows):
    define(run_after=timedelta(days=1), concurrency_key="backfill")
    apply(ENQUEUE)
    assert_the_command_finishes_it()
    finish()
    assert statuses() == ["COMPLETED"]


def test_a_failed_job_shows_its_progress_and_is_resumed(rows, fill, broken):
    broken.add("4@example.com")
    apply(ENQUEUE)
    testing.drain(raise_errors=False)
    message = refusal()
    assert "is FAILED" in message
    assert "4@example.com is no good" in message
    assert "has read 4 item(s) (40%)." in message or "has done 4 of 10." in message
    with pytest.raises(CommandError, match="is no good"):
        finish()
    broken.clear()
    assert_the_command_finishes_it()
    assert Job.objects.values("root_job_id").distinct().count() == 1


def test_rows_that_were_added_since_are_filled_on_request(rows, fill, broken):
    apply(ENQUEUE)
    testing.drain()
    Customer.objects.create(email="late@example.com")
    said = finish()
    assert ("nothing was run" in said, "--again" in said, unfilled().count()) == (True, True, 1)
    broken.add("late@example.com")
    with pytest.raises(CommandError, match=r"is FAILED.* is no good.*\.\nThe same command"):
        finish("--again")
    broken.clear()
    assert finish("--again").endswith("fill has completed.\n")
    assert (statuses(), unfilled().count()) == (["COMPLETED", "FAILED", "COMPLETED"], 0)


def test_reversing_warns_of_nothing(rows, caplog):
    define()
    apply(ENQUEUE)
    with caplog.at_level("INFO", "batchmeta"):
        apply(ENQUEUE, backwards=True)
    assert [each.levelname for each in caplog.records if "reversed" in each.message] == ["INFO"]


def test_the_command_goes_through_retries(rows):
    @job(takes_context=True, retry=Retry(attempts=2, backoff=0))
    def fill(context):
        assert context.attempt == 2
        Customer.objects.update(domain="example.com")

    apply(ENQUEUE)
    assert_the_command_finishes_it()
    assert statuses() == ["FAILED", "COMPLETED"]


def test_the_command_takes_over_from_a_worker_that_has_died(rows, fill):
    apply(ENQUEUE)
    claim()
    assert "is RUNNING" in refusal()
    Job.objects.update(lease_expires_at=clock.from_now(-1))
    assert_the_command_finishes_it()
    assert statuses() == ["INTERRUPTED", "COMPLETED"]


def test_a_stopped_job(rows):
    fill = define()
    apply(ENQUEUE)

    def stop(**arguments):
        operations.stop(Job.objects.get().execution_id)

    signals.after_chunk.connect(stop, fill)
    try:
        testing.drain()
    finally:
        signals.after_chunk.disconnect(stop, fill)
    assert "has read 2 item(s) (20%)" in refusal()
    assert_the_command_finishes_it()
    assert JobInstance.objects.count() == 1


def test_a_cancelled_job(rows, fill):
    apply(ENQUEUE)
    operations.cancel(Job.objects.get().job_id)
    assert "is CANCELLED" in refusal()
    assert_the_command_finishes_it()


@pytest.mark.parametrize("kind", ["repeatable", "once"])
@pytest.mark.parametrize("restartable", [True, False])
def test_an_instance_that_cannot_be_resumed_is_replaced(rows, broken, kind, restartable):
    define(kind, broken, restartable=restartable)
    broken.add("4@example.com")
    apply(ENQUEUE)
    testing.drain(raise_errors=False)
    if restartable:
        operations.abandon(Job.objects.get().execution_id)
    broken.clear()
    assert_the_command_finishes_it()
    assert JobInstance.objects.count() == 2


def test_rows_that_came_after_an_empty_table(fill):
    apply(ENQUEUE)
    Customer.objects.create(email="late@example.com")
    assert "has not been queued" in refusal()
    assert_the_command_finishes_it()


def test_a_faked_migration(rows, fill):
    assert_the_command_finishes_it()


@pytest.mark.parametrize("kind", ["repeatable", "once"])
def test_skipped_rows(rows, broken, kind):
    define(kind, broken, skip=Skip(ValueError))
    broken.update({"1@example.com", "7@example.com"})
    apply(ENQUEUE)
    testing.drain()
    assert "has left out 2 item(s)" in refusal()
    broken.pop()
    with pytest.raises(CommandError, match="has left out 1 item"):
        finish()
    broken.clear()
    assert_the_command_finishes_it()


def test_failed_child_jobs_and_their_skipped_rows(rows, broken):
    plain = define("plain", broken, name="plain")
    batch = define("repeatable", broken, Skip(ValueError), name="batch")

    @batch_job
    def fill(run):
        run.jobs("first", plain, [{"prefix": "1"}], max_failures=None)
        run.jobs("rest", batch, [{}])

    broken.add("1@example.com")
    apply(ENQUEUE)
    testing.drain(raise_errors=False)
    assert "has left out 2 item(s)" in refusal()
    broken.clear()
    assert_the_command_finishes_it()


def test_pruning_and_deleting_the_code_do_not_undo_it(rows, fill):
    apply(ENQUEUE)
    testing.drain()
    fill.enqueue(prefix="another")
    testing.drain()
    assert operations.prune(timedelta(0)).lineages == 1
    del registry.definitions["fill"]
    apply(REQUIRE)


def test_history_that_was_deleted_anyway_proves_nothing(rows, fill):
    apply(ENQUEUE)
    Job.objects.all().delete()
    assert_the_command_finishes_it()


def test_a_run_by_hand_counts_unless_it_is_narrowed(rows):
    fill = define()
    apply(ENQUEUE)
    testing.run(fill, prefix="1")
    assert "is QUEUED" in refusal()
    testing.run(fill, chunk_size=5)
    apply(REQUIRE)
    assert statuses() == ["CANCELLED", "COMPLETED", "COMPLETED"]


def test_a_run_from_before_the_migration_does_not_count(rows, fill):
    fill.enqueue()
    testing.drain()
    Customer.objects.update(domain=None)
    apply(ENQUEUE)
    assert_the_command_finishes_it()


def test_reversing_cancels_the_job_and_applying_again_starts_over(rows, fill):
    apply(ENQUEUE)
    apply(ENQUEUE, backwards=True)
    assert statuses() == ["CANCELLED"]
    for _ in range(2):
        apply(ENQUEUE)
        assert_the_command_finishes_it()
        apply(ENQUEUE, REQUIRE, backwards=True)
        Customer.objects.update(domain=None)
        assert "has not been queued" in refusal()


def test_resuming_a_run_from_before_a_reversal_does_not_count(rows, broken):
    fill = define(broken=broken)
    broken.add("4@example.com")
    apply(ENQUEUE)
    testing.drain(raise_errors=False)
    broken.clear()
    apply(ENQUEUE, backwards=True)
    Customer.objects.update(domain=None)
    apply(ENQUEUE)
    assert testing.run(fill).status == "COMPLETED"
    assert unfilled().count() == 4
    assert_the_command_finishes_it()


@pytest.mark.parametrize("key", [{"idempotency_key": "k"}, {"debounce": Debounce("k", seconds=9)}])
def test_a_key_does_not_hand_back_an_earlier_job(rows, key):
    define("plain", **key).enqueue()
    apply(ENQUEUE)
    apply(ENQUEUE)
    assert statuses() == ["QUEUED", "CANCELLED", "QUEUED"]


def test_a_renamed_job(rows):
    define()
    apply(ENQUEUE)
    del registry.definitions["fill"]
    define(name="fill_domains", was="fill")
    assert_the_command_finishes_it()
    apply(RequireJob("fill_domains", model="docs.Customer"))


def test_a_job_that_cannot_be_queued(rows):
    for operation in (ENQUEUE, REQUIRE):
        assert "Deploy a release that has it" in refusal(operation)

    @job
    def fill(shop: int): ...

    assert "each needs a default" in refusal(ENQUEUE)


def test_the_job_is_rolled_back_with_its_migration(rows):
    define()
    assert "Put RequireJob in a later migration" in refusal(ENQUEUE, REQUIRE)
    assert statuses() == ([] if connection.features.can_rollback_ddl else ["QUEUED"])


def test_what_would_stop_halfway_is_refused_before_anything_is_applied(rows):
    def check(*steps):
        check_plan("default", state().apps, [(migration(*steps, atomic=False), False)])

    change = migrations.RunSQL("")
    with pytest.raises(CommandError, match="no job of that name"):
        check(change, ENQUEUE)
    define()
    check(change, ENQUEUE)
    check(REQUIRE, REQUIRE, change)
    with pytest.raises(CommandError, match="Make RequireJob the first operation"):
        check(change, REQUIRE)
    finish()
    check(change, REQUIRE)


class Hiding(models.Manager):
    use_in_migrations = True

    def get_queryset(self):
        return super().get_queryset().none()


@pytest.mark.parametrize("label", ["docs.Customer", "docs.Client"])
def test_rows_count_behind_any_manager_or_proxy(rows, label):
    define()
    only_state = [
        migrations.AlterModelManagers("customer", [("objects", Hiding())]),
        migrations.AlterModelOptions("customer", {"base_manager_name": "objects"}),
        migrations.CreateModel("Client", [], {"proxy": True}, bases=("docs.customer",)),
    ]
    assert COMMAND in refusal(*only_state, RequireJob("fill", model=label))


def test_an_unmanaged_model_with_no_table_has_no_rows():
    key = ("id", models.AutoField(primary_key=True))
    unmanaged = migrations.CreateModel("Legacy", [key], {"managed": False})
    apply(unmanaged, RequireJob("fill", model="docs.Legacy"))


def test_a_router_that_keeps_the_model_out(rows, settings):
    class Elsewhere:
        def allow_migrate(self, db, app_label, **hints):
            return hints.get("model_name") != "customer"

    settings.DATABASE_ROUTERS = [Elsewhere()]
    apply(ENQUEUE, REQUIRE)
    assert statuses() == []


@pytest.fixture
def shard(django_db_blocker, tmp_path):
    with django_db_blocker.unblock(), Scratch("shard", tmp_path) as database:
        with database.connection.schema_editor() as editor:
            editor.create_model(Customer)
        yield database.connection


def test_a_model_in_another_database(shard):
    @job
    def fill():
        Customer.objects.using("shard").update(domain="example.com")

    Customer.objects.using("shard").create(email="a@example.com")
    apply(ENQUEUE, REQUIRE)
    if shard.features.can_rollback_ddl:
        assert "later migration" in refusal(ENQUEUE, REQUIRE, on=shard)
    assert statuses() == []
    apply(ENQUEUE, on=shard)
    assert statuses() == ["QUEUED"]
    assert refusal(on=shard).endswith(f"{COMMAND} --database=shard")
    finish("--database=shard")
    apply(REQUIRE, on=shard)


def test_mistakes_in_the_arguments():
    with pytest.raises(TypeError, match="name as text"):
        EnqueueJob(define(), model="docs.Customer")
    with pytest.raises(ValueError, match="takes a label"):
        RequireJob("fill", model="Customer")
    assert "finds no model docs.Costumer" in refusal(EnqueueJob("fill", model="docs.Costumer"))
    with pytest.raises(CommandError, match="DATABASES has no 'other'"):
        finish("--database=other")
