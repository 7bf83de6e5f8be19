import html
import re

import pytest

from batchmeta import testing
from batchmeta.models import FanOut, Job
from tests.admin.pages import ROOT, buttons, listed, page, read
from tests.support.children import waiting_parent

pytestmark = pytest.mark.django_db


def child(n):
    return Job.objects.filter(payload={"n": n}).latest("pk")


@pytest.mark.slow
def test_the_parents_pages_count_children_and_link_to_failures(admin_client):
    parent = waiting_parent()
    for path in (f"job/{parent.pk}/change/", page(parent)):
        text = read(admin_client, path)
        assert "Child jobs of send All 5 Queued 2 Completed 2 Failed 1" in text
        assert "OSError: <b>No such mailbox</b>" in text
        assert "partition" not in text.lower()
        markup = html.unescape(admin_client.get(ROOT + path).content.decode())
        assert f"{ROOT}job/{child(1).pk}/change/" in markup
        [failed] = re.findall(r"children_of=(\d+)&status=FAILED", markup)
        assert listed(admin_client, "job", children_of=failed, status="FAILED") == [child(1).pk]
    everyone = listed(admin_client, "job", children_of=FanOut.objects.get().pk)
    assert everyone == [child(n).pk for n in range(5)]
    assert admin_client.get(f"{ROOT}job/", {"children_of": "x"}).status_code == 302


def test_why_each_waits_and_what_an_operator_may_do(admin_client):
    parent = waiting_parent()
    assert "It waits for its child jobs" in read(admin_client, f"job/{parent.pk}/change/")
    assert f"It continues with job {child(3).pk}" in read(admin_client, page(parent))
    held = read(admin_client, f"job/{child(4).pk}/change/")
    assert "when another child job of its step ends" in held
    assert f"Child of mailing {parent.pk}" in held
    assert buttons(admin_client, f"job/{child(1).pk}/change/") == ["retry"]

    testing.drain(raise_errors=False)
    assert "Retries the child jobs that did not complete" in read(admin_client, page(parent))


def test_children_are_shown_only_to_those_who_may_view_jobs(client_with):
    text = read(client_with("view_jobexecution", view=False), page(waiting_parent()))
    assert "mailbox" not in text
