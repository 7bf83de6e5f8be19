"""The first process inside the namespaces. Its own network is the switch between the hosts."""

import logging
import os
import sys
import time
from pathlib import Path

import django

from tests.fleet.network import Network


def main(logs, psycopg2, size, lease, *parts):
    if os.getpid() != 1:
        return "Run `python -m tests.fleet`, which keeps this away from the machine's own network."
    short, load_at_start = size == "short", os.getloadavg()[0]
    network = Network(Path(logs))
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.fleet.settings"
    os.environ["FLEET_LEASE"] = lease
    django.setup()
    logging.getLogger("batchmeta").setLevel(logging.ERROR)

    from tests.chaos.report import problems
    from tests.fleet import delay, faults
    from tests.fleet.trial import Stalled, Trial

    began, failures = time.monotonic(), {}
    if {"cut", "promotion"} & set(parts):
        with Trial(network, psycopg2, short) as trial:
            try:
                if "cut" in parts:
                    faults.cut(trial)
                if "promotion" in parts:
                    faults.promotion(trial)
                failures = trial.finish()
            except Stalled as error:
                failures = {"Stalled": [error, *trial.complaints]}
    if "delay" in parts and not failures:
        delay.measure(network, short)
    print(
        f"\nA lease of {lease} s, {os.cpu_count()} cores, load average "
        f"{load_at_start:.1f} at the start, {time.monotonic() - began:.0f} s in all.",
        flush=True,
    )
    for title, lines in failures.items():
        problems(title, lines)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
