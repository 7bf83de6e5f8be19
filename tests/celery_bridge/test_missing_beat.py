import pytest

from batchmeta import Cron, job, operations
from batchmeta.definitions import relays
from batchmeta.models import Schedule, clock
from batchmeta.reports.schedules import Schedules


@pytest.mark.django_db
def test_an_overdue_tick_fails_the_health_check_and_names_beat(monkeypatch):
    job(name="nightly")(lambda: None)
    operations.schedule("late", "nightly", Cron("0 2 * * *"))
    monkeypatch.setattr(relays, "installed", [lambda queues: None])
    assert list(Schedules("late").problems(5)) == []
    Schedule.objects.update(next_tick=clock.from_now(-60))
    [problem] = Schedules("late").problems(5)
    assert "celery beat" in problem
