"""`make demo` and `make serve`, as a newcomer runs them."""

import os
import re
import signal
import socket
from functools import partial

import pytest

from batchmeta.models import Worker
from project.atlas.models import Navaid
from tests.support.postgres import free_port
from tests.support.processes import wait_until
from tests.support.visitor import Visitor

pytestmark = [pytest.mark.once, pytest.mark.slow]


@pytest.fixture
def manage(processes, tmp_path):
    site = {"DJANGO_SETTINGS_MODULE": "project.settings", "VAR_DIR": str(tmp_path / "var")}
    return partial(processes.manage, env=site)


def has_ended_whole(process):
    """Whether nothing that a process started is left."""
    try:
        os.killpg(process.pid, 0)
    except ProcessLookupError:
        return True
    return False


def test_the_demo_ends_with_a_table_that_fits_100_columns(manage):
    demo = manage("demo")
    assert demo.finish(300) == 0
    _, table, summary = demo.output.split("\n\n")
    assert max(map(len, f"{table}\n{summary}".splitlines())) <= 100
    navaids = [line.split() for line in table.splitlines() if "navaids" in line]
    assert [row[2] for row in navaids] == ["FAILED", "COMPLETED"]
    assert sum(int(row[4].replace(",", "")) for row in navaids) == Navaid.objects.count() == 99_996


def test_serve_runs_the_first_upload_and_ctrl_c_ends_it_all(manage):
    port = free_port()
    serve, visitor = manage("serve", f"--port={port}"), Visitor(port)
    wait_until(visitor.answers)
    assert "Batch jobs" in visitor.log_in("demo", re.search(r"demo with (\S+)", serve.output)[1])
    token = manage("drf_create_token", "demo")
    token.finish()
    visitor.use_token(token.output)
    assert visitor.rows_written_by(visitor.upload()) == 2
    assert Worker.objects.count() == 1

    serve.signal_group(signal.SIGINT)
    assert serve.finish() == 0
    assert (Worker.objects.count(), visitor.answers()) == (0, False)
    wait_until(lambda: has_ended_whole(serve))
    assert "Traceback" not in serve.output


def test_serve_leaves_no_worker_behind_if_its_port_is_taken(manage):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        serve = manage("serve", f"--port={taken.getsockname()[1]}")
        assert serve.finish() == 1
    assert "That port is already in use." in serve.output
    wait_until(lambda: has_ended_whole(serve))
