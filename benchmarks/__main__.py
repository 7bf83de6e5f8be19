"""Measures batchmeta on a throw-away PostgreSQL, and prints the results as Markdown."""

import argparse
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

from benchmarks import report
from benchmarks.lab import Lab
from tests.support.postgres import Postgres

SECTIONS = ["drain", "enqueue", "pickup"]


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

    with Postgres(durable=True) as server, tempfile.TemporaryDirectory() as scratch:
        lab = Lab(server, Path(scratch), options.rounds, options.scale)
        report.conditions(lab)
        for name in options.sections or SECTIONS:
            section, began = import_module(f"benchmarks.sections.{name}"), time.monotonic()
            print(f"\n### {section.__doc__}", flush=True)
            section.run(lab)
            print(f"Section {name} took {time.monotonic() - began:.0f} s.", file=sys.stderr)


if __name__ == "__main__":
    main()
