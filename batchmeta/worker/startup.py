"""Sets Django up in a supervised process in the way that it was set up in the supervisor.

A site's `manage.py` may do more than name the settings: it may install django-configurations,
read a `.env` file or patch a library. So the process runs the same command line again, as
`runserver`'s reloader does, and `batch` starts the work once Django calls it.
"""

import os
import pickle
import runpy
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

import django
from django.conf import ENVIRONMENT_VARIABLE, settings
from django.core.exceptions import ImproperlyConfigured

Work = Callable[[], None]

_waiting_work: list[Work] = []


@dataclass(frozen=True)
class Startup:
    """For a script that used `call_command()`, whose own code must not run again."""

    pickled_settings: bytes | None = None
    """The supervisor's settings, in case the script has configured them itself."""

    @contextmanager
    def spawning(self) -> Iterator[None]:
        """In the supervisor, surround the start of a process."""
        yield

    @contextmanager
    def as_json(self) -> Iterator[dict[str, Any]]:
        """Yield what `from_json` needs while the block runs. It holds no secret."""
        if self.pickled_settings is None or _has_plain_settings_module():
            yield {}
            return
        data = {}
        with ExitStack() as stack:
            # A read-only file system must not stop a worker whose jobs may spawn nothing.
            with suppress(OSError):
                directory = stack.enter_context(TemporaryDirectory(prefix="batchmeta-"))
                (path := Path(directory, "settings")).write_bytes(self.pickled_settings)
                data["settings_file"] = str(path)
            yield data

    @staticmethod
    def from_json(data: dict[str, Any]) -> "Startup":
        """In a process that a job has spawned, return the worker's `Startup`."""
        if "script" in data:
            return CommandLineStartup(**data)
        with suppress(KeyError, OSError):  # The main module may configure the settings itself.
            return Startup(Path(data["settings_file"]).read_bytes())
        return Startup()

    def run(self, work: Work) -> None:
        """In the new process, set Django up and call `work`."""
        try:
            settings.INSTALLED_APPS  # noqa: B018
        except ImproperlyConfigured:
            if self.pickled_settings is None:
                raise
            settings.configure(**pickle.loads(self.pickled_settings))
        django.setup()
        work()


@dataclass(frozen=True, kw_only=True)
class CommandLineStartup(Startup):
    """For `manage.py`, `django-admin` or `python -m django`, which runs again."""

    arguments: tuple[str, ...]
    script: str
    module: str | None
    """What `python -m` named."""

    @contextmanager
    def spawning(self) -> Iterator[None]:
        # multiprocessing would import the script first, and so do its set-up twice.
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            yield
        finally:
            sys.modules["__main__"] = main

    @contextmanager
    def as_json(self) -> Iterator[dict[str, Any]]:
        yield asdict(self)

    def run(self, work: Work) -> None:
        _waiting_work.append(work)
        sys.argv[1:] = self.arguments
        if self.module:
            runpy.run_module(self.module, run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(self.script, run_name="__main__")


def of_this_process(*, from_shell: bool) -> Startup:
    """Return how another process can be set up as this one was."""
    main = sys.modules["__main__"]
    if from_shell and {"batch", "worker"} <= set(sys.argv) and hasattr(main, "__file__"):
        # As they were typed, since the script may have taken options of its own out of `argv`.
        typed = sys.orig_argv if sys.argv[0] in sys.orig_argv else sys.argv
        is_module = main.__spec__ and main.__spec__.name != "__main__"
        return CommandLineStartup(
            arguments=tuple(typed[typed.index(sys.argv[0]) + 1 :]),
            script=str(Path(str(main.__file__)).absolute()),
            module=main.__spec__.name if main.__spec__ and is_module else None,
        )
    site: Any = settings
    names = (name for name in dir(site) if name.isupper() and site.is_overridden(name))
    with suppress(pickle.PicklingError, AttributeError, TypeError):
        return Startup(pickle.dumps({name: getattr(settings, name) for name in names}))
    return Startup()


def _has_plain_settings_module() -> bool:
    """Whether another process can import the settings. django-configurations needs its importer."""
    return bool(os.environ.get(ENVIRONMENT_VARIABLE)) and not hasattr(settings, "CONFIGURATION")


def take_work() -> Work | None:
    """Return the work that waits for `manage.py` to set Django up, in a supervised process."""
    return _waiting_work.pop() if _waiting_work else None


def can_supervise() -> bool:
    """Whether this system has the signals with which a supervisor stops its processes."""
    return hasattr(signal, "SIGUSR1")
