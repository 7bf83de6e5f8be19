"""PostgreSQL quotes the whole row that it refuses, which whoever sees the job may not read."""

from types import SimpleNamespace

import pytest
from django.db import IntegrityError, connection

from batchmeta import Skip, batch_job, operations, testing
from batchmeta.utils import text
from tests.testapp.models import Strict

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("skip", [Skip(IntegrityError), None])
def test_a_database_error_does_not_quote_the_stored_row(skip):
    if connection.vendor != "postgresql":
        pytest.skip("Only PostgreSQL quotes the row.")
    Strict.objects.create(number=7300 + 31)

    @batch_job
    def load(run):
        update = lambda items: Strict.objects.update(amount=-1)  # noqa: E731
        run.chunks("load", reader=[1], writer=update, skip=skip)

    load.enqueue()
    [ran] = testing.drain(raise_errors=False)
    skips = list(operations.outcomes(ran.execution_id)[0].skips)
    shown = f"{skips} {ran.error} {ran.execution.exit_message}"
    assert ("positive" in shown, "7331" in shown) == (True, False)


def test_a_failing_row_is_dropped_from_any_text():
    quoted = 'violates "margin"\nDETAIL:  Failing row contains (1, a).\nb, 7331).'
    copied = '\nCONTEXT:  COPY shop_item, line 1: "1\ta\t7331"'
    error = ValueError(quoted + copied)
    error.add_note("at line 2")
    assert text.summarise(error) == 'ValueError: violates "margin" (at line 2)'


def test_a_failing_row_is_dropped_in_any_language():
    detail = "Fehlgeschlagene Zeile enthält (1, 7331)."
    error = IntegrityError(f"verletzt »margin«\nDETAIL:  {detail}")
    error.__cause__ = cause = Exception()
    cause.diag = SimpleNamespace(sqlstate="23514", message_detail=detail)
    assert text.summarise(error) == "IntegrityError: verletzt »margin«"
