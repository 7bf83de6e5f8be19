"""The manual's examples do what their pages say."""

import logging.config
import re
from contextlib import nullcontext
from datetime import date
from decimal import Decimal
from types import SimpleNamespace

import pytest
from django.core.exceptions import ValidationError
from django.db import IntegrityError, connection
from django.urls import include, path

import batchmeta
from batchmeta import conf, readers, testing
from batchmeta.exceptions import ReadError
from batchmeta.models import Job
from batchmeta.reports import downloads
from batchmeta.writers import ModelWriter
from tests.catalog.models import Brand, Product
from tests.docs.models import Customer
from tests.docs.pages import DOCS, blocks, module
from tests.engine.jobs import latest
from tests.testapp.models import Row

pytestmark = [pytest.mark.django_db, pytest.mark.once]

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


def test_jobs_and_the_queue(mailoutbox):
    page = module("jobs-and-queue")
    assert page.again == page.first
    reminder = page.remind_all.enqueue(emails=["a@example.org"])
    testing.drain()
    assert [mail.subject for mail in mailoutbox] == ["Welcome", "Your basket"]
    assert Customer.objects.get().email == "moved@example.com"
    assert page.receipt.current().result == 1
    assert reminder.current().progress["done"] == 1


def test_partitions():
    page = module("partitions")
    Customer.objects.bulk_create(Customer(email=f"{n}@Example.com") for n in range(20))
    assert testing.run(page.fill_domains).context == {"filled": 20}
    assert set(Customer.objects.values_list("domain", flat=True)) == {"example.com"}

    Customer.objects.create(email="")
    testing.run(page.nightly, day="2027-01-02")
    [export] = downloads.outputs_of([latest()])
    assert export.open().read().count(b"@Example.com") == 20
    assert Customer.objects.count() == 20


def test_batch_jobs(tmp_path):
    (tmp_path / "in.csv").write_text("number\n1\ntwo\n3\n")
    called = []
    page = example(
        "batch-jobs",
        Trade=Row,
        to_trade=lambda row: {**row, "tag": "trade"},
        warn_back_office=lambda step: called.append(step.name),
        summarise=lambda step: called.append(step.name),
    )
    testing.run(page.end_of_day, file=tmp_path / "in.csv", day=date(2026, 1, 31))
    assert (Row.objects.count(), called) == (2, ["warn", "summarise"])

    config = logging.config.DictConfigurator(page.LOGGING)
    record = logging.makeLogRecord({"msg": "outside"})
    assert config.configure_filter(config.config["filters"]["job"]).filter(record)
    formatter = config.configure_formatter(config.config["formatters"]["job"])
    assert formatter.format(record) == "None None None outside"


def test_an_upsert_by_natural_key(tmp_path):
    (file := tmp_path / "in.csv").write_text("sku,name,price,brand\nA,a,1,x\nA,b,2,x\nB,c,3,y\n")
    brand = Brand.objects.create(code="x")

    @batchmeta.batch_job
    def load(run):
        example("readers-and-writers", "natural_keys", run=run, file=file, Product=Product)

    assert testing.run(load).totals.skip_count == 1
    assert list(Product.objects.values_list("price", "brand")) == [(Decimal(2), brand.pk)]


def test_a_paged_reader():
    pages = {None: {"items": [1, 2], "next": "b"}, "b": {"items": [3], "next": None}}

    def get(url, params, timeout):
        return SimpleNamespace(json=lambda: pages[params["after"]])

    page = example("readers-and-writers", "PagedReader", URL="", session=SimpleNamespace(get=get))
    assert read_with(page.reader) == ([1, 2, 3], 0)


def test_a_reader_of_your_own():
    messages = [SimpleNamespace(id=n, damaged=n == 2, raw="?", fields=n) for n in (1, 2, 3)]
    inbox = SimpleNamespace(after=lambda position: messages[position:])
    page = example("readers-and-writers", "InboxReader", connect=lambda: nullcontext(inbox))
    assert read_with(page.InboxReader()) == ([1, 3], 1)


def test_the_job_that_takes_over_and_the_history_query(tmp_path, capsys):
    page = example("spring-batch", "importTrades", Trade=Row)
    assert page.import_trades.name == "importTrades"
    assert example("spring-batch", "SpringFlatFile", file="in.csv").reader

    @batchmeta.batch_job
    def import_nothing(run):
        raise KeyError("no")

    with pytest.raises(KeyError):
        testing.run(import_nothing)
    capsys.readouterr()
    module("reference")
    assert re.fullmatch(r"\d+ KeyError: 'no' 0\n", capsys.readouterr().out)


def test_an_admin_site_of_your_own():
    assert module("admin", "AdminSite").site.is_registered(Job)


@pytest.mark.once
def test_settings_are_valid():
    examples = [block for page in DOCS.glob("*.md") for block in blocks(page.stem)]
    # The pages write `{...}` for a database's own settings.
    settings = [re.sub(r"\.\.\.,? ?", "", block) for block in examples if "BATCHMETA" in block]
    assert len(settings) >= 4
    for block in settings:
        exec(block, found := {"STORAGES": {}})
        assert conf.Settings(**found["BATCHMETA"]).model_fields_set == set(found["BATCHMETA"])
    site = module("api", INSTALLED_APPS=[], urlpatterns=[], path=path, include=include)
    assert site.urlpatterns[0].resolve("api/v1/jobs/")


@pytest.mark.db("postgresql")
def test_the_operators_sql():
    batchmeta.job(name="waits")(lambda: None).enqueue()
    depth, vacuum = blocks("operating", "sql")
    with connection.cursor() as cursor:
        cursor.execute(depth)
        assert cursor.fetchall() == [("default", 1)]
        cursor.execute(vacuum)
