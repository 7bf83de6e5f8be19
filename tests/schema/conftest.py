import pytest

from tests.schema.scratch import Scratch


@pytest.fixture
def scratch(django_db_setup, django_db_blocker, settings, tmp_path):
    """An empty database, which the DATABASE setting names."""
    with django_db_blocker.unblock(), Scratch("scratch", tmp_path) as database:
        settings.BATCHMETA = {"DATABASE": database.alias}
        yield database
