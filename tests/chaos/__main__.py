"""The fault run. Half of the faults fall on direct connections, and half behind PgBouncer."""

import argparse
import logging
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path
from random import Random

from tests.chaos import site
from tests.support import pgbouncer, postgres


def main():
    parser = argparse.ArgumentParser(prog="make chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--faults", type=int, default=1000, help="How many must hit (1000).")
    size.add_argument(
        "--short",
        action="store_true",
        help="Each fault once on each route. Lateness is no failure.",
    )
    options = parser.parse_args()
    if options.faults < 2:
        parser.error("--faults must be at least 2, one for each route.")
    if not (postgres.binaries() and pgbouncer.program()):
        parser.error("The fault run needs the PostgreSQL server and PgBouncer installed.")

    # The driver's own cancellations are no news.
    logging.getLogger("batchmeta").setLevel(logging.ERROR)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    directory = Path(tempfile.mkdtemp(prefix="batchmeta-chaos-"))
    server = postgres.Postgres()
    server.options += " -c track_commit_timestamp=on"
    # Even an immediate shutdown waits this long for a worker that was frozen as it connected.
    server.options += " -c authentication_timeout=5"
    with server, pgbouncer.PgBouncer(server) as pooler:
        site.connect(server.url)
        if passed := run(options, server, pooler, directory):
            shutil.rmtree(directory)
        else:
            shutil.copy(server.directory / "server.log", directory)
            print(f"\nFailed. The logs and exports are in {directory}.", file=sys.stderr)
    return not passed


def run(options, server, pooler, directory):
    from tests.chaos import checks, faults, limits, report
    from tests.chaos.trial import Trial

    load_at_start, results, failures = os.getloadavg()[0], {}, {}
    count = 2 * len(faults.FAULTS) if options.short else options.faults
    routes = {"direct": (server, count - count // 2), "PgBouncer": (pooler, count // 2)}
    for title, (route, share) in routes.items():
        trial = Trial(title.lower(), server, route, directory, options.seed)
        results[title] = result = trial.run(faults.deal(share, Random(trial.seed)))
        failures |= {f"{title}, {check}": found for check, found in result.violations.items()}
        if late := report.lateness(result):
            if options.short:
                report.problems(f"{title}, late", late)
            else:
                failures[f"{title}, late"] = late
        if not result.violations and (blind := list(checks.blind_checks(trial.load))):
            failures[f"{title}, checks that miss deliberate damage"] = blind

    mix = {"chunked_import": 1, **limits.MIX}
    trial = Trial("unfenced", server, server, directory, options.seed, mix=mix, fenced=False)
    unfenced = trial.run([faults.STALE_CHUNK])
    must_fail = (checks.no_row_doubled, checks.no_commit_by_a_superseded_owner, *limits.DAMAGE)
    if unseen := {check.__name__ for check in must_fail} - set(unfenced.violations):
        failures["Checks that pass with the fence and the limits disabled"] = sorted(unseen)

    report.figures(results)
    report.control(unfenced)
    report.conditions(options.seed, load_at_start)
    for title, lines in failures.items():
        report.problems(title, lines)
    return not failures


if __name__ == "__main__":
    sys.exit(main())
