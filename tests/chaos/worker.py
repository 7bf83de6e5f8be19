"""A worker process. Importing this loads all that it needs, so that a fork starts at once."""

import gc
import os

from django.core.management import call_command

from tests.chaos import points, site

site.connect(os.environ["DATABASE_URL"])

from batchmeta.management.commands.batch import Command  # noqa: E402
from tests.chaos import hooks, limits  # noqa: E402

# As a supervised process does. A timeout ends with a collection, which would copy every page.
gc.freeze()

THREADS = 5
GRACE = 1


def main(url, directory, supervised, fenced):
    os.setsid()
    with (directory / f"worker-{os.getpid()}.log").open("w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    os.environ[points.DIRECTORY] = str(directory / "points")
    # A supervisor is no victim, so to catch it would only hold up the recovery that it is making.
    points.exempt = supervised
    site.connect(url)
    if not fenced:
        hooks.disable_fence()
        limits.disable()
    options = [f"--processes={supervised:d}", f"--threads={THREADS}", f"--grace={GRACE}"]
    call_command(Command(), "worker", *options)
