"""The queues that are compared: how each is run, and where the database shows its jobs."""

import subprocess
import sys
import venv
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RELEASE, RELEASE_COMMIT = "release 0.2.0", "2d4bacb"
PEERS = ROOT / "benchmarks" / "peers.txt"


@dataclass(frozen=True)
class Contender:
    driver: str
    apps: str
    table: str
    finished: str
    """Counts the jobs that have succeeded."""
    is_release: bool = False
    """Whether it is run from the tree of RELEASE."""

    @property
    def is_ours(self):
        return self.driver == "batchmeta"

    @property
    def python(self):
        return sys.executable if self.is_ours else peers_python()


BATCHMETA = Contender(
    driver="batchmeta",
    apps="batchmeta",
    table="batch_jobs",
    finished="SELECT count(*) FROM batch_jobs WHERE status = 'COMPLETED'",
)
RELEASED = replace(BATCHMETA, is_release=True)
WITH_ADMIN = replace(
    BATCHMETA, apps="batchmeta django.contrib.admin django.contrib.auth django.contrib.contenttypes"
)
PGQUEUER = Contender(
    driver="pgqueuer",
    apps="",
    table="pgqueuer",
    finished="SELECT count(*) FROM pgqueuer_log WHERE status = 'successful'",
)
PROCRASTINATE = Contender(
    driver="procrastinate",
    apps="",
    table="procrastinate_jobs",
    finished="SELECT count(*) FROM procrastinate_jobs WHERE status = 'succeeded'",
)
TASKS_DB = Contender(
    driver="tasks_db",
    apps="django_tasks django_tasks_db",
    table="django_tasks_database_dbtaskresult",
    finished="SELECT count(*) FROM django_tasks_database_dbtaskresult WHERE status = 'SUCCESSFUL'",
)
DBOS = Contender(
    driver="dbos",
    apps="",
    table="dbos.workflow_status",
    finished="SELECT count(*) FROM dbos.workflow_status WHERE status = 'SUCCESS'",
)
# Its jobs are in Redis, where its driver counts them.
CELERY = Contender(driver="celery", apps="", table="", finished="")


def on_redis(driver):
    """A queue in Redis, whose jobs are counted by the rows that they write."""
    return Contender(driver, apps="", table="shop_note", finished="SELECT count(*) FROM shop_note")


@cache
def peers_python():
    """Install the peers, unless these very versions are there already."""
    home = ROOT / ".venv-peers"
    python, installed = home / "bin" / "python", home / PEERS.name
    if not installed.exists() or installed.read_text() != PEERS.read_text():
        venv.create(home, clear=True, symlinks=True, with_pip=True)
        pip = [python, "-m", "pip", "--disable-pip-version-check"]
        subprocess.run([*pip, "install", "--quiet", "-r", PEERS], check=True)
        installed.write_text(PEERS.read_text())
    return python
