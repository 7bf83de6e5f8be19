"""`manage.py batch`."""

from argparse import SUPPRESS
from contextlib import suppress
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError

from batchmeta.exceptions import BatchError
from batchmeta.management import acting, listing, running, schedules, schema, status
from batchmeta.management.output import Output
from batchmeta.repository import get_repository
from batchmeta.utils import text

VERBS = {
    verb.name: verb
    for verb in (
        *(running.run, running.backfill, running.enqueue, running.worker),
        *(listing.definitions, listing.jobs, listing.history, acting.files, status.status),
        *(acting.stop, acting.restart, acting.abandon, acting.undo, acting.recover),
        *(acting.cancel, acting.retry, acting.send, acting.confirm),
        *(acting.pause, acting.resume, acting.prune, acting.move_files),
        *(schedules.schedules, schedules.ticks, schedules.schedule, schedules.unschedule),
        *(schedules.pause_schedule, schedules.resume_schedule, schedules.run_schedule),
        schema.schema,
    )
}


class Command(BaseCommand):
    """Parses a verb, calls its function, and prints any expected error as one line."""

    help = "Run, queue, inspect and operate batchmeta's jobs."
    from_shell = False
    """False under `call_command()`."""

    def run_from_argv(self, argv: list[str]) -> None:
        self.from_shell = True
        if not running.work_if_supervised():
            super().run_from_argv(argv)

    def add_arguments(self, parser: CommandParser) -> None:
        subparsers = parser.add_subparsers(dest="verb", required=True, metavar="VERB")
        for name, verb in VERBS.items():
            subparser = subparsers.add_parser(name, help=verb.help, description=verb.help)
            for flags, options in verb.arguments:
                subparser.add_argument(*flags, **options)
            # Django accepts its own options only before the verb, but people type them after.
            subparser.add_argument("-v", "--verbosity", type=int, default=SUPPRESS, help="0 to 2.")
            for option in ("--settings", "--pythonpath"):
                subparser.add_argument(option, default=SUPPRESS, help=SUPPRESS)

    def handle(self, *args: Any, verb: str, **options: Any) -> None:
        options["from_shell"] = self.from_shell
        output = Output(self.stdout, self.stderr, as_json=options.get("json", False))
        try:
            VERBS[verb].function(output, **options)
        except BatchError as error:
            raise CommandError(" ".join(str(error).split())) from error
        except DatabaseError as error:
            with suppress(DatabaseError):
                schema.require_tables()
            raise CommandError(text.summarise(error)) from error
        except get_repository().errors as error:
            raise CommandError(text.summarise(error)) from error
