import pytest
from django.core.exceptions import ValidationError

from batchmeta import Skip, Table, batch_job
from batchmeta.imports import sketches
from batchmeta.writers import ModelWriter
from tests.admin.conftest import browser, client_with, log_in, staff  # noqa: F401
from tests.imports.models import Article, Shop


@pytest.fixture(autouse=True)
def media(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "media"
    return settings.MEDIA_ROOT


@pytest.fixture(autouse=True)
def _no_sketches():
    """Tests upload the same files, but some sample them with other limits."""
    sketches._sketch.cache_clear()


@pytest.fixture
def articles(db):
    @batch_job(non_identifying={"limit"})
    def articles(run, table: Table, source: str = "web", limit: int = 3):
        run.chunks(
            "load",
            reader=table,
            writer=ModelWriter(Article),
            chunk_size=10,
            skip=Skip(ValidationError, limit=limit),
        )

    return articles


@pytest.fixture
def shops(db):
    return [Shop.objects.create(name=f"staff{number}") for number in range(2)]
