import socket

import pytest

from batchmeta import testing
from tests.docs.pages import module

pytestmark = [pytest.mark.django_db, pytest.mark.once]


def test_the_async_example():
    page = module("topics/workers")
    # The port stays bound throughout, so that no other test's server can take it.
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        address = dict(zip(["host", "port"], server.getsockname(), strict=True))
        page.is_up.enqueue(**address)
        assert [job.result for job in testing.drain()] == [False]
        server.listen()
        page.is_up.enqueue(**address)
        assert [job.result for job in testing.drain()] == [True]
