"""JSON files, from a `Table` to a model."""

import json

import pytest
from django.core.exceptions import ValidationError
from django.db import models

from batchmeta import Skip, Table, testing
from batchmeta.tables.cells.notation import Notation
from batchmeta.tables.conversion import converter
from batchmeta.writers import ModelWriter
from tests.catalog.models import Specimen
from tests.engine.jobs import one_step, outcome
from tests.readers.test_formats import zipped

pytestmark = [pytest.mark.django_db, pytest.mark.once]


def saved(path, items):
    is_array = path.suffix == ".json"
    path.write_text(json.dumps(items, indent=2) if is_array else "\n".join(map(json.dumps, items)))
    return path


@pytest.mark.parametrize("bulk", [True, False])
@pytest.mark.parametrize("name", ["in.json", "in.jsonl", None])
def test_a_list_or_an_object_is_not_text(tmp_path, name, bulk):
    items = [
        {"key": 1, "note": ["é"], "text": "", "data": 1, "words": None},
        {"key": 2, "note": "", "text": {"a": None}, "data": 1, "words": None},
        {"key": 3, "note": "['x']", "text": "", "data": ["x"], "words": ["a", "b"]},
    ]
    reader = Table(saved(tmp_path / name, items)) if name else items
    writer = ModelWriter(Specimen, bulk=bulk)
    testing.run(one_step(reader=reader, writer=writer, skip=Skip(ValidationError)))
    skips = outcome().skips
    assert [(key, e["message"]) for skip in skips for key, [e] in skip.errors.items()] == [
        ("note", '“["é"]” is a list, not text. Write one text in its place.'),
        ("text", '“{"a": null}” is an object, not text. Write one text in its place.'),
    ]
    assert [*Specimen.objects.values_list("note", "data", "words")] == [
        ("['x']", ["x"], ["a", "b"])
    ]


class TrimmedField(models.CharField):
    def to_python(self, value):
        return super().to_python(value).strip()


@pytest.mark.parametrize("finishes", [True, False])
@pytest.mark.parametrize("kind", [TrimmedField, models.FileField])
def test_other_fields_that_would_print_a_list_refuse_it(kind, finishes):
    with pytest.raises(ValidationError, match="is a list, not text"):
        converter(kind(), Notation((), None), finishes=finishes)(["x"])


@pytest.mark.parametrize(
    ("name", "place"), [("in.json", "item 3"), ("in.zip", "item 3"), ("in.jsonl", "line 3")]
)
def test_an_error_says_what_its_number_counts(tmp_path, name, place):
    path = saved(tmp_path / name.replace("zip", "json"), [{"key": 1}, {"key": 2}, {"key": "x"}])
    if name == "in.zip":
        path = zipped(tmp_path / name, {"in.json": path.read_text()})
    with pytest.raises(ValidationError) as raised:
        testing.run(one_step(reader=Table(path), writer=ModelWriter(Specimen)))
    assert f"at {place} of {path}" in raised.value.__notes__
