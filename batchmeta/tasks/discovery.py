"""Makes each app's tasks known to workers, which never import a stored path."""

import sys

from django.apps import apps
from django.conf import settings
from django.utils.module_loading import autodiscover_modules, import_string


def discover() -> None:
    """Import each app's `tasks` module, so that a worker knows its tasks."""
    configured = getattr(settings, "TASKS", {})
    aliases = [a for a, c in configured.items() if c.get("BACKEND") == "batchmeta.tasks.Backend"]
    if not aliases:
        return
    backend = import_string("batchmeta.tasks.Backend")(aliases[0], configured[aliases[0]])
    autodiscover_modules("tasks")
    # A task that is declared for another backend may yet come here through `.using(backend=)`.
    for app in apps.get_app_configs():
        for value in list(getattr(sys.modules.get(f"{app.name}.tasks"), "__dict__", {}).values()):
            if isinstance(value, backend.task_class):
                backend.define(value)
