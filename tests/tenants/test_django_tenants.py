"""The real django-tenants, in a site of its own with a real worker."""

import pytest

from tests.release.site import Site
from tests.schema.scratch import Scratch

pytestmark = pytest.mark.db("postgresql")
SETTINGS = {"DJANGO_SETTINGS_MODULE": "tests.tenants.schemas.settings"}


def call(site, function):
    code = f"from tests.tenants.schemas import scenario; scenario.{function}()"
    return site.manage("shell", "--no-imports", "-c", code)


@pytest.mark.slow
@pytest.mark.parametrize("limit_set_calls", ["", "1"])
def test_jobs_and_pages_stay_in_their_schema(
    limit_set_calls, django_db_setup, django_db_blocker, tmp_path
):
    with django_db_blocker.unblock(), Scratch("tenants_schemas", tmp_path) as database:
        site = Site(tmp_path, database.url, LIMIT_SET_CALLS=limit_set_calls, **SETTINGS)
        call(site, "set_up")
        with site.running("batch", "worker", "--processes=0", "--threads=2", "--async-jobs=4"):
            assert call(site, "run") == "All is well.\n"
            site.manage("tenant_command", "batch", "run", "nothing", "--schema=b")
        last = "SELECT tenant FROM batch_jobs WHERE type = 'nothing'"
        assert database.sql(last) == [("b",)]


def test_the_checks_refuse_a_site_that_would_mix_tenants_or_lose_jobs(tmp_path):
    wrong = {"BATCHMETA": '{"MIDDLEWARE": []}', "TENANT_APPS": "batchmeta"}
    code = "from django.core import checks; print(*(each.id for each in checks.run_checks()))"
    site = Site(tmp_path, "postgres:///unused", **SETTINGS, **wrong)
    printed = site.manage("shell", "--no-imports", "-c", code)
    assert printed.split() == ["batchmeta.E011", "batchmeta.E012"]
