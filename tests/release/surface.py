"""The public surface, read from the code. `python -m tests.release.surface` pins it anew."""

import inspect
import os
import pkgutil
import re
from importlib import import_module
from pathlib import Path

import django

ROOT = Path(__file__).parents[2]
PINNED = Path(__file__).with_name("surface.txt")


def listed(heading):
    """Return a table of the reference: for each row's first cell, the names in the others."""
    section = (ROOT / "docs/reference.md").read_text().split(f"\n## {heading}\n")[1]
    rows = re.findall(r"^\| (.*?) \|(.*)", section.partition("\n## ")[0], re.M)[1:]
    return {first.replace("`", ""): re.findall(r"`(.+?)`", rest) for first, rest in rows}


def modules():
    """Return the names of each module that has `__all__`."""
    import batchmeta

    found = pkgutil.walk_packages(batchmeta.__path__, "batchmeta.")
    every = [batchmeta, *(import_module(module.name) for module in found)]
    names = {module.__name__: module.__all__ for module in every if "__all__" in vars(module)}
    return names | {"batchmeta.tasks": ["Backend"]}  # It is loaded when asked for.


def classes():
    """Return what stands behind each row of the reference's table of objects."""
    import batchmeta
    from batchmeta import models, repository
    from batchmeta.admin import ImportExportMixin
    from batchmeta.decorators.decorated import DecoratedBatchJob
    from batchmeta.reports.downloads import JobFile
    from batchmeta.reports.launches import Launch
    from batchmeta.repository import records
    from batchmeta.results.counters import Counters
    from batchmeta.results.notes import WriterNotes
    from batchmeta.results.skips import Skipped, Skips

    exported = ("JobContext", "Run", "Step", "StepOutcome", "JobsOutcome", "ChildFailure", "File")
    return {name: getattr(batchmeta, name) for name in exported} | {
        "a definition": DecoratedBatchJob,
        "the counters": Counters,
        "an outcome's notes": WriterNotes,
        "an outcome's skips": Skips,
        "a skip": Skipped,
        "a launch": Launch,
        "a launch's file": JobFile,
        "Table": batchmeta.Table,
        "ImportExportMixin": ImportExportMixin,
        "an execution": records.Execution,
        "an execution's step": records.StepRecord,
        "an instance": records.Instance,
        "a parameter": records.Parameter,
        "Job": models.Job,
        "Job.objects": type(models.Job.objects.none()),
        "Schedule": models.Schedule,
        "JobRepository": repository.JobRepository,
    }


def exceptions():
    module = import_module("batchmeta.exceptions")
    return dict(inspect.getmembers(module, lambda c: inspect.getmodule(c) is module))


def settings():
    from batchmeta.conf import Settings

    return {name: field.default for name, field in Settings.model_fields.items()}


def commands():
    from batchmeta.management.commands.batch import VERBS

    return {name: [flags[0] for flags, _ in verb.arguments] for name, verb in VERBS.items()}


def document():
    from batchmeta.api import schema, urls

    return schema.document(tuple(urls.routes))


def routes():
    paths = document()["paths"]
    found = [(method.upper(), path.lstrip("/")) for path in paths for method in paths[path]]
    return sorted([*found, ("GET", "schema/")])


def checks():
    source = "".join(path.read_text() for path in (ROOT / "batchmeta").rglob("*.py"))
    return sorted(set(re.findall(r'"batchmeta\.([EW]\d+)"', source)))


def lines():
    from django.apps import apps
    from django.contrib.auth.management import _get_all_permissions

    made_by_us = {*classes().values()} - {classes()["File"], classes()["Table"]}
    for module, names in sorted(modules().items()):
        for name in sorted(names):
            value = getattr(import_module(module), name)
            yield f"{module}.{name}{'' if _among(value, made_by_us) else _arguments(value)}"
    for label, members in listed("Objects").items():
        for member in members:
            yield f"{label}: {member}{_arguments(_member(classes()[label], member))}"
    for name, kind in exceptions().items():
        yield f"exception {name}({', '.join(base.__name__ for base in kind.__bases__)})"
    yield from (f"setting {name} = {default!r}" for name, default in settings().items())
    yield from (" ".join(["batch", name, *flags]) for name, flags in commands().items())
    yield from (f"{method} v1/{path}" for method, path in routes())
    for name, component in sorted(document()["components"]["schemas"].items()):
        if fields := component.get("properties"):
            yield f"schema {name}: {' '.join(fields)}"
    yield from (f"check {name}" for name in checks())
    for model in sorted(apps.get_app_config("batchmeta").get_models(), key=str):
        yield from (f"permission {codename}" for codename, _ in _get_all_permissions(model._meta))


def _among(value, kinds):
    return inspect.isclass(value) and value in kinds


def _member(kind, name):
    """Return a method, or None for an attribute. Raise if the class has neither."""
    if name in getattr(kind, "__dataclass_fields__", ()):
        return None
    if re.search(rf"self\.{name}\b[^=\n]*= ", inspect.getsource(kind)) and not hasattr(kind, name):
        return None
    return getattr(kind, name)


def _arguments(value):
    """Spell out what one of our functions or constructors takes, without annotations."""
    function = value.__init__ if inspect.isclass(value) else value
    is_ours = getattr(function, "__module__", "").startswith("batchmeta")
    if not (is_ours and callable(function) and inspect.isroutine(function)):
        return ""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    # A default is spelled without its module, which is private.
    signature = str(inspect.Signature(parameters))
    return re.sub(r"<(?:class|function) '?(?:\w+\.)*(\w+).*?>", r"\1", signature)


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tests.settings")
    django.setup()
    PINNED.write_text("".join(f"{line}\n" for line in lines()))
