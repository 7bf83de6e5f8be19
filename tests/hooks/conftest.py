from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from uuid import UUID

import pytest

from batchmeta import job
from batchmeta.models import Job
from tests.api.conftest import api, caller  # noqa: F401

KEY = b64encode(b"a key of thirty-two random bytes").decode()
SECRET = f"whsec_{KEY}"
HANG, HANG_UP = "hang", "hang up"


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.received.append((self.path, body, dict(self.headers)))
        answer = self.server.answers.pop(0) if self.server.answers else 204
        if answer == HANG:
            self.server.closing.wait()
        elif answer != HANG_UP:
            self.send_response(answer)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    do_GET = do_POST

    def log_message(self, *arguments):
        """Keep quiet."""


@pytest.fixture
def erp(configure, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.received, server.answers, server.closing = [], [], Event()
        url = f"http://127.0.0.1:{server.server_port}/hooks?token=t0ken"
        server.settings = {"erp": {"URL": url, "SECRET": SECRET}}
        configure(WEBHOOKS=server.settings)
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def told():
    return []


@pytest.fixture
def tell(told):
    @job
    def tell(job_id: UUID):
        ended = Job.objects.by_job_id(job_id)
        told.append((ended.type, ended.attempt_number, ended.status))

    return tell


@pytest.fixture
def work():
    @job
    def work(problem: str = ""):
        if problem:
            raise ValueError(problem)

    return work


@pytest.fixture
def configure(settings):
    def configure(**values):
        settings.BATCHMETA = {**settings.BATCHMETA, **values}

    return configure
