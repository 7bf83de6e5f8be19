"""Requests the example site's pages. Each verb returns its table, and whether it has a miss."""

import io
import os
from contextlib import redirect_stdout

import django
from django.core.management import call_command

os.environ["DJANGO_SETTINGS_MODULE"] = "project.settings"
django.setup()
call_command("migrate", verbosity=0)


def pages(repeats, partitions=1000):
    from benchmarks.pages import measure

    return _printed(measure, repeats, partitions)


def routes(repeats, partitions=1000):
    from benchmarks.routes import report

    return _printed(report, repeats, partitions)


def _printed(function, *arguments):
    with redirect_stdout(io.StringIO()) as output:
        missed = function(*arguments)
    return output.getvalue(), bool(missed)
