from datetime import timedelta

import pytest

from batchmeta import batch_job
from tests.admin.conftest import browser, client_with, log_in, staff  # noqa: F401
from tests.api.conftest import api, caller  # noqa: F401
from tests.testapp.models import Row


@pytest.fixture
def broken():
    """Holds the names of the places at which `refund` raises."""
    return set()


@pytest.fixture
def refund(broken):
    def fail_at(place):
        if place in broken:
            raise OSError(f"broken {place}")

    @batch_job
    def refund(run, order: int = 1):
        fail_at("before")
        answer = run.wait_for("approval", timeout=timedelta(days=7))
        fail_at("after")
        run.step("pay", lambda step: Row.objects.create(number=order))
        return answer

    return refund


@pytest.fixture
def nap():
    @batch_job
    def nap(run, seconds: float = 3600):
        run.sleep("cooling off", seconds)
        return "awake"

    return nap
