import socket

import pytest

from batchmeta import testing
from tests.docs.pages import module

pytestmark = [pytest.mark.django_db, pytest.mark.once]


def test_the_async_example():
    page = module("topics/workers")
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = dict(zip(["host", "port"], server.getsockname(), strict=True))
        page.is_up.enqueue(**address)
        assert [job.result for job in testing.drain()] == [True]
    page.is_up.enqueue(**address)
    assert [job.result for job in testing.drain()] == [False]
