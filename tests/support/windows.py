"""`python -m tests.support.windows ARGUMENTS…` is `manage.py` without what Windows lacks."""

import os
import runpy
import signal
import sys

import psutil

SIGNALS = {"SIGABRT", "SIGFPE", "SIGILL", "SIGINT", "SIGSEGV", "SIGTERM", "SIG_DFL", "SIG_IGN"}
UNIX_ONLY = {
    os: "fork register_at_fork getuid geteuid killpg setsid getpgid nice uname pread fchown "
    "fdatasync sched_getaffinity O_DIRECTORY O_NOFOLLOW",
    signal: "alarm setitimer pthread_kill pthread_sigmask",
}


def lock_open_files(patch):
    """Refuse to rename, replace or delete a file that this process has open."""

    def refusing(function):
        def refuse_if_open(*paths, **options):
            held = {file.path for file in psutil.Process().open_files()}
            if held & set(map(os.path.abspath, paths)):
                raise PermissionError(13, "The file is being used by another process")
            return function(*paths, **options)

        return refuse_if_open

    for name in ("rename", "replace", "remove", "unlink"):
        patch(os, name, refusing(getattr(os, name)))


def remove_unix():
    sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "resource", "termios"]))
    for module, names in UNIX_ONLY.items():
        for name in names.split():
            vars(module).pop(name, None)
    for name in {name for name in vars(signal) if name.startswith("SIG")} - SIGNALS:
        delattr(signal, name)


if __name__ == "__main__":
    remove_unix()
    lock_open_files(setattr)
    runpy.run_path("manage.py", run_name="__main__")
