"""Prints results as Markdown."""

import os
import platform
from importlib.metadata import version
from pathlib import Path

import psutil
import psycopg

from batchmeta.utils.version import __version__
from benchmarks.contenders import PEERS

NAMED_PEERS = (
    "pgqueuer",
    "asyncpg",
    "uvloop",
    "procrastinate",
    "django-tasks-db",
    "celery",
    "dramatiq",
    "huey",
    "dbos",
    "django-import-export",
    "django-postgres-copy",
)


def table(header, rows):
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)


def verdict(met):
    return "met" if met else "**missed**"


def at_least(ratio, target):
    """The cells for a ratio, its target and the verdict."""
    return f"{ratio:.2f}x", f"at least {target:g}x", verdict(ratio >= target)


def at_most(ratio, target):
    return f"{ratio:.2f}x", f"at most {target:g}x", verdict(ratio <= target)


def conditions(lab):
    with psycopg.connect(lab.server.url) as connection:
        postgresql = connection.info.parameter_status("server_version").split()[0]
    pins = dict(line.split("==") for line in PEERS.read_text().splitlines() if "==" in line)
    ours = {
        "batchmeta": __version__,
        "Python": platform.python_version(),
        "Django": version("Django"),
        "psycopg": version("psycopg"),
        "PostgreSQL": postgresql,
    }
    memory = psutil.virtual_memory().total / 2**30
    table(
        ["Conditions", ""],
        [
            ["Hardware", f"{os.cpu_count()} cores of {_processor()}, {memory:.0f} GB"],
            ["System", f"{platform.system()} {platform.machine()}"],
            ["Versions", ", ".join(f"{name} {number}" for name, number in ours.items())],
            ["Peers", ", ".join(f"{name} {pins[name]}" for name in NAMED_PEERS)],
            ["Run", f"`--rounds {lab.rounds} --scale {lab.scale:g}`"],
            ["Load average at the start", f"{psutil.getloadavg()[0]:.1f}"],
        ],
    )


def _processor():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())
