"""Jobs that write with `undoable=True`, and the tables before and after them."""

from itertools import count

from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import IntegrityError, connection, models

from batchmeta import Skip, batch_job, operations, testing
from batchmeta.exceptions import ReadError
from batchmeta.writers import ModelWriter

NUMBERS = count()
SKIP = Skip(ReadError, ValidationError, IntegrityError, limit=None)


def loader(model, rows, key=("sku",), step=None, **options):
    """Return a job that writes the rows, or whatever a function returns for them."""
    matching = {"on_conflict": "update", "unique_fields": key} if key else {}

    @batch_job(name=f"load{next(NUMBERS)}")
    def load(run, day: int = 1):
        writer = ModelWriter(model, **{"undoable": True} | matching | options)
        reader = rows() if callable(rows) else rows
        run.chunks("load", reader=reader, writer=writer, **{"skip": SKIP} | (step or {}))

    return load


def finish(job, **options):
    testing.drain(**options)
    return operations.follow(job.job_id)


def load(*arguments, **options):
    return finish(loader(*arguments, **options).enqueue())


def undo(launch):
    return finish(operations.undo(launch.execution.id))


def kept(launch):
    return {skip.item["row"]: skip.error for skip in launch.skips}


def tables(*labels):
    """Return the rows of these apps, without stamps of the last change or the ids of links."""
    connection.check_constraints()
    found = {}
    for label in labels or ("imports", "oracle", "catalog"):
        for model in apps.get_app_config(label).get_models(include_auto_created=True):
            names = [
                field.attname
                for field in model._meta.concrete_fields
                if not (
                    getattr(field, "auto_now", False)
                    or (model._meta.auto_created and field.primary_key)
                )
            ]
            if model._meta.managed and (rows := [*models.QuerySet(model).values(*names)]):
                found[model._meta.label] = sorted(map(_comparable, rows), key=repr)
    return found


def _comparable(row):
    return {k: bytes(v) if isinstance(v, memoryview) else v for k, v in row.items()}
