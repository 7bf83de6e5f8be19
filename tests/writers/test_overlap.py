"""Reading and converting the next piece during a statement gives what doing it in turn gives."""

from unittest import mock

import pytest
from django.core.exceptions import ValidationError
from django.db import IntegrityError, connection, connections
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from batchmeta import Skip, batch_job
from batchmeta.databases.postgresql.dialect import ACTIVE
from batchmeta.engine.chunks import feed, sizing
from batchmeta.exceptions import ReadError
from batchmeta.readers import CsvReader
from batchmeta.writers import ModelWriter
from batchmeta.writers.model import bulk
from batchmeta.writers.model.field_mapping import FieldMapping
from batchmeta.writers.model.saver import Saver
from tests.engine.jobs import outcome
from tests.testapp.models import Parent, Strict

pytestmark = [pytest.mark.db("postgresql"), pytest.mark.django_db(transaction=True)]

AMOUNTS = st.sampled_from(["1", "2", "2", "3", "3", "3", "x", "-1", "1,1"])
LINES = st.lists(st.builds("{},{}".format, st.integers(0, 60), AMOUNTS), min_size=10, max_size=50)
UPSERT = {"on_conflict": "update", "unique_fields": ["number"]}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(sizing, "FIRST_SIZE", 4)
    monkeypatch.setattr(feed, "BULK_PIECE", 5)
    # A slow machine would end chunks early, and so read fewer pieces ahead.
    for module, name in [(feed, "LATE_SECONDS"), (sizing, "LATE_SECONDS"), (sizing, "AIM_SECONDS")]:
        monkeypatch.setattr(module, name, 3600)


@pytest.fixture
def load(tmp_path):
    given = {}

    @batch_job
    def job(run):
        run.chunks("load", reader=CsvReader(tmp_path / "in.csv"), **given)

    def load(lines, header="number,amount", **options):
        text = "\n".join([header, *lines])
        (tmp_path / "in.csv").write_bytes(text.encode(errors="surrogateescape"))
        given.clear()
        given.update({"writer": ModelWriter(Strict), **options})
        return job.run()

    return load


def stored():
    return sorted(Strict.objects.values_list("number", "amount"))


@pytest.mark.slow
@settings(max_examples=15, deadline=None, suppress_health_check=[*HealthCheck])
@given(LINES, st.sampled_from([{}, UPSERT, UPSERT | {"skip_unchanged": True}]), st.booleans())
def test_the_rows_are_those_of_the_plain_way(load, lines, options, atomic):
    def result(**how):
        Strict.objects.all().delete()
        Strict.objects.bulk_create(Strict(number=n, amount=3) for n in range(0, 60, 3))
        skip = Skip(ReadError, ValidationError, IntegrityError, limit=None)
        load(lines, writer=ModelWriter(Strict, **options), skip=skip, **how)
        skips = [(skip.line, skip.error) for skip in outcome().skips]
        return stored(), skips, outcome().row_counts()

    with mock.patch.object(Saver, "why_plain", return_value="the test says so"):
        plain = result(chunk_size=1000)
    assert result(atomic=atomic) == plain


def test_later_pieces_are_converted_once_and_during_a_copy(load, monkeypatch):
    states, convert = [], FieldMapping.rows

    def noting(self, places, *rest):
        states.extend([connection.connection.info.transaction_status.name] * len(places))
        return convert(self, places, *rest)

    if connection.Database.__name__ != "psycopg":
        pytest.skip("Only psycopg 3 copies.")
    monkeypatch.setattr(FieldMapping, "rows", noting)
    load([f"{n},1" for n in range(40)])
    assert len(states) == len(stored()) == 40
    assert states.count("ACTIVE") > 20


def test_with_foreign_keys_pieces_are_converted_while_the_server_checks_those(load, monkeypatch):
    in_pipeline, convert = [], FieldMapping.rows

    def noting(self, places, *rest):
        in_pipeline.extend([connection.connection.pgconn.pipeline_status] * len(places))
        return convert(self, places, *rest)

    if connection.Database.__name__ != "psycopg":
        pytest.skip("Only psycopg 3 copies.")
    monkeypatch.setattr(FieldMapping, "rows", noting)
    # As if the parent of one row were deleted just after the lookup.
    monkeypatch.setattr(bulk, "resolve", lambda target, field, rows: (rows, {}))
    parent = Parent.objects.create().pk
    lines = [f"{n},{parent + (n == 31)}" for n in range(40)]
    load(lines, "number,parent", skip=Skip(IntegrityError))
    [skip] = outcome().skips
    assert (skip.line, "refers to another that does not exist" in skip.error) == (33, True)
    assert stored() == [(n, 0) for n in range(40) if n != 31]
    assert sum(in_pipeline) > 20


def test_a_validator_that_queries_for_a_later_row_sees_the_earlier_ones(load, monkeypatch):
    def after_its_predecessor(amount):
        if amount == 7 and not Strict.objects.filter(number=19).exists():
            raise ValidationError("Too early.")

    def noting_state(self, name=None):
        """Here django-tenants sends a statement, for which a COPY would wait for ever."""
        states.append(self.connection.info.transaction_status)
        return create_cursor(self, name)

    wrapper, states = type(connections["default"]), []
    create_cursor = wrapper.create_cursor
    monkeypatch.setattr(wrapper, "create_cursor", noting_state)
    monkeypatch.setattr(Strict._meta.get_field("amount"), "validators", [after_its_predecessor])
    assert load([f"{n},{7 if n == 20 else 1}" for n in range(40)]).status == "COMPLETED"
    assert len(stored()) == 40
    assert ACTIVE not in states


def test_an_error_that_was_read_early_waits_for_its_turn(load):
    execution = load([*(f"{n},1" for n in range(5)), "5,\udcff"])
    assert "line 7" in execution.reason
    assert len(stored()) == 4
