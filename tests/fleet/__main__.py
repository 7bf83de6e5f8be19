"""The network run: workers, PostgreSQL and an S3 server on hosts of their own, and a bad network.

It starts itself again in new namespaces. Whatever it makes there, be it a process, a host or a
firewall rule, goes when that one process ends, however it ends.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support import pgbouncer, postgres

PARTS = ("cut", "promotion", "delay")
ISOLATED = [
    *("setpriv", "--pdeathsig", "KILL"),
    *("unshare", "--net", "--mount", "--ipc", "--pid", "--mount-proc", "--kill-child"),
]


def main():
    parser = argparse.ArgumentParser(prog="make fleet", description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (all).")
    parser.add_argument(
        "--short",
        action="store_true",
        help="A short lease and a short cut. Resuming late is no failure.",
    )
    parser.add_argument("--lease", type=int, help="Seconds (30, or 5 with --short).")
    parser.add_argument(
        "--psycopg2",
        type=Path,
        default=Path(sys.prefix, "psycopg2"),
        metavar="DIRECTORY",
        help="What one host puts on its path to use psycopg2. The Makefile prepares it.",
    )
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"{min(unknown)} is not one of {', '.join(PARTS)}")
    if options.lease is not None and options.lease < 1:
        parser.error("--lease must be positive")
    if sys.platform != "linux" or os.geteuid():
        return "The network run needs root on Linux, to make network namespaces."
    if missing := [name for name in ("ip", "nft", "unshare", "setpriv") if not shutil.which(name)]:
        return f"The network run needs {missing[0]}. Install iproute2, nftables and util-linux."
    if not (postgres.binaries() and pgbouncer.program()):
        return "The network run needs the PostgreSQL server and PgBouncer installed."
    if not (options.psycopg2 / "psycopg2").is_dir():
        return f"There is no psycopg2 in {options.psycopg2}. `make fleet` installs it."
    if refusal := subprocess.run([*ISOLATED, "true"], capture_output=True, text=True).stderr:
        return f"This machine allows no new namespaces: {refusal.strip()}"

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logs = Path(tempfile.mkdtemp(prefix="batchmeta-fleet-logs-"))
    size, lease = ("short", 5) if options.short else ("full", 30)
    arguments = [logs, options.psycopg2.resolve(), size, str(options.lease or lease)]
    arguments += options.parts or PARTS
    try:
        failed = run_isolated(arguments)
    except KeyboardInterrupt:
        shutil.rmtree(logs)
        return "Interrupted."
    if failed:
        return f"\nFailed. The logs are in {logs}."
    shutil.rmtree(logs)
    return 0


def run_isolated(arguments):
    with tempfile.TemporaryDirectory(prefix="batchmeta-fleet-") as scratch:
        command = [*ISOLATED, sys.executable, "-u", "-m", "tests.fleet.run", *arguments]
        # Nothing of the caller's that could name another database, proxy or AWS account.
        environment = {"PATH": os.environ["PATH"], "TMPDIR": scratch, "HOME": scratch}
        # In a session of its own, so that Ctrl-C reaches only this process.
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, text=True, start_new_session=True
        ) as process:
            try:
                for line in process.stdout:
                    print(line, end="", flush=True)
                return process.wait()
            finally:
                process.kill()
                # The pipe closes once the processes inside have gone.
                process.stdout.read()


if __name__ == "__main__":
    sys.exit(main())
