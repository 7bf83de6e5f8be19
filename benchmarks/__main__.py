"""Measures batchmeta on a throw-away PostgreSQL, and prints the results as Markdown."""

import argparse
import sys
import tempfile
import time
import traceback
from contextlib import closing
from importlib import import_module
from pathlib import Path

from benchmarks import report
from benchmarks.lab import Lab
from tests.support.postgres import Postgres

# They run in this order. The last three share a database, which `plans` changes.
SECTIONS = [
    *("drain", "writes", "kinds", "children", "limits", "enqueue", "pickup"),
    *("csv", "wide", "site_code", "spring", "formats", "clerk", "demo"),
    *("growth", "footprint", "resume", "scale", "idle", "memory", "routes", "pages", "plans"),
]


def run(name, lab):
    """Print a section, and say whether it has failed. A missed ratio is only reported."""
    section = import_module(f"benchmarks.sections.{name}")
    print(f"\n### {section.__doc__}", flush=True)
    try:
        return section.run(lab)
    except Exception:
        # The sections after it are still worth their minutes.
        traceback.print_exc()
        return True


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
        for name in sorted(set(options.sections or SECTIONS), key=SECTIONS.index):
            began = time.monotonic()
            if run(name, lab):
                failed.append(name)
            print(f"Section {name} took {time.monotonic() - began:.0f} s.", file=sys.stderr)
    return f"Failed: {', '.join(failed)}." if failed else 0


if __name__ == "__main__":
    sys.exit(main())
