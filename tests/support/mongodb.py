"""A throw-away MongoDB on loopback: a replica set of one node, since transactions need a set.

`python -m tests.support.mongodb COMMAND…` runs a command with TEST_MONGODB_URL pointing at one.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pymongo import MongoClient

from tests.support.postgres import free_port
from tests.support.processes import ROOT, wait_until

URL_VARIABLE = "TEST_MONGODB_URL"
# Common in a site's URL, and not allowed in a transaction.
URL_OPTIONS = "w=majority&readConcernLevel=majority&readPreference=secondaryPreferred"


def site_settings(url=None):
    return {
        "REPOSITORY": "batchmeta.repository.mongodb.MongoRepository",
        "MONGODB_URL": url or os.environ[URL_VARIABLE],
        "BUSINESS_DATABASES": [],
    }


class MongoDB:
    def __init__(self, replica_set=True, inside=None):
        self.inside = inside
        self.port = free_port()
        self.url = f"mongodb://127.0.0.1:{self.port}/batchmeta?{URL_OPTIONS}"
        self.replica_set = replica_set

    @staticmethod
    def program():
        prefix = os.environ.get("MONGODB_PREFIX", ROOT / ".mongodb")
        return shutil.which(Path(prefix, "bin/mongod")) or shutil.which("mongod")

    def __enter__(self):
        self.directory = Path(tempfile.mkdtemp(prefix="batchmeta-mongodb-", dir=self.inside))
        command = [
            self.program(),
            *("--bind_ip=127.0.0.1", f"--port={self.port}", "--nounixsocket"),
            *(f"--dbpath={self.directory}", "--wiredTigerCacheSizeGB=0.25"),
            "--setParameter=enableTestCommands=1",
            *(["--replSet=tests"] if self.replica_set else []),
        ]
        with (self.directory / "server.log").open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        try:
            self._initiate()
        except BaseException:
            print((self.directory / "server.log").read_text()[-5000:])
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.directory)

    def _initiate(self):
        with MongoClient(self.url, directConnection=True) as client:
            if self.replica_set:
                members = [{"_id": 0, "host": f"127.0.0.1:{self.port}"}]
                hasty = {"writeConcernMajorityJournalDefault": False}
                client.admin.command(
                    "replSetInitiate", {"_id": "tests", "members": members, **hasty}
                )
            wait_until(lambda: client.admin.command("hello")["isWritablePrimary"])


if __name__ == "__main__":
    with MongoDB() as server:
        sys.exit(subprocess.call(sys.argv[1:], env={**os.environ, URL_VARIABLE: server.url}))
