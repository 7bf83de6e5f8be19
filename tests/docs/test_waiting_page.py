import sys

import pytest
from django.core import mail

from batchmeta import operations, testing
from tests.docs.pages import module

pytestmark = [pytest.mark.django_db, pytest.mark.once]


@pytest.mark.parametrize(("test", "mails"), [("test_an_approval", 1), ("test_no_answer", 0)])
def test_the_refund_and_its_tests(monkeypatch, test, mails):
    monkeypatch.setitem(sys.modules, "tests.docs.jobs", module("howto/waiting", "# shop/jobs.py"))
    module("howto/waiting", "# shop/tests.py").RefundTests(test).debug()
    assert len(mail.outbox) == mails


def test_the_refund_waits_again_after_a_malformed_answer():
    queued = module("howto/waiting", "# shop/jobs.py").refund.enqueue(email="ann@example.com")
    for answer in ("yes", None, {}, {"by": "finance"}):
        assert (testing.drain(include_delayed=True), mail.outbox) == ([], [])
        operations.send(queued.job_id, "approval", answer)
    assert [each.result for each in testing.drain(include_delayed=True)] == ["approved by finance"]


def test_the_ballot():
    queued = module("howto/waiting", "# shop/jobs.py").ballot.enqueue(motion="lunch")
    for vote in (True, "no", False):
        assert testing.drain() == []
        operations.send(queued.job_id, "vote", vote)
    assert [each.result for each in testing.drain()] == [False]
