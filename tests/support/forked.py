"""What a test's child process does first. It is forked from one that has the libraries loaded."""

import multiprocessing
import os
import runpy
import sys

# Importing these takes most of a second, and none of them reads the settings.
PRELOADED = [
    *("batchmeta", "dj_database_url", "psycopg", "psycopg2", "rich.progress", "rich.table"),
    *("django.contrib.admin", "django.contrib.auth.hashers", "django.core.management"),
    *("django.db.migrations.executor", "django.template.defaulttags", "django.test"),
    *("pytest", "tests.support.processes", __name__),
]

context = multiprocessing.get_context("forkserver")
context.set_forkserver_preload(PRELOADED)


def main(arguments, log, environment):
    """Do what `python ARGUMENTS` does, in a session of its own."""
    os.setsid()
    with log.open("a") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    if arguments[0] != "manage.py":
        os.execve(sys.executable, [sys.executable, *arguments], environment)
    os.environ.clear()
    os.environ.update(environment)
    sys.path += filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv = arguments
    runpy.run_path(arguments[0], run_name="__main__")
