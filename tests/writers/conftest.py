import pytest

from batchmeta.writers.model import postgresql


@pytest.fixture(params=["few rows", pytest.param("many rows", marks=pytest.mark.db("postgresql"))])
def either_path(request, db, monkeypatch):
    """PostgreSQL stages only larger writes. Run the test again as if its rows were many."""
    if request.param == "many rows":
        monkeypatch.setattr(postgresql, "MIN_STAGED_ROWS", 1)
