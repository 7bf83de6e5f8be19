"""What release 0.2 stored about ticks becomes their record."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.db.migrations.executor import MigrationExecutor

from batchmeta.models import Tick, clock
from batchmeta.reports.schedules import state_of
from tests.schedules.support import history

pytestmark = [pytest.mark.db, pytest.mark.slow, pytest.mark.django_db(transaction=True)]

HOUR = timedelta(hours=1)


def test_deadlines_and_the_last_and_the_missed_tick_carry_over(scratch):
    scratch.migrate(to="0003_tables")
    old = MigrationExecutor(scratch.connection).loader.project_state(("batchmeta", "0003_tables"))
    now, job_id = clock.now(), uuid4()

    def create(model, **values):
        old.apps.get_model("batchmeta", model).objects.using(scratch.alias).create(**values)

    common = {"type": "report", "in_code": False, "next_tick": now + HOUR, "last_tick": now}
    common |= {"expect_within": 9 * HOUR, "labels": {"tenant": "acme"}}
    create("Schedule", key="a", name="a", last_job_id=job_id, missed_tick=now - HOUR, **common)
    create("Deadline", schedule_key="a", tick=now, root_job_id=job_id, due_at=now + 2 * HOUR)
    create("Schedule", key="b", name="b", refusal="Its key is active.", **common)
    scratch.migrate()

    assert [(t.job_id, t.expect_within, t.missed) for t in history("a")] == [
        (job_id, 2 * HOUR, False),
        (None, None, True),
    ]
    assert state_of("a").missed_tick == now - HOUR
    assert [(t.kind, t.reason) for t in history("b")] == [("LEFT_OUT", "Its key is active.")]
    assert Tick.objects.unchecked().count() == 1
    assert set(Tick.objects.values_list("tenant", flat=True)) == {"acme"}
