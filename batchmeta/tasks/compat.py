"""Django's Tasks API: its own from version 6, and the django-tasks backport before."""

from importlib import import_module
from typing import Any

import django

_NATIVE = django.VERSION >= (6, 0)
_PACKAGE = "django.tasks" if _NATIVE else "django_tasks"

base: Any = import_module(f"{_PACKAGE}.base")
backends: Any = import_module(f"{_PACKAGE}.backends.base")
exceptions: Any = import_module(f"{_PACKAGE}.exceptions")
signals: Any = import_module(f"{_PACKAGE}.signals")
json: Any = import_module("django.utils.json" if _NATIVE else "django_tasks.utils")
