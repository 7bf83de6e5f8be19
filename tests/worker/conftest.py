import pytest


@pytest.fixture
def site(monkeypatch):
    """Have the processes that the test starts use `tests.worker.site`."""
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.worker.site")
