"""Watches the source files, for `--reload`."""

import threading
from collections.abc import Callable

from django.utils import autoreload


def watch_source(on_change: Callable[[], None]) -> None:
    """Call `on_change` from another thread once a file changes that `runserver` would watch."""

    def watch() -> None:
        try:
            autoreload.get_reloader().run(threading.main_thread())
        except SystemExit:
            on_change()

    threading.Thread(target=watch, name="batchmeta-reloader", daemon=True).start()
