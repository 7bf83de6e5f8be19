"""An error that advises a new instance says how to start one, and that way works."""

import re
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from batchmeta import Cron, batch_job, operations, testing
from batchmeta.exceptions import CorrectionDiffers, InputChanged, OutputError
from batchmeta.models import Job
from batchmeta.readers import CsvReader
from batchmeta.writers import CsvWriter, Missing, ModelWriter
from tests.docs.models import Product

pytestmark = [pytest.mark.once, pytest.mark.django_db(transaction=True)]


@pytest.fixture
def feed(tmp_path):
    (path := tmp_path / "feed.csv").write_text("n\n1\n2\ncut")
    return path


def load(run, path, writer=lambda rows: None):
    def parse(row):
        return {"n": int(row["n"])}

    run.chunks("load", reader=CsvReader(path), processor=parse, writer=writer, chunk_size=1)


def batch(*words):
    call_command("batch", *words, stdout=StringIO())


def failure(*words):
    with pytest.raises(CommandError) as raised:
        batch(*words)
    return str(raised.value)


def obey(message):
    batch(*re.search(r"`manage\.py batch (abandon \d+)`", message)[1].split())


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_a_repeatable_job_is_abandoned(feed, options):
    batch_job(name="feed")(lambda run: load(run, feed))
    assert "abandon" not in failure("run", "feed")
    feed.write_text("n\n7\n8\n9\n")
    obey(failure("run", "feed", *options))
    batch("run", "feed")


def test_a_whole_file_after_one_that_was_cut_off(feed):
    @batch_job(name="feed")
    def prices(run):
        missing = Missing(set={"active": False}, limit=0.1)
        writer = ModelWriter(Product, on_conflict="update", unique_fields=["sku"], missing=missing)
        run.chunks("load", reader=CsvReader(feed), writer=writer)

    def deliver(count, price):
        feed.write_text("sku,name,price\n" + "".join(f"p{n},Pie,{price}\n" for n in range(count)))

    deliver(50, 1)
    batch("run", "feed")
    deliver(5, 2)
    assert "TooManyMissing" in failure("run", "feed")
    deliver(50, 3)
    obey(failure("run", "feed"))
    batch("run", "feed")
    assert Product.objects.filter(price=3, active=True).count() == 50


def test_an_output_file_that_cannot_resume(feed, tmp_path):
    options = {"delimiter": ","}
    batch_job(name="feed")(lambda run: load(run, feed, CsvWriter(tmp_path / "out", **options)))
    failure("run", "feed")
    feed.write_text("n\n1\n2\n3\n")
    options["delimiter"] = ";"
    obey(failure("run", "feed"))
    batch("run", "feed")


def test_another_job_needs_other_parameters(feed):
    @batch_job(name="feed")
    def daily(run, day: int):
        load(run, feed)

    failure("run", "feed", "day=1")
    feed.write_text("n\n7\n8\n9\n")
    message = failure("run", "feed", "day=1")
    assert "other identifying parameters" in message
    assert "abandon" not in message
    batch("run", "feed", "day=2")


@pytest.mark.parametrize(
    ("kind", "options", "is_advised"),
    [
        (InputChanged, {}, True),
        (InputChanged, {"advises_new_instance": False}, False),
        (CorrectionDiffers, {}, False),
        (OutputError, {}, False),
        (OutputError, {"advises_new_instance": True}, True),
    ],
)
def test_the_advice_does_not_depend_on_the_wording(kind, options, is_advised):
    def fail(step):
        raise kind("Start over." if is_advised else "Do not start a new instance.", **options)

    batch_job(name="feed")(lambda run: run.step("fail", fail))
    assert ("batch abandon" in failure("run", "feed")) == is_advised


def test_a_retry_resumes_a_tick_and_the_next_tick_starts_anew(feed):
    batch_job(name="feed", schedule=Cron("0 5 * * *"))(lambda run: load(run, feed))
    testing.tick(timedelta(days=1))
    [failed] = testing.drain(raise_errors=False)
    failure("run", "feed")
    feed.write_text("n\n7\n8\n9\n")

    retry = operations.retry(failed.job_id)
    testing.drain(raise_errors=False)
    assert "The next scheduled run is a new instance" in Job.objects.get(pk=retry.pk).reason
    testing.tick(timedelta(days=2))
    assert [job.status for job in testing.drain()] == ["COMPLETED"]
