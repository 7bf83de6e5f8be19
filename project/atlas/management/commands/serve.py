import secrets
from threading import Thread
from typing import Any

from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandParser


class Command(BaseCommand):
    help = "Run the example site on loopback and a worker, with a new password for the user `demo`."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *args: Any, port: int, **options: Any) -> None:
        password = secrets.token_urlsafe(12)
        user, _ = User.objects.get_or_create(
            username="demo", defaults={"is_staff": True, "is_superuser": True}
        )
        user.set_password(password)
        user.save()
        self.stdout.write(f"Open http://127.0.0.1:{port}/admin/ and log in as demo with {password}")
        self.stdout.flush()
        # In one process, neither outlives the other. The worker has the main thread, where Ctrl-C
        # arrives, so that it can hand its jobs back.
        site = ["runserver", f"127.0.0.1:{port}", "--noreload", "--insecure"]
        Thread(target=call_command, args=site, daemon=True).start()
        call_command("batch", "worker")
