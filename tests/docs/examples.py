"""Runs examples that leave out their imports."""

from django.core.exceptions import ValidationError
from django.db import IntegrityError

import batchmeta
from batchmeta import readers, testing
from batchmeta.exceptions import ReadError
from batchmeta.writers import ModelWriter
from tests.docs.pages import module

IMPORTED = {
    **vars(batchmeta),
    **{name: getattr(readers, name) for name in readers.__all__},
    **{kind.__name__: kind for kind in (ModelWriter, ReadError, ValidationError, IntegrityError)},
}


def example(page, containing="", **given):
    """Run examples that take our names, and those given, for granted."""
    known = {name: value for name, value in IMPORTED.items() if not name.startswith("_")}
    return module(page, containing, **known, **given)


def read_with(reader):
    items = []

    @batchmeta.batch_job
    def read(run):
        run.chunks("read", reader=reader, writer=items.extend, skip=batchmeta.Skip(ReadError))

    return items, testing.run(read).totals.read_skip_count
