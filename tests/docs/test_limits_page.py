import re

import pytest
from django.core.management import call_command

from batchmeta import Rate, testing
from batchmeta.models import Job
from tests.docs.pages import blocks, module

pytestmark = [pytest.mark.django_db, pytest.mark.once]


def test_the_examples():
    page = module("howto/limits")
    results = [job.result for job in testing.drain()]
    assert (len(results), results[0]) == (32, "cogs 7")
    assert "bolt 1" in results[:3]
    page.test_three_reminders_an_hour()

    [command] = blocks("howto/limits", "sh")
    call_command(*re.sub(r".*manage\.py", "", command).split())
    assert Job.objects.latest("pk").rate == Rate(10, per=1, key="crm")
