import pytest

from batchmeta.definitions import registry
from tests.api.conftest import api, caller  # noqa: F401


@pytest.fixture(autouse=True)
def _site(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "partitions", dict(registry.partitions))
    settings.MEDIA_ROOT = tmp_path / "media"
    settings.BATCHMETA = {
        **settings.BATCHMETA,
        "MIDDLEWARE": ["tests.tenants.middleware.Middleware"],
    }
