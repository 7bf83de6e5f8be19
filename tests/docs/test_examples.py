"""The examples of settings, SQL and history do what their pages say."""

import re
import sys
from types import SimpleNamespace

import pytest
from django.db import connection

import batchmeta
from batchmeta import conf, testing
from tests.docs.pages import DOCS, blocks, module
from tests.testapp.models import Row

pytestmark = [pytest.mark.django_db, pytest.mark.once]


def test_the_job_that_takes_over_and_the_history_query(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "trades.models", SimpleNamespace(Trade=Row))
    page = module("howto/spring-batch", "importTrades")
    assert page.import_trades.name == "importTrades"
    assert module("howto/spring-batch", "SpringFlatFile", file="in.csv").reader

    @batchmeta.batch_job
    def import_nothing(run):
        raise KeyError("no")

    with pytest.raises(KeyError):
        testing.run(import_nothing)
    capsys.readouterr()
    module("reference")
    assert re.fullmatch(r"\d+ KeyError: 'no' 0\n", capsys.readouterr().out)


@pytest.mark.once
def test_settings_are_valid():
    pages = (page.relative_to(DOCS).with_suffix("") for page in DOCS.rglob("*.md"))
    examples = [block for page in pages for block in blocks(page)]
    # The pages write `{...}` for a database's own settings.
    settings = [re.sub(r"\.\.\.,? ?", "", block) for block in examples if "BATCHMETA" in block]
    assert len(settings) >= 4
    for block in settings:
        exec(block, found := {"STORAGES": {}})
        assert conf.Settings(**found["BATCHMETA"]).model_fields_set == set(found["BATCHMETA"])
    site = module("reference/api", INSTALLED_APPS=[], urlpatterns=[])
    assert site.urlpatterns[0].resolve("api/v1/jobs/")


@pytest.mark.db("postgresql")
def test_the_operators_sql():
    batchmeta.job(name="waits")(lambda: None).enqueue()
    depth, vacuum = blocks("howto/operating", "sql")
    with connection.cursor() as cursor:
        cursor.execute(depth)
        assert cursor.fetchall() == [("default", 1)]
        cursor.execute(vacuum)
