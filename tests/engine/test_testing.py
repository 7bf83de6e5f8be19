"""`batchmeta.testing`, inside an ordinary `TestCase`."""

import pytest
from django.db import IntegrityError, transaction
from django.test import TestCase

from batchmeta import Retry, batch_job, job, testing
from tests.engine.jobs import Boom, boom, failing, nothing, one_step, steps, write, written


class RunTests(TestCase):
    def test_it_raises_the_jobs_own_error_and_then_resumes(self):
        definition = one_step(writer=failing(write, 4, times=1))
        with pytest.raises(Boom, match="bad item"):
            testing.run(definition)
        assert written() == [0, 1, 2]
        assert testing.run(definition).status == "COMPLETED"
        assert written() == [*range(10)]

    def test_backoff_and_throttle_take_no_time(self):
        writer, retry = failing(write, 4, times=2), Retry(backoff=3600)
        assert (
            testing.run(one_step(writer=writer, retry=retry, throttle=3600)).status == "COMPLETED"
        )

    def test_on_commit_callbacks_run_for_what_was_kept(self):
        called = []

        def writer(items):
            transaction.on_commit(lambda: called.extend(items))

        with pytest.raises(Boom):
            testing.run(one_step(writer=failing(writer, 4)))
        assert called == [0, 1, 2]


class DrainTests(TestCase):
    def test_it_runs_what_jobs_enqueue(self):
        @job
        def countdown(number: int):
            if number:
                countdown.enqueue(number=number - 1)
            return number

        countdown.enqueue(number=2)
        assert [attempt.result for attempt in testing.drain()] == [2, 1, 0]

    def test_retries_do_not_wait_and_the_last_failure_is_raised(self):
        receipt = job(retry=Retry(attempts=3, backoff=3600))(lambda: boom()).enqueue()
        with pytest.raises(Boom):
            testing.drain()
        assert receipt.current().attempt_number == 3

    def test_errors_can_be_left_in_the_jobs(self):
        job(lambda: boom()).enqueue()
        assert [attempt.status for attempt in testing.drain(raise_errors=False)] == ["FAILED"]

    def test_a_database_error_in_a_plain_job_is_raised_as_itself(self):
        job(lambda: write([None])).enqueue()
        with pytest.raises(IntegrityError):
            testing.drain()
        assert written() == []

    def test_delayed_jobs_and_other_queues_wait_unless_asked_for(self):
        definition = job(lambda: None)
        later = definition.using(run_after=3600).enqueue()
        mail = definition.using(queue="mail").enqueue()
        assert testing.drain(queues=["default"]) == []
        assert testing.drain() == [mail]
        assert testing.drain(include_delayed=True) == [later]

    def test_a_queue_that_never_empties_fails_the_test(self):
        again = job(lambda: again.enqueue() and None)
        again.enqueue()
        with pytest.raises(AssertionError, match="after 3 attempts"):
            testing.drain(limit=3)


class CrashTests(TestCase):
    def test_a_crashed_job_is_recovered_by_the_queue(self):
        one_step().enqueue()
        with testing.crash_after(2):
            assert [job.status for job in testing.drain()] == ["INTERRUPTED", "COMPLETED"]
        assert written() == [*range(10)]

    def test_it_can_count_the_chunks_of_one_step(self):
        @batch_job
        def definition(run):
            run.chunks("a", reader=range(4), writer=nothing, chunk_size=1)
            run.chunks("b", reader=range(4), writer=write, chunk_size=1)

        with testing.crash_after(2, step="b"):
            crashed = testing.run(definition)
        assert (steps(crashed), written()) == ([("a", "COMPLETED"), ("b", "FAILED")], [0, 1])

    def test_a_crash_that_cannot_happen_fails_the_test(self):
        with pytest.raises(AssertionError, match="only 4 chunks"), testing.crash_after(5):
            testing.run(one_step())
        with pytest.raises(ValueError, match="from 1"), testing.crash_after(0):
            pass
