import tracemalloc

import pytest
from django.core.exceptions import ValidationError
from django.db import connection

from batchmeta import Skip, Table, batch_job, exceptions, job, operations, signals, testing
from batchmeta.models import Job, JobInstance, SkippedItem
from batchmeta.writers import CsvWriter, ModelWriter
from tests.imports.files import GOOD, SKUS, finish, skus, uploaded
from tests.imports.models import Article, Brand, Product, Tag

pytestmark = pytest.mark.django_db


def preview(definition, **parameters):
    return finish(definition.using(preview=True).enqueue(**parameters))


def test_it_reports_what_the_import_then_does_and_keeps_nothing(shops, tmp_path):
    @batch_job(concurrency_key="products", idempotency_key="once")
    def products(run, table: Table):
        writer = ModelWriter(
            Product,
            on_conflict="update",
            unique_fields=["shop", "sku"],
            scope={"shop": shops[0]},
            natural_keys={"brand": "code", "tags": "name"},
            skip_unchanged=True,
        )
        run.chunks("load", reader=table, writer=writer, skip=Skip(ValidationError), chunk_size=2)
        run.chunks("copy", reader=[{"a": 1}], writer=CsvWriter(tmp_path / "out.csv"))

    Brand.objects.create(shop=shops[0], code="ac", name="Acme")
    Tag.objects.create(name="red")
    for sku in "AB":
        Product.objects.create(shop=shops[0], sku=sku, name="Old", price=1)
    rows = ["A,Old,1.00,,", "B,Old,2,ac,red", "C,New,3,,", "D,,free,,"]
    table = uploaded(rows, header="sku,name,price,brand,tags")
    before = list(Product.objects.values())
    ended = preview(products, table=table)
    report = ended.result["load"]
    assert [report[count] for count in ("created", "updated", "unchanged", "skipped")] == [1] * 4
    changed, created = report["changes"]
    assert (changed["line"], changed["action"], created["action"]) == (3, "update", "create")
    assert changed["fields"] == {
        "price": ["1.00", "2"],
        "brand": [None, "Acme"],
        "tags": ["", "red"],
    }
    assert report["errors_by_field"] == {"name": 1, "price": 1}
    assert (report["errors"][0]["line"], report["failure"]) == (5, None)
    assert list(Product.objects.values()) == before
    for model in (JobInstance, SkippedItem, Product.tags.through):
        assert not model.objects.exists()
    assert not (tmp_path / "out.csv").exists()

    real, is_new = operations.confirm(ended.job_id)
    assert (is_new, operations.confirm(ended.job_id)) == (True, (real, False))
    outcome = operations.outcomes(finish(real).execution_id)[0]
    assert [*outcome.row_counts().values(), outcome.skip_count] == [1] * 4


def test_it_goes_past_what_would_stop_the_import_and_says_so(articles):
    report = preview(articles, table=uploaded([*["a,,free,"] * 5, "b,,1,,", *GOOD])).result["load"]
    assert (report["skipped"], report["created"]) == (6, 25)
    assert "line 7: expected 4 cells" in report["failure"]


def test_confirming_launches_once_and_only_a_completed_preview(articles):
    waiting = articles.using(preview=True, labels={"tenant": "a"}).enqueue(table=uploaded(GOOD))
    with pytest.raises(exceptions.IllegalTransition, match="has to complete first"):
        operations.confirm(waiting.job_id)
    finish(waiting)
    real = finish(operations.confirm(waiting.job_id)[0])
    assert operations.confirm(waiting.job_id) == (real, False)
    assert (real.labels, skus()) == ({"tenant": "a"}, SKUS)
    with pytest.raises(exceptions.IllegalTransition, match="is not a preview"):
        operations.confirm(real.job_id)


@pytest.mark.django_db(transaction=True)
def test_a_write_outside_any_step_is_refused():
    @batch_job
    def careless(run):
        Article.objects.create(sku="a", price=1)

    assert "A preview can undo only what a step writes" in preview(careless).reason
    assert not Article.objects.exists()


def test_only_a_batch_job_on_a_worker_has_a_preview(articles):
    with pytest.raises(exceptions.InvalidParameters, match="Only a batch job"):
        job(lambda: None).using(preview=True).enqueue()
    with pytest.raises(exceptions.Unsupported, match="runs on a worker"):
        testing.run(articles.using(preview=True), table="a.csv")
    assert not Job.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_it_holds_no_transaction_between_chunks(articles):
    between = []

    def look(**_):
        between.append((connection.in_atomic_block, Article.objects.count()))

    signals.after_chunk.connect(look)
    assert preview(articles, table=uploaded(GOOD)).result["load"]["created"] == 25
    assert between == [(False, 0)] * 3


@pytest.mark.once
@pytest.mark.slow
def test_its_memory_does_not_grow_with_the_file():
    @batch_job
    def many(run, table: Table):
        run.chunks("load", reader=table, writer=ModelWriter(Article), chunk_size=100)

    def peak(count):
        table = uploaded(f"C{n},,{'free' if n % 2 else 1}," for n in range(count))
        tracemalloc.start()
        try:
            assert preview(many, table=table).result["load"]["skipped"] == count / 2
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(200)
    assert peak(12_000) < peak(4000) + 1_500_000
