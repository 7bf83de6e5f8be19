"""Store each database with jobs in every state, for later versions to open: see test_stored.py.

Run `python -m tests.release.store` once for each release that changes what is stored. It needs the
servers of `make environments`, and leaves alone what is stored already.
"""

import argparse
import re
import shutil
import socket
import sysconfig
import tempfile
from contextlib import nullcontext
from itertools import product
from pathlib import Path
from types import SimpleNamespace

from batchmeta import __version__
from tests.release import dumps
from tests.release.site import COMMITS, FIRST, Site
from tests.support import mongodb, mysql, postgres

STORED = Path(__file__).parent / "stored"
SUFFIXES = {"shop": "", "office": "-office"}
"""Of the directories that hold each app's dumps."""
# What is left of a path on either side of the cut in a long message.
CUT_PATH = re.compile(r'(?<=")/[^ "]*(?= (…|\\u2026))|((?<=… )|(?<=\\u2026 ))[^ "]*?(?=\\?", line)')
SERVERS = {
    "sqlite": (None, dumps.sqlite),
    "postgresql": (postgres.Postgres, dumps.postgresql),
    "mysql": (mysql.MySQL, dumps.mysql),
    "mariadb": (mysql.MariaDB, dumps.mysql),
    "mongodb": (mongodb.MongoDB, dumps.mongodb),
}
# Functions of shop/storing.py, each with what is to happen at the number 5.
FOR_SQL = {
    "completed": "",
    "failed_and_waiting": "raise",
    "running": "die",
    "uploaded_and_stopped": "",
    "failed_upload_and_postponed": "raise",
    "dying": "die",
    "asked_to_stop": "",
}
SINCE_0_2 = {"since_0_2": "raise", "previewed": ""}
FOR_MONGODB = {
    "completed_in_mongodb": "",
    "failed_in_mongodb": "raise",
    "running_in_mongodb": "die",
}


def steps_of(app, name, release):
    """The office needs the queue, and the mixin of release 0.2."""
    if app == "office":
        return {} if name == "mongodb" or release == FIRST else {"everything": ""}
    return FOR_MONGODB if name == "mongodb" else FOR_SQL | ({} if release == FIRST else SINCE_0_2)


def store(app, name, release, target):
    server, dump = SERVERS[name]
    with tempfile.TemporaryDirectory() as scratch:
        (directory := Path(scratch, "shop")).mkdir()
        file = SimpleNamespace(url=f"sqlite:///{scratch}/db.sqlite3")
        with server() if server else nullcontext(file) as database:
            site = Site(directory, database.url, release, app)
            for function, fault in steps_of(app, name, release).items():
                site.call(f"storing.{function}", status=9 if fault == "die" else 0, FAULT=fault)
            text = anonymous(dump(database.url), [scratch, *site.path])
        (directory / ("dump.json" if name == "mongodb" else "dump.sql")).write_text(text)
        shutil.copytree(directory, target)


def anonymous(dump, directories):
    """Tracebacks, output files and workers tell where this ran."""
    for directory in (sysconfig.get_path("purelib"), sysconfig.get_path("stdlib"), *directories):
        dump = dump.replace(f"{directory}/", "")
    dump = CUT_PATH.sub("", dump)
    return dump.replace(f"'{socket.gethostname()}", "'host").replace(
        f" {socket.gethostname()}:", " host:"
    )


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.release.store", description=__doc__)
    parser.add_argument("--release", choices=COMMITS, help="Run that one, from git.")
    parser.add_argument("--name", help="Of the directory. By default, the version.")
    options = parser.parse_args()
    version = options.name or options.release or __version__
    for (app, suffix), name in product(SUFFIXES.items(), SERVERS):
        target = STORED / f"{version}{suffix}" / name
        if steps_of(app, name, options.release) and not target.exists():
            store(app, name, options.release, target)
            print(f"Stored {target}.", flush=True)


if __name__ == "__main__":
    main()
