import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from batchmeta import testing
from tests.docs.models import Ticket
from tests.docs.pages import jobs

TICKETS = [
    {"id": n, "subject": f"Ticket {n}", "updated": "never" if n == 42 else "2026-01-31T10:15:00Z"}
    for n in range(250)
]
VALID = [n for n in range(250) if n != 42]


class HelpDesk(BaseHTTPRequestHandler):
    def do_GET(self):
        start = int(parse_qs(urlsplit(self.path).query).get("after", [0])[0])
        self.server.requests.append(start)
        status = self.server.faults.pop(start, 200)
        if self.headers["Authorization"] not in self.server.tokens:
            status = 401
        self.send_response(status)
        self.send_header("Retry-After", "3600")
        self.end_headers()
        end = start + self.server.page_size
        page = {"tickets": TICKETS[start:end], "next": str(end) if end < len(TICKETS) else None}
        self.wfile.write(json.dumps(page).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def api(db, settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), HelpDesk) as server:
        vars(server).update(requests=[], faults={}, tokens=["Bearer first-token"], page_size=100)
        settings.HELPDESK_URL = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def pull():
    return jobs("paged-api").pull_tickets


def pulled():
    return sorted(Ticket.objects.values_list("remote_id", flat=True))


@pytest.mark.parametrize(
    ("page_size", "requests"), [(100, [0, 100, 200]), (70, [0, 70, 70, 140, 210])]
)
def test_through_a_crash(api, pull, page_size, requests):
    api.page_size = page_size
    pull.enqueue(token="first-token")
    with testing.crash_after(1):
        testing.drain()
    assert (pulled(), api.requests) == (VALID, requests)


def test_an_outage_is_retried_and_the_rate_limit_postpones(api, pull):
    api.faults = {100: 503, 200: 429}
    pull.enqueue(token="first-token")
    assert [attempt.status for attempt in testing.drain()] == ["INTERRUPTED", "COMPLETED"]
    assert (pulled(), api.requests) == (VALID, [0, 100, 100, 200, 200])


def test_a_new_token_resumes_the_same_pull(api, pull):
    with testing.crash_after(1):
        testing.run(pull, token="first-token")
    api.tokens = ["Bearer second-token"]
    with pytest.raises(Exception, match="answered 401"):
        testing.run(pull, token="first-token")
    testing.run(pull, token="second-token")
    assert (pulled(), api.requests) == (VALID, [0, 100, 100, 200])
