import pytest

from batchmeta import conf
from tests.interop import vectors


@pytest.fixture(params=[5, 6], ids="Spring Batch {}".format)
def recorded(request, settings, monkeypatch):
    """One version's answers, with batchmeta set to that version."""
    # The test database has the sequence of the version that it was migrated for.
    sequence = conf.instance_sequence()
    monkeypatch.setattr(conf, "instance_sequence", lambda: sequence)
    settings.BATCHMETA = {**settings.BATCHMETA, "SPRING_BATCH_VERSION": request.param}
    return vectors.read(request.param)
