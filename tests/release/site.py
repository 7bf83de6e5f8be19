"""Runs the shop's site in a process of its own, on today's batchmeta or on a release from git."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FIRST = "0.1.0"
COMMITS = {FIRST: "c4fc352", "0.2.0": "2d4bacb"}


@cache
def checkout(release):
    """Return a directory that has the package as it was released."""
    directory = tempfile.mkdtemp(prefix="batchmeta-release-")
    atexit.register(shutil.rmtree, directory)
    extract(release, directory, "batchmeta")
    return Path(directory)


def extract(release, directory, *paths):
    """Copy some paths of a release into a directory."""
    command = ["git", "archive", COMMITS[release], *paths]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archive.returncode:
        raise RuntimeError(
            f"Release {release} is commit {COMMITS[release]}, which git does not find here. In a "
            f"shallow clone, run `git fetch --unshallow`. {archive.stderr.decode()}"
        )
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=directory, check=True)


class Site:
    """The site, with its files in `directory`. Other keywords are environment variables."""

    def __init__(self, directory, url, release=None, app="shop", **environment):
        self.directory, self.package = directory, f"tests.release.{app}"
        self.path = [*([checkout(release)] if release else []), ROOT]
        inherited = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        self.environment = {
            **os.environ,
            "DJANGO_SETTINGS_MODULE": f"{self.package}.settings",
            "DATABASE_URL": url,
            "PYTHONPATH": os.pathsep.join([*map(str, self.path), *inherited]),
            **environment,
        }

    def manage(self, *arguments, status=0, **environment):
        """Run a command, and return what it prints."""
        finished = subprocess.run(
            [sys.executable, "-m", "django", *arguments],
            cwd=self.directory,
            env=self.environment | environment,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert finished.returncode == status, finished.stderr
        return finished.stdout

    def call(self, function, **options):
        """Call a function of the app, such as "storing.running", and return what it prints."""
        code = f"from {self.package} import {function.partition('.')[0]}; {function}()"
        return self.manage("shell", "--no-imports", "-c", code, **options)

    @contextmanager
    def running(self, *arguments):
        """Run a command until the block ends."""
        command = [sys.executable, "-m", "django", *arguments]
        with subprocess.Popen(command, cwd=self.directory, env=self.environment) as process:
            try:
                yield process
            finally:
                process.kill()
