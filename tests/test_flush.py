import pytest
from django.apps import apps
from django.contrib.auth.models import Group, Permission
from django.contrib.contenttypes.models import ContentType
from django.db import connection

from batchmeta import job
from tests.support.flush import Flush
from tests.testapp.models import Row

pytestmark = pytest.mark.db


def contents():
    tables = connection.introspection.table_names()
    models = [m for m in apps.get_models(include_auto_created=True) if m._meta.db_table in tables]
    return {model: list(model._base_manager.order_by("pk").values()) for model in models}


@pytest.mark.parametrize("changes_permissions", [False, True])
def test_it_leaves_what_migrate_left(transactional_db, changes_permissions):
    @job
    def noop():
        pass

    before, flush = contents(), Flush()
    noop.enqueue()
    Row.objects.create(number=1)
    Group.objects.create(name="clerks").permissions.set(Permission.objects.all()[:3])
    if changes_permissions:
        Permission.objects.last().delete()
        ContentType.objects.create(app_label="gone", model="gone")
    assert contents() != before

    flush()

    assert contents() == before
