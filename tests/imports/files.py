"""Files to import. Those in `saved/` were saved by LibreOffice 7.4."""

from pathlib import Path

from django.core.files.base import ContentFile

from batchmeta import operations, testing
from tests.imports.models import Article

SAVED = Path(__file__).with_name("saved")
HEADER = "sku,name,price,launched"
GOOD = [f"C{n},Crème n° {n},{n}.50,2026-01-{n:02}" for n in range(1, 26)]
BROKEN = [*GOOD[:24], "C25,Crème n° 25,25,50,2026-01-25"]
"""Its last row has a cell too many, so it fails with two chunks of ten committed."""
SKUS = [f"C{n}" for n in range(1, 26)]


def content(rows, header=HEADER):
    return "".join(f"{line}\n" for line in (header, *rows)).encode()


def uploaded(rows, name="products.csv", **options):
    return operations.upload(ContentFile(content(rows, **options), name))


def finish(job):
    testing.drain(raise_errors=False)
    return job.current()


def skus():
    return list(Article.objects.order_by("pk").values_list("sku", flat=True))
