import pytest

from tests.schema.scratch import Scratch


@pytest.fixture
def scratch(transactional_db, django_db_blocker, settings, tmp_path):
    """An empty database, which the DATABASE setting names. Jobs still write to the default one."""
    with django_db_blocker.unblock(), Scratch("scratch", tmp_path) as database:
        settings.BATCHMETA = {"DATABASE": database.alias}
        yield database
