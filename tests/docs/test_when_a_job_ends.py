import json

import pytest

from batchmeta import testing
from batchmeta.jobs.webhooks import event
from tests.docs.pages import blocks, module

pytestmark = [pytest.mark.django_db, pytest.mark.once]


def test_the_hook_and_the_event(mailoutbox):
    receipt = module("howto/when-a-job-ends").close_books.enqueue(month=1)
    testing.drain()
    assert [mail.subject for mail in mailoutbox] == ["close_books is COMPLETED"]
    shown, sent = json.loads(*blocks("howto/when-a-job-ends", "json")), event(receipt.current())
    assert ([*shown], [*shown["data"]]) == ([*sent], [*sent["data"]])


def test_the_debounce():
    module("topics/jobs").on_change(7)
    ended = testing.drain(include_delayed=True)
    assert [job.result for job in ended if job.type == "reindex"] == ["name"]
