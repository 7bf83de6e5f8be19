"""The hosts under a steady load, and the fault run's checks once it has drained."""

import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection

from batchmeta.models import Job
from tests.chaos import checks, journal
from tests.chaos.models import Row
from tests.chaos.report import problems
from tests.chaos.site import PATIENCE, eventually
from tests.fleet import servers
from tests.fleet.jobs import THREADS
from tests.fleet.load import Load
from tests.fleet.network import ADDRESSES
from tests.fleet.workers import Worker

CHECKS = (
    *(checks.no_job_lost, checks.no_row_lost, checks.no_row_doubled, checks.exports_identical),
    *(checks.no_commit_by_a_superseded_owner, checks.no_lease_taken_early),
    *(checks.nothing_left_running, checks.counters_add_up),
)
FLOATING = f"{ADDRESSES['floating']}/24 dev eth0"
# This process has to get through the promotion whatever batchmeta does.
OWN_TIMEOUTS = {
    **{"connect_timeout": 2, "tcp_user_timeout": 3000},
    **{"keepalives_idle": 1, "keepalives_interval": 1},
}


class Stalled(Exception):
    """Something has not happened that the rest of the run waits for."""


class Trial:
    def __init__(self, network, psycopg2, short):
        self.short = short
        self.complaints, self.late = [], []
        names = (
            "primary",
            "standby",
            "pooler",
            "storage",
            "psycopg",
            "psycopg2",
            "pooled",
            "spare",
        )
        self.hosts = hosts = {name: network.add(name) for name in names}

        servers.start_storage(hosts["storage"])
        self.primary = servers.Postgres(hosts["primary"])
        self.primary.create("track_commit_timestamp = on", "max_connections = 200")
        hosts["primary"].ip(f"address add {FLOATING}")
        servers.start_pooler(hosts["pooler"])
        connection.settings_dict["OPTIONS"] |= OWN_TIMEOUTS
        call_command("migrate", run_syncdb=True, verbosity=0)
        journal.install()

        self.victims = [
            Worker(hosts["psycopg"], THREADS, supervised=True),
            Worker(hosts["psycopg2"], THREADS, path=psycopg2),
            Worker(hosts["pooled"], THREADS),
        ]
        # The time to resume assumes a free thread.
        self.workers = [*self.victims, Worker(hosts["spare"], 4 * THREADS)]
        self.standby = servers.Postgres(hosts["standby"])
        self.standby.follow(self.primary)
        hosts["storage"].wait_for_port(80)
        self.load = Load(Path(tempfile.mkdtemp()))
        for worker in self.workers:
            worker.wait_until_started()

    def __enter__(self):
        self._enough = threading.Event()
        self._supplying = ThreadPoolExecutor(1).submit(self._supply)
        return self

    def __exit__(self, *exception):
        self._enough.set()
        self._supplying.exception()
        for host in self.hosts.values():
            host.switch_off()

    def wait(self, condition, what):
        patience = settings.LEASE + PATIENCE
        if not (value := eventually(condition, patience)):
            raise Stalled(f"Waited {patience} s for {what}.")
        return value

    def finish(self):
        """Let the queue drain, and return what went wrong, by title."""
        self._enough.set()
        self._supplying.result()
        self.wait(lambda: not Job.objects.live().exists(), "the queue to drain")
        for worker in self.workers:
            claims = journal.tenures().filter(worker__startswith=f"{worker.name}:")
            if claims.exclude(worker=worker.id) or worker.process.poll() is not None:
                self.complaints.append(f"The worker on {worker.name} did not last.")
        self.load.download_exports()
        failures = checks.violations(self.load, CHECKS)
        print(
            f"\n{len(self.load.accepted):,} jobs accepted, {Job.objects.count():,} attempts, "
            f"{Row.objects.count():,} rows and {len(list(self.load.exports.iterdir())):,} exports "
            f"checked: {sum(map(len, failures.values()))} violations."
        )
        if not failures and (blind := list(checks.blind_checks(self.load, CHECKS))):
            failures["Checks that miss deliberate damage"] = blind
        if self.complaints:
            failures["While running"] = self.complaints
        if self.late and self.short:
            problems("Late", self.late)
        elif self.late:
            failures["Late"] = self.late
        return failures

    def _supply(self):
        while not self._enough.wait(0.1):
            self.load.top_up()
