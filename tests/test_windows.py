"""What must work without Unix. Windows itself is only simulated."""

import pytest

from batchmeta import batch_job, testing
from batchmeta.writers import JsonLinesWriter
from tests.support import windows
from tests.testapp.jobs import record
from tests.testapp.models import Row

pytestmark = pytest.mark.once


def batch(processes, *arguments):
    process = processes.python("-m", windows.__name__, "batch", *arguments)
    return process.finish(), process.output


def test_a_batch_job_runs_and_writes_its_files(processes, tmp_path):
    status, output = batch(processes, "run", "export_parts", f"directory={tmp_path}")
    assert (status, "is COMPLETED" in output) == (0, True)
    assert (tmp_path / "out.csv").read_text().split() == ["n", *map(str, range(30))]
    assert not list(tmp_path.glob(".*"))


def test_a_worker_stays_in_its_own_process(processes):
    record.enqueue(number=1)
    status, output = batch(processes, "--skip-checks", "worker", "--processes=2")
    assert (status, "need Unix. Use --processes 0" in output) == (1, True)
    assert batch(processes, "--skip-checks", "worker", "--burst")[0] == 0
    assert Row.objects.get().number == 1


@pytest.mark.django_db
def test_an_export_resumes_while_a_frozen_owner_has_its_part_open(monkeypatch, tmp_path):
    @batch_job
    def export(run):
        items = [{"n": n} for n in range(3)]
        run.chunks("out", reader=items, writer=JsonLinesWriter(path), chunk_size=1)

    path = tmp_path / "out.jsonl"
    windows.lock_open_files(monkeypatch.setattr)
    with testing.crash_after(1):
        testing.run(export)
    [part] = tmp_path.glob(".*.part")
    with part.open("rb"):
        assert testing.run(export).status == "COMPLETED"
    assert path.read_text().replace(" ", "").split() == [f'{{"n":{n}}}' for n in range(3)]
    assert set(tmp_path.iterdir()) == {path, part}
