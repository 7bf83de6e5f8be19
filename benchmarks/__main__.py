"""Measures batchmeta on a throw-away PostgreSQL, and prints the results as Markdown."""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from benchmarks import report
from benchmarks.lab import Lab
from tests.support.postgres import Postgres

TIMED = ["drain", "enqueue", "pickup", "csv", "growth", "resume", "scale"]
COUNTED = ["idle", "memory", "plans"]
# These start a server of their own, and have one size.
PROGRAMS = [name for name in ("pages", "routes", "spring") if find_spec(f"benchmarks.{name}")]
SECTIONS = TIMED + PROGRAMS + COUNTED


def run(name, lab):
    """Print a section, and say whether it has failed. A missed ratio is only reported."""
    if name in PROGRAMS:
        print(f"\n### `python -m benchmarks.{name}`\n", flush=True)
        return subprocess.call([sys.executable, "-m", f"benchmarks.{name}"]) != 0
    section = import_module(f"benchmarks.sections.{name}")
    print(f"\n### {section.__doc__}", flush=True)
    return section.run(lab)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--rounds", type=int, default=3, help="The median of these is shown (3).")
    parser.add_argument("--scale", type=float, default=1, help="Multiplies every size (1).")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"{min(unknown)} is not one of {', '.join(SECTIONS)}")
    if options.rounds < 1 or not options.scale > 0:
        parser.error("--rounds and --scale must be positive")

    failed = []
    with (
        Postgres(durable=True) as server,
        tempfile.TemporaryDirectory() as scratch,
        closing(Lab(server, Path(scratch), options.rounds, options.scale)) as lab,
    ):
        report.conditions(lab)
        # Always in this order: `plans` changes the database that the two before it read.
        for name in sorted(options.sections or SECTIONS, key=SECTIONS.index):
            began = time.monotonic()
            if run(name, lab):
                failed.append(name)
            print(f"Section {name} took {time.monotonic() - began:.0f} s.", file=sys.stderr)
    return f"Failed: {', '.join(failed)}." if failed else 0


if __name__ == "__main__":
    sys.exit(main())
