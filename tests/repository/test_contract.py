"""What the engine relies on, asked of every repository."""

from dataclasses import replace

import pytest

from batchmeta import exceptions
from batchmeta.databases.transactions import Transactions
from batchmeta.definitions.statuses import RUNNING
from batchmeta.repository import contexts, get_repository
from batchmeta.repository.identity import Identity
from batchmeta.repository.memory import MemoryRepository, Store
from batchmeta.repository.orm import OrmRepository
from batchmeta.repository.records import Parameter
from batchmeta.results.counters import COUNTERS
from batchmeta.results.skips import Skipped
from batchmeta.spring.contexts import encode
from batchmeta.spring.parameters import job_key

EMPTY = "{}"


@pytest.fixture(
    params=[
        "orm",
        pytest.param("memory", marks=pytest.mark.once),
        pytest.param("mongodb", marks=pytest.mark.db("mongodb")),
    ]
)
def repository(request):
    if request.param == "mongodb":
        request.getfixturevalue("mongodb")
        return get_repository()
    if request.param == "memory":
        # Without the `db` fixture, any query fails the test.
        return MemoryRepository(Transactions([]), Store())
    request.getfixturevalue("db")
    return OrmRepository()


def identity(name="load", **values):
    parameters = (Parameter(key, "java.lang.String", text, True) for key, text in values.items())
    return Identity(name, job_key(values), tuple(parameters))


def ended(repository, status="FAILED", name="load", **values):
    execution = repository.launch(identity(name, **values))
    repository.end_execution(execution.id, status)
    return execution


def start(repository, execution, name="step"):
    return repository.start_step(execution.id, name, context=EMPTY, job_context=EMPTY)


def save(repository, step, skips=(), job_context=None, **changes):
    with repository.transaction():
        return repository.save_step(replace(step, **changes), skips=skips, job_context=job_context)


def skipped(line):
    return Skipped(phase="write", line=line, item={"z": 1, "a": None}, error="Bad", source="a.csv")


def ids(records):
    return [record.id for record in records]


class TestLaunch:
    def test_a_first_execution(self, repository):
        wanted = identity(day="monday", file="a.csv")
        execution = repository.launch(wanted)
        assert repository.execution(execution.id) == execution
        assert (execution.status, execution.exit_code) == ("STARTED", "UNKNOWN")
        assert (execution.instance.name, execution.instance.key) == ("load", wanted.key)
        assert execution.parameters == wanted.parameters
        assert (execution.context, execution.steps, execution.end_time) == ({}, [], None)

    def test_parameters_keep_one_order_under_any_collation(self, repository):
        wanted = identity(**dict.fromkeys(["Z", "a", "run.id", "run_a"], ""))
        execution = repository.launch(wanted)
        assert repository.execution(execution.id).parameters == wanted.parameters

    @pytest.mark.parametrize("status", ["FAILED", "STOPPED"])
    def test_a_restart_inherits_the_job_context(self, repository, status):
        first = repository.launch(identity())
        repository.end_execution(first.id, status, job_context=encode({"n": 1}))
        second = repository.launch(identity())
        assert second.id > first.id
        assert (second.instance, second.context) == (first.instance, {"n": 1})

    def test_another_name_or_key_is_another_instance(self, repository):
        wanted = [identity(), identity("other"), identity(day="monday")]
        assert len({repository.launch(each).instance.id for each in wanted}) == 3

    @pytest.mark.parametrize(
        ("status", "refusal"),
        [
            ("STARTING", exceptions.JobAlreadyRunning),
            ("STARTED", exceptions.JobAlreadyRunning),
            ("STOPPING", exceptions.JobAlreadyRunning),
            ("UNKNOWN", exceptions.JobStateUnknown),
            ("COMPLETED", exceptions.JobAlreadyComplete),
            ("ABANDONED", exceptions.JobAbandoned),
        ],
    )
    @pytest.mark.parametrize("followed", [False, True])
    def test_any_execution_can_refuse(self, repository, status, refusal, followed):
        first = ended(repository)
        if followed:
            ended(repository)
        repository.change_status(first.id, ["FAILED"], status)
        with pytest.raises(refusal, match=rf"\(execution {first.id}\)") as caught:
            repository.launch(identity(), restartable=False)
        assert caught.type is refusal
        assert len(repository.executions()) == 1 + followed

    def test_a_job_that_is_not_restartable_runs_once(self, repository):
        repository.end_execution(repository.launch(identity(), restartable=False).id, "FAILED")
        with pytest.raises(exceptions.JobNotRestartable):
            repository.launch(identity(), restartable=False)

    @pytest.mark.parametrize(
        ("status", "refusal"),
        [("STARTED", exceptions.JobAlreadyRunning), ("UNKNOWN", exceptions.JobStateUnknown)],
    )
    def test_a_step_can_refuse(self, repository, status, refusal):
        execution = repository.launch(identity())
        save(repository, start(repository, execution), status=status)
        repository.change_status(execution.id, RUNNING, "FAILED")
        with pytest.raises(refusal, match="Step 'step'"):
            repository.launch(identity())

    def test_an_instance_without_executions_can_run(self, repository):
        first = ended(repository, "COMPLETED")
        repository.delete_execution(first.id)
        assert repository.launch(identity()).instance == first.instance

    def test_a_link_that_raises_undoes_the_launch(self, repository):
        with pytest.raises(ZeroDivisionError):
            repository.launch(identity(), link=lambda execution: execution.id / 0)
        assert (repository.instances(), repository.executions()) == ([], [])


class TestSteps:
    def test_a_step_is_born_with_both_contexts(self, repository):
        execution = repository.launch(identity())
        step = repository.start_step(
            execution.id, "a", context=contexts.join({"x": 1}, {"at": 7}), job_context='{"y":2}'
        )
        assert repository.step(step.id) == step
        assert (step.version, step.status, step.exit_code) == (0, "STARTED", "EXECUTING")
        assert (step.context, step.checkpoint) == ({"x": 1}, {"at": 7})
        assert repository.execution(execution.id).context == {"y": 2}

    def test_saving_stores_everything_under_the_next_version(self, repository):
        execution = repository.launch(identity())
        counts = {name: 2**40 + number for number, name in enumerate(COUNTERS)}
        step = start(repository, execution)
        step = save(repository, step, [skipped(3)], '{"y":2}', stored_context='{"x":1}', **counts)
        stored = repository.step(step.id)
        assert (stored.version, stored.counts(), stored.context) == (1, counts, {"x": 1})
        assert list(repository.skips([step.id])) == [skipped(3)]
        assert repository.execution(execution.id).context == {"y": 2}

    def test_a_transaction_that_raises_stores_nothing(self, repository):
        execution = repository.launch(identity())
        step = start(repository, execution)

        def fail():
            with repository.transaction():
                repository.save_step(step, skips=[skipped(1)], job_context='{"y":2}')
                raise KeyError

        with pytest.raises(KeyError):
            fail()
        assert repository.step(step.id) == step
        assert list(repository.skips([step.id])) == []
        assert repository.execution(execution.id).context == {}

    def test_skips_stream_in_order_across_steps_and_pages(self, repository):
        execution = repository.launch(identity())
        first, second = start(repository, execution, "a"), start(repository, execution, "b")
        save(repository, second, [skipped(1001)])
        save(repository, first, [skipped(line) for line in range(1001)])
        skips = list(repository.skips([second.id, first.id]))
        assert [skip.line for skip in skips] == list(range(1002))
        assert list(skips[0].item) == ["z", "a"]

    def test_a_long_context_comes_back_whole_and_can_shrink(self, repository):
        execution = repository.launch(identity())
        step = start(repository, execution)
        for text in ("é" * 5000, "short"):
            encoded = encode({"text": text})
            step = save(repository, step, job_context=encoded, stored_context=encoded)
            stored = repository.execution(execution.id)
            assert stored.context == stored.steps[0].context == {"text": text}


class TestFencing:
    def test_a_stale_version_stores_nothing(self, repository):
        execution = repository.launch(identity())
        stale = start(repository, execution)
        save(repository, stale, read_count=1)
        with pytest.raises(exceptions.OwnershipLost):
            save(repository, stale, [skipped(1)], '{"y":2}', read_count=9, stored_context='{"x":1}')
        stored = repository.execution(execution.id)
        assert (stored.context, stored.steps[0].context, stored.steps[0].read_count) == ({}, {}, 1)
        assert list(repository.skips([stale.id])) == []

    def test_ending_closes_open_steps_and_shuts_their_owner_out(self, repository):
        execution = repository.launch(identity())
        done = save(repository, start(repository, execution, "a"), status="COMPLETED")
        running = start(repository, execution, "b")
        assert repository.end_execution(execution.id, "FAILED", exit_message="Gone.\nDetails")

        stored = repository.execution(execution.id)
        assert stored.steps[0] == done
        for record in (stored, stored.steps[1]):
            assert (record.status, record.exit_code, record.reason) == ("FAILED", "FAILED", "Gone.")
            assert record.end_time >= record.start_time
        with pytest.raises(exceptions.OwnershipLost):
            save(repository, running)
        with pytest.raises(exceptions.OwnershipLost):
            start(repository, execution, "c")

    def test_an_execution_ends_once(self, repository):
        execution = repository.launch(identity())
        assert repository.end_execution(execution.id, "FAILED", exit_code="NO FILE")
        assert not repository.end_execution(execution.id, "COMPLETED", job_context='{"y":2}')
        stored = repository.execution(execution.id)
        assert (stored.status, stored.exit_code, stored.context) == ("FAILED", "NO FILE", {})

    def test_a_stop_request_lets_the_chunk_commit_and_survives_it(self, repository):
        execution = repository.launch(identity())
        step = start(repository, execution)
        assert repository.change_status(execution.id, RUNNING, "STOPPING")
        assert not repository.change_status(execution.id, ["FAILED"], "ABANDONED")
        save(repository, step, job_context=EMPTY)
        assert repository.status(execution.id) == "STOPPING"


class TestQueries:
    def test_what_is_not_there(self, repository):
        for query in ("instance", "execution", "step", "status", "last_execution"):
            assert getattr(repository, query)(404) is None
        assert repository.find_instance("load", "0" * 32) is None
        assert repository.last_instance("load") is repository.last_step(404, "a") is None
        assert repository.job_names() == repository.history("load", "0" * 32) == []
        assert repository.instance_count("load") == repository.step_count(404, "a") == 0
        assert not repository.end_execution(404, "FAILED")

    def test_names_are_distinct_and_ascending(self, repository):
        for number, name in enumerate(["b", "a", "b", "C"]):
            ended(repository, name=name, n=str(number))
        assert repository.job_names() == ["C", "a", "b"]

    def test_instances_come_newest_first_in_pages(self, repository):
        made = [ended(repository, n=str(n)).instance for n in range(4)]
        ended(repository, name="other")
        assert repository.instances("load") == made[::-1]
        assert repository.instances("load", start=1, count=2) == [made[2], made[1]]
        assert (repository.last_instance("load"), repository.instance_count("load")) == (made[3], 4)
        assert repository.instance(made[1].id) == repository.find_instance("load", made[1].key)

    @pytest.mark.parametrize(
        ("pattern", "names"),
        [("a.*", ["a.b c"]), ("*b*", ["a.b c", "a_b", "axb"]), ("a_*", ["a_b"]), ("a%", [])],
    )
    def test_only_the_star_is_a_wildcard(self, repository, pattern, names):
        for name in ("axb", "a_b", "a.b c"):
            ended(repository, name=name)
        assert [instance.name for instance in repository.instances(pattern)] == names
        assert [found.instance.name for found in repository.executions(name=pattern)] == names

    def test_executions_match_all_that_is_given(self, repository):
        a = ended(repository, day="1", file="x")
        b = repository.launch(identity(day="1", file="x"))
        c = ended(repository, "COMPLETED", day="x", file="1")
        d = repository.launch(identity("other", day="1"))
        for filters, expected in [
            ({}, [d, c, b, a]),
            ({"limit": 2}, [d, c]),
            ({"instance_id": a.instance.id}, [b, a]),
            ({"name": "load", "statuses": ["FAILED", "COMPLETED"]}, [c, a]),
            ({"statuses": []}, []),
            ({"parameters": {"day": "1"}}, [d, b, a]),
            ({"parameters": {"day": "1", "file": "x"}}, [b, a]),
        ]:
            assert ids(repository.executions(**filters)) == ids(expected), filters
        assert ids(repository.running_executions()) == [d.id, b.id]
        assert ids(repository.running_executions("load")) == [b.id]
        assert ids(repository.history("load", a.instance.key)) == [b.id, a.id]
        assert repository.last_execution(a.instance.id).id == b.id

    def test_a_step_is_followed_across_executions(self, repository):
        rows = []
        for _ in range(2):
            execution = repository.launch(identity())
            rows += [start(repository, execution, name) for name in ("z", "a")]
            repository.end_execution(execution.id, "FAILED")
        assert ids(repository.execution(execution.id).steps) == ids(rows[2:])
        assert repository.last_step(execution.instance.id, "z").id == rows[2].id
        assert repository.step_count(execution.instance.id, "z") == 2

    @pytest.mark.parametrize(
        ("level", "left"),
        [("step", [True, True]), ("execution", [True, False]), ("instance", [False, False])],
    )
    def test_deleting_takes_the_children_and_nothing_else(self, repository, level, left):
        doomed, kept = (repository.launch(identity(n=n)) for n in "12")
        step, other = (save(repository, start(repository, e), [skipped(1)]) for e in (doomed, kept))
        record = {"step": step, "execution": doomed, "instance": doomed.instance}[level]
        getattr(repository, f"delete_{level}")(record.id)
        found = [repository.instance(doomed.instance.id), repository.execution(doomed.id)]
        assert [record is not None for record in found] == left
        assert repository.step(step.id) is None
        assert list(repository.skips([step.id, other.id])) == [skipped(1)]
        assert repository.execution(kept.id).steps == [other]
