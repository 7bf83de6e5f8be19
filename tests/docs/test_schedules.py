import json
import shlex
from datetime import timedelta

import pytest
from django.core.management import call_command
from rest_framework.authtoken.models import Token

from batchmeta import signals, testing
from batchmeta.reports.schedules import state_of
from tests.api.conftest import Caller, ok
from tests.docs.pages import blocks, module

pytestmark = [pytest.mark.django_db, pytest.mark.once]


@pytest.fixture
def page():
    examples = module("howto/schedules")
    yield examples
    signals.schedule_missed.disconnect(examples.warn, "sync_feed")


def test_the_schedule_in_code_and_its_test(page, db):
    assert state_of("code:sync_feed").in_code
    page.test_the_feed_is_synced(db)


def test_the_missed_tick(page, mailoutbox):
    testing.tick(state_of("sync:acme").next_tick + timedelta(hours=2))
    [mail] = mailoutbox
    assert mail.subject.endswith("sync:acme is late")
    assert mail.body.endswith("is QUEUED.")


def test_the_commands_and_the_request(page, admin_user):
    for line in blocks("howto/schedules", "console")[0].strip().splitlines():
        call_command(*shlex.split(line)[3:])
    assert state_of("sync:globex").paused
    body = json.loads(blocks("howto/schedules", "json")[0])
    created = ok(Caller(Token.objects.create(user=admin_user).key).post("schedules/", body), 201)
    assert {name: created[name] for name in body} == body
