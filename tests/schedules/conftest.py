import pytest

from batchmeta import Secret, job, signals
from tests.schedules.support import Clock


@pytest.fixture
def time(db, monkeypatch):
    """The time that operations and reports go by. It starts on 1 January 2030, at noon in UTC."""
    return Clock(monkeypatch)


@pytest.fixture
def sync():
    @job
    def sync(tenant: str = "all", limit: int = 10, token: Secret[str] | None = None):
        return [tenant, limit, token and token.get_secret_value()[::-1]]

    return sync


@pytest.fixture
def missed():
    """What `schedule_missed` has been sent with."""
    heard = []

    def hear(sender, schedule, tick, job, **kwargs):
        heard.append((sender, schedule.name, f"{tick:%d %H:%M}", job and job.status))

    signals.schedule_missed.connect(hear)
    yield heard
    signals.schedule_missed.disconnect(hear)
