import subprocess
import sys
from datetime import date, datetime, timedelta

import pytest
from django.core import checks

from batchmeta import Cron, Retry, Secret, Skip, batch_job, job
from batchmeta.definitions import registry
from batchmeta.exceptions import InvalidParameters, UnknownJob
from tests.support.marks import not_on_contrary_site
from tests.support.processes import ROOT

pytestmark = pytest.mark.once


def load(run, day: date, token: Secret[str] = "", size: int = 1):
    """Load a day."""
    return day


def test_a_name_is_the_functions_unless_given():
    plain, named = batch_job(load), batch_job(name="nightly load")(load)
    assert (registry.get("load"), registry.get("nightly load")) == (plain, named)
    assert (plain.description, plain(None, "unchecked")) == ("Load a day.", "unchecked")


def test_only_registered_names_are_found():
    with pytest.raises(UnknownJob, match=r"no job named 'os\.getcwd'"):
        registry.get("os.getcwd")


def test_two_of_one_name_fail_a_system_check():
    def problems():
        return [error for error in checks.run_checks(databases=[]) if "twin" in error.msg]

    batch_job(name="twin")(load)
    batch_job(name="twin")(load)
    assert problems() == []
    job(name="twin")(lambda: None)
    assert [error.level for error in problems()] == [checks.ERROR]


@pytest.mark.parametrize(
    ("options", "repeatable"),
    [({}, False), ({"repeatable": True}, True), ({"non_identifying": {"day", "size"}}, True)],
)
def test_a_job_without_identifying_parameters_is_repeatable(options, repeatable):
    assert batch_job(**options)(load).repeatable is repeatable


def test_the_decorators_keys_are_templates_and_usings_are_not():
    definition = batch_job(concurrency_key="trades:{day:%Y}", priority=3)(load)
    changed = definition.using(concurrency_key="{day}", run_after=60)
    before, after = (each.request({"day": "2026-01-31"}).options for each in (definition, changed))
    assert (before.concurrency_key, before.run_after) == ("trades:2026", None)
    assert (after.concurrency_key, after.run_after) == ("{day}", timedelta(seconds=60))
    assert before.priority == after.priority == 3


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"name": ""}, ValueError, "1 to 100"),
        ({"name": "a*"}, ValueError, "wildcard"),
        ({"timeout": 0}, ValueError, "positive"),
        ({"schedule": "0 3 * * *"}, TypeError, "takes a Cron"),
        ({"schedule": 30}, TypeError, "takes a Cron"),
        ({"retry": 3}, TypeError, "must be a Retry"),
        ({"non_identifying": {"sise"}}, ValueError, "no parameter 'sise'"),
        ({"concurrency_key": "{dya}"}, ValueError, "{dya}"),
        ({"idempotency_key": "{token}"}, ValueError, "secret"),
        ({"priorty": 1}, InvalidParameters, "priorty: There is no such name"),
        ({"queue": "a b"}, InvalidParameters, "queue"),
        pytest.param(
            {"run_after": datetime(2026, 1, 31)},
            InvalidParameters,
            "needs a time zone",
            marks=not_on_contrary_site,
        ),
    ],
)
def test_bad_options_are_refused_at_once(options, error, message):
    with pytest.raises(error, match=message):
        batch_job(**options)(load)


def test_a_secret_needs_its_type():
    def pull(token: Secret | None = None): ...

    with pytest.raises(TypeError, match=r"Secret\[str\] for token"):
        job(pull)


def test_a_function_whose_body_would_not_run_is_refused():
    async def coroutine(run): ...

    def generator(run):
        yield

    for decorator, function in [(batch_job, coroutine), (batch_job, generator), (job, generator)]:
        with pytest.raises(TypeError, match="cannot be"):
            decorator(function)


def test_retry_counts_all_attempts_and_doubles_its_pause():
    retry = Retry(OSError, attempts=3, backoff=2, max_backoff=5)
    assert [retry.allows(TimeoutError(), failures) for failures in (1, 2, 3)] == [True, True, False]
    assert not retry.allows(KeyError(), 1)
    assert Retry().allows(KeyError(), 1)
    for failures, least in [(1, 2), (2, 4), (3, 5), (5000, 5)]:
        assert least <= retry.pause(failures) <= least * 1.25


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Retry(attempts=0), "at least 1"),
        (lambda: Retry(backoff=-1), "negative"),
        (lambda: Retry(3), "exception class"),
        (lambda: Skip(), "needs the exception classes"),
        (lambda: Skip(KeyboardInterrupt), "exception class"),
        (lambda: Skip(KeyError, limit=-1), "negative"),
        (lambda: Cron("often"), "not a cron expression"),
        (lambda: Cron("0 0 * * *", zone="Mars/Olympus"), "no time zone"),
    ],
)
def test_bad_policies_are_refused_at_once(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()


def test_importing_the_package_loads_no_models():
    code = "import sys, batchmeta; sys.exit('batchmeta.models' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
