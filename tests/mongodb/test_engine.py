"""Steps, with their work in MongoDB's transaction."""

import io
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from operator import itemgetter

import pytest
from django.core.management import CommandError, call_command
from pymongo.errors import DuplicateKeyError

from batchmeta import Retry, Skip, batch_job, exceptions, operations, partition, testing
from batchmeta.databases.mongodb import database
from batchmeta.readers import JsonLinesReader
from tests.engine.jobs import Boom, failing, latest, one_step, outcome, steps
from tests.engine.jobs import write as write_rows
from tests.engine.jobs import written as written_rows
from tests.support.mongodb import site_settings

pytestmark = [pytest.mark.db("mongodb"), pytest.mark.usefixtures("mongodb")]


def write(numbers, collection="numbers"):
    database()[collection].insert_many({"n": n} for n in numbers)


def written(collection="numbers"):
    return sorted(document["n"] for document in database()[collection].find())


def elsewhere(function, *arguments):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function, *arguments).result()


def during_second_chunk(action):
    """Return a writer that calls `action` once, after it has written."""
    pending = [action]

    def writer(numbers):
        write(numbers)
        if 3 in numbers and pending:
            pending.pop()()

    return writer


def test_plain_pymongo_calls_commit_with_the_checkpoint():
    job = one_step(writer=failing(write, 7, times=1))
    assert (job.run().status, written()) == ("FAILED", [*range(6)])
    assert (job.run().status, written()) == ("COMPLETED", [*range(10)])
    assert (outcome().write_count, outcome().rollback_count) == (10, 1)


def test_an_atomic_step_reads_its_own_writes_and_fails_as_a_whole():
    def step(step):
        write(range(500))
        assert written() == [*range(500)]
        assert elsewhere(written) == []
        raise Boom

    with pytest.raises(Boom):
        testing.run(batch_job(name="job")(lambda run: run.step("all", step)))
    assert written() == []


def test_the_test_helpers_crash_and_resume():
    job = one_step(writer=write)
    with testing.crash_after(2):
        assert (testing.run(job).status, written()) == ("FAILED", [*range(6)])
    assert (testing.run(job).status, written()) == ("COMPLETED", [*range(10)])


def test_a_dry_run_keeps_nothing(db):
    one_step(writer=write)
    call_command("batch", "run", "job", "--dry-run", stdout=(stdout := io.StringIO()))
    assert ["load", "COMPLETED", "10", "10"] in [
        line.split()[:4] for line in stdout.getvalue().splitlines()
    ]
    assert (written(), database().BATCH_JOB_EXECUTION.count_documents({})) == ([], 0)


WRITES = {
    "insert": lambda: write([1]),
    "delete": lambda: database().numbers.delete_many({}),
    "drop": lambda: database().numbers.drop(),
    "aggregate": lambda: database().numbers.aggregate([{"$set": {"n": 1}}, {"$out": "numbers"}]),
}


@pytest.mark.parametrize("kind", WRITES)
@pytest.mark.parametrize("place", ["reader", "between steps"])
def test_a_dry_run_refuses_a_write_that_it_could_not_roll_back(db, place, kind):
    def write_in(here):
        with suppress(Exception):
            return here == place and WRITES[kind]()

    @batch_job
    def job(run):
        write_in("between steps")
        run.chunks("load", reader=map(write_in, ["reader"]), writer=len)

    write([7])
    stdout = io.StringIO()
    with pytest.raises(CommandError) as failure:
        call_command("batch", "run", "job", "--dry-run", stdout=stdout, stderr=stdout)
    assert "run.dry_run" in f"{failure.value} {stdout.getvalue()}"
    assert written() == [7]


def test_a_dry_run_reads_outside_its_transactions(db):
    @batch_job
    def job(run):
        assert "numbers" in database().list_collection_names()
        assert database().numbers.count_documents({}) == 5
        cursor = database().numbers.find(batch_size=2)
        run.chunks("load", reader=cursor, processor=itemgetter("n"), writer=write, chunk_size=2)

    write(range(5))
    call_command("batch", "run", "job", "--dry-run", stdout=io.StringIO())
    assert written() == [*range(5)]


def test_a_dry_run_keeps_no_document_if_history_is_in_sql(db, settings):
    settings.BATCHMETA = {"MONGODB_URL": site_settings()["MONGODB_URL"]}
    one_step(writer=write)
    with pytest.raises(CommandError):
        call_command("batch", "run", "job", "--dry-run", stdout=io.StringIO())
    assert written() == []


@partition
def ten_documents(run, start: int):
    writer = failing(write, 17) if run.execution_id == 1 else write
    run.chunks("copy", reader=range(start, start + 10), writer=writer, chunk_size=5)


def test_partitions_run_in_turn_and_only_the_unfinished_again():
    @batch_job
    def spread(run):
        run.partitions("load", ten_documents, [{"start": 0}, {"start": 10}, {"start": 20}])

    assert (spread.run().status, written()) == ("FAILED", [*range(15), *range(20, 30)])
    assert steps(spread.run()) == [("load", "COMPLETED"), ("load:1", "COMPLETED")]
    assert (written(), outcome().write_count) == ([*range(30)], 30)


def test_writes_to_sql_roll_back_with_the_chunk(transactional_db, settings):
    settings.BATCHMETA = site_settings() | {"BUSINESS_DATABASES": ["default"]}
    writers = [write, failing(write_rows, 4, times=3)]
    job = one_step(writer=writers, retry=Retry(Boom, attempts=2, backoff=0))
    assert (job.run().status, written(), written_rows()) == ("FAILED", [0, 1, 2], [0, 1, 2])
    assert (job.run().status, written(), written_rows()) == ("COMPLETED", *[[*range(10)]] * 2)


class TestWithoutSavepoints:
    def test_reads_and_items_are_skipped(self, tmp_path):
        lines = ["{" if n == 1 else json.dumps({"n": n}) for n in range(10)]
        (path := tmp_path / "a.jsonl").write_text("\n".join(lines))
        processor = failing(itemgetter("n"), {"n": 5})
        options = {"processor": processor, "skip": Skip(Boom, exceptions.ReadError)}
        testing.run(one_step(reader=JsonLinesReader(path), writer=write, **options))
        assert written() == [0, 2, 3, 4, 6, 7, 8, 9]
        assert [(skip.phase, skip.item) for skip in outcome().skips] == [
            ("read", "{"),
            ("process", {"n": 5}),
        ]

    def test_what_a_processor_wrote_for_a_skipped_item_is_undone(self):
        def audited(number):
            write([number], "audit")
            return number

        processor = failing(audited, 2, 3, 8)
        one_step(processor=processor, writer=write, skip=Skip(Boom), chunk_size=10).run()
        assert written() == written("audit") == [0, 1, 4, 5, 6, 7, 9]

    def test_a_processor_may_fail_on_a_unique_index(self):
        def first_of_its_kind(number):
            database().kinds.insert_one({"_id": number // 2})
            return number

        one_step(processor=first_of_its_kind, writer=write, skip=Skip(DuplicateKeyError)).run()
        assert written() == [0, 2, 4, 6, 8]

    def test_a_write_is_retried(self):
        job = one_step(writer=failing(write, 4, times=2), retry=Retry(Boom, backoff=0))
        assert (job.run().status, written()) == ("COMPLETED", [*range(10)])

    @pytest.mark.parametrize("chunk_size", [1, 3])
    def test_a_write_is_not_skipped(self, chunk_size):
        job = one_step(writer=failing(write, 3), skip=Skip(Boom), chunk_size=chunk_size)
        with pytest.raises(exceptions.Unsupported, match=r"needs savepoints.*Boom: bad item"):
            testing.run(job)
        assert written() == [0, 1, 2]

    def test_a_swallowed_error_fails_the_step(self):
        def swallow():
            with suppress(DuplicateKeyError):
                database().kinds.insert_one({"_id": 1})
                database().kinds.insert_one({"_id": 1})

        with pytest.raises(exceptions.TransactionBroken, match="caught an error from MongoDB"):
            testing.run(one_step(writer=during_second_chunk(swallow)))
        assert written() == [0, 1, 2]


class TestInterruptions:
    def test_a_stop_that_conflicts_with_a_chunk_takes_it_back(self):
        @batch_job
        def job(run):
            def stop():
                run.context["changed"] = True
                elsewhere(operations.stop, run.execution_id)

            writer = during_second_chunk(stop) if run.execution_id == 1 else write
            run.chunks("load", reader=range(10), writer=writer, chunk_size=3)

        stopped = job.run()
        assert (stopped.status, stopped.context, written()) == ("STOPPED", {}, [0, 1, 2])
        assert (job.run().status, written()) == ("COMPLETED", [*range(10)])

    def test_the_version_fences_where_the_session_cannot_be_killed(self):
        def recover():
            # As for an operator who logs in as another user.
            database().BATCH_JOB_EXECUTION.update_one({}, {"$set": {"session.id": stranger}})
            operations.recover(latest().id)

        stranger = database().client.start_session().session_id["id"]
        execution = one_step(writer=during_second_chunk(lambda: elsewhere(recover))).run()
        assert (execution.reason, written()) == ("LeaseLost: An operator recovered it.", [0, 1, 2])

    def test_a_transaction_that_the_server_aborts_costs_no_item(self):
        def processor(number):
            database().kinds.find_one()
            if number == 4:
                session = elsewhere(database().BATCH_JOB_EXECUTION.find_one)["session"]
                elsewhere(database().client.admin.command, "killSessions", [session])
            return number

        with pytest.raises(exceptions.TransactionBroken, match="use smaller chunks"):
            testing.run(one_step(processor=processor, writer=write, skip=Skip(Exception)))
        assert (written(), outcome().skip_count) == ([0, 1, 2], 0)

    @pytest.mark.parametrize(
        ("fault", "committed"),
        [({"closeConnection": True}, 3), ({"writeConcernError": {"code": 64, "errmsg": ""}}, 6)],
    )
    def test_a_commit_of_unknown_outcome_is_settled_by_history(self, fault, committed):
        def fail_commit():
            # Twice for a lost connection, since pymongo tries once more by itself.
            mode = {"times": 2 if "closeConnection" in fault else 1}
            data = {"failCommands": ["commitTransaction"], **fault}
            command = {"configureFailPoint": "failCommand", "mode": mode, "data": data}
            elsewhere(database().client.admin.command, command)

        job = one_step(writer=during_second_chunk(fail_commit))
        assert (job.run().status, written()) == ("FAILED", [*range(committed)])
        assert (job.run().status, written()) == ("COMPLETED", [*range(10)])


class TestRefusals:
    @pytest.mark.parametrize(
        "command",
        [
            *("enqueue job", "worker", "jobs", "status", "restart 1", "prune --older-than=1d"),
            *("cancel 7", "retry 7", "pause mail", "resume mail"),
        ],
    )
    def test_the_queues_verbs_say_what_they_need(self, command):
        one_step()
        with pytest.raises(CommandError, match="The queue needs history in the SQL database"):
            call_command("batch", *command.split())

    def test_drain_says_what_it_needs(self):
        with pytest.raises(exceptions.Unsupported, match="SQL database"):
            testing.drain()

    def test_a_sleep_says_what_it_needs(self):
        with pytest.raises(exceptions.Unsupported, match="sleep or wait only with the queue"):
            testing.run(batch_job(name="nap")(lambda run: run.sleep("pause", 1)))

    def test_a_concurrency_key_is_not_ignored(self):
        with pytest.raises(exceptions.Unsupported, match="concurrency key"):
            one_step(writer=write).using(concurrency_key="ledger").run()

    def test_a_job_does_not_run_inside_a_chunk(self):
        inner = batch_job(name="inner")(lambda run: None)
        with pytest.raises(exceptions.InsideTransaction):
            testing.run(one_step(writer=lambda items: inner.run()))
