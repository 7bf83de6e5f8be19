"""A program written against release 0.2, and at its end 0.3. Add to it, but do not change it."""

from uuid import UUID

import batchmeta
from batchmeta import Table, batch_job, job
from batchmeta.models import Job
from batchmeta.writers import CsvWriter, JsonLinesWriter, ModelWriter, ParquetWriter, XlsxWriter
from tests.release.shop.models import Article, Sale

WRITERS = {
    "csv.gz": CsvWriter,
    "jsonl": JsonLinesWriter,
    "parquet": ParquetWriter,
    "xlsx": XlsxWriter,
}


@batch_job
def export_as(run, format: str):
    rows = Article.objects.filter(sku__startswith="A").order_by("sku").values("sku", "name")
    run.chunks("export", reader=rows, writer=WRITERS[format](run.output(f"articles.{format}")))


@batch_job
def import_sales(run, table: Table):
    run.chunks("load", reader=table, writer=ModelWriter(Sale))


@job
def record(tag: str, number: int = 0):
    Sale.objects.create(tag=tag, number=number)


if hasattr(batchmeta, "Debounce"):
    from batchmeta.writers import Missing

    @job(debounce=batchmeta.Debounce("burst", seconds=3600))
    def debounced(number: int):
        Sale.objects.create(tag="debounced", number=number)

    @job
    def hook(job_id: UUID):
        Sale.objects.create(tag="hook", number=Job.objects.by_job_id(job_id).payload["number"])

    @batch_job
    def approve(run, tag: str):
        number = run.wait_for("first")
        if tag == "sleeping":
            run.sleep("nap", 3600)
        number += run.wait_for("second")
        run.step("record", lambda step: record(tag=tag, number=number))

    @batch_job
    def replace_articles(run, table: Table, prefix: str):
        writer = ModelWriter(
            Article,
            on_conflict="update",
            unique_fields=["sku"],
            queryset=Article.objects.filter(sku__startswith=prefix),
            undoable=True,
            missing=Missing(delete=True, limit=1),
        )
        run.chunks("load", reader=table, writer=writer)
