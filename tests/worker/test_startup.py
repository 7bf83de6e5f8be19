"""A supervised process has the settings of its supervisor, however those were set up."""

import sys
from pathlib import Path

import pytest

from tests.support.processes import ROOT
from tests.testapp.jobs import read_setting

pytestmark = pytest.mark.once

SITE = """
from tests.settings import *
FLAVOUR = "plain"
"""
CLASSES = """
from configurations import Configuration
import tests.settings

shared = {k: v for k, v in vars(tests.settings).items() if k.isupper()}
Base = type("Base", (Configuration,), shared)

class Production(Base):
    FLAVOUR = "classes"
"""
MANAGE_WITH_CLASSES = """
import os, sys
if __name__ == "__main__":
    os.environ.update(DJANGO_SETTINGS_MODULE="classes", DJANGO_CONFIGURATION="Production")
    from configurations.management import execute_from_command_line
    execute_from_command_line(sys.argv)
"""
# It has no `if __name__`, and takes an option of its own.
MANAGE_BY_HAND = """
import sys
import tests.settings
from django.conf import settings
from django.core.management import execute_from_command_line

shared = {k: v for k, v in vars(tests.settings).items() if k.isupper()}
settings.configure(**shared, FLAVOUR=sys.argv.pop(1))
execute_from_command_line()
"""
SCRIPT = """
import django, tests.settings
from django.conf import settings
from django.core.management import call_command

if __name__ == "__main__":
    print("The script's own work.", flush=True)
    shared = {k: v for k, v in vars(tests.settings).items() if k.isupper()}
    settings.configure(**shared, FLAVOUR="script")
    django.setup()
    call_command("batch", "worker", "--burst", "--processes=1")
"""
# The function for the pool is the script's own, and starts a pool in turn.
SCRIPT_WITH_POOLS = """
import multiprocessing, django, tests.settings
from concurrent.futures import ProcessPoolExecutor
from django.conf import settings
from django.core.management import call_command

def flavour(depth):
    from tests.testapp.models import Row
    if not depth:
        return settings.FLAVOUR
    with ProcessPoolExecutor(1, multiprocessing.get_context("%s")) as pool:
        return pool.submit(flavour, depth - 1).result()

if __name__ == "__main__":
    shared = {k: v for k, v in vars(tests.settings).items() if k.isupper()}
    settings.configure(**shared, FLAVOUR="script")
    django.setup()
    from batchmeta import job
    queued = job(name="nested")(lambda: flavour(2)).enqueue()
    call_command("batch", "worker", "--burst", "--processes=0")
    print("Result:", queued.current().result)
"""
WORKER = ["batch", "--skip-checks", "worker", "--burst"]
DJANGO_ADMIN = Path(sys.executable).with_name("django-admin")


@pytest.mark.parametrize(
    ("script", "command", "flavour"),
    [
        (MANAGE_WITH_CLASSES, ["{}/start.py", *WORKER], "classes"),
        (MANAGE_BY_HAND, ["{}/start.py", "by hand", *WORKER], "by hand"),
        (SCRIPT, ["{}/start.py"], "script"),
        ("", ["-m", "django", *WORKER, "--pythonpath={}", "--settings=plain"], "plain"),
        ("", [DJANGO_ADMIN, *WORKER, "--pythonpath={}", "--settings=plain"], "plain"),
    ],
    ids=["django-configurations", "by hand", "call_command", "python -m django", "django-admin"],
)
@pytest.mark.slow
def test_a_job_runs_with_the_sites_settings(processes, tmp_path, script, command, flavour):
    for name, code in {"plain": SITE, "classes": CLASSES, "start": script}.items():
        (tmp_path / f"{name}.py").write_text(code)
    queued = read_setting.enqueue(name="FLAVOUR")
    arguments = [str(argument).format(tmp_path) for argument in command]
    worker = processes.python(
        *arguments, env={"PYTHONPATH": str(ROOT), "DJANGO_SETTINGS_MODULE": ""}
    )
    assert worker.finish() == 0
    assert queued.current().result == flavour
    assert str(worker.pid) not in queued.current().worker_id.split(":")
    assert worker.output.count("The script's own work.") == (script == SCRIPT)


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
@pytest.mark.slow
def test_a_spawned_process_has_the_scripts_functions_and_settings(
    processes, tmp_path, tmp_path_factory, method
):
    (script := tmp_path / "start.py").write_text(SCRIPT_WITH_POOLS % method)
    temporary = tmp_path_factory.mktemp("t")  # Short, since the fork server's socket goes there.
    environment = {"PYTHONPATH": str(ROOT), "DJANGO_SETTINGS_MODULE": "", "TMPDIR": str(temporary)}
    worker = processes.python(str(script), env=environment)
    assert worker.finish() == 0
    assert "Result: script" in worker.output
    assert not list(temporary.glob("batchmeta-*"))
