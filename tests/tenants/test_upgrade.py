"""What release 0.2.0 stored is found by the tenant that made it, and by no other."""

import os
from urllib.parse import urlsplit

import pytest
from pymongo import MongoClient

from tests.release.site import Site
from tests.schema.scratch import Scratch
from tests.support.mongodb import URL_VARIABLE


def upgrade(directory, url):
    for release, function in (("0.2.0", "store"), (None, "go_on")):
        site = Site(
            directory, url, release, DJANGO_SETTINGS_MODULE="tests.tenants.upgrade.settings"
        )
        code = f"from tests.tenants.upgrade import scenario; scenario.{function}()"
        printed = site.manage("shell", "--no-imports", "-c", code)
    assert printed == "All is well.\n"


@pytest.mark.slow
def test_history_in_sql(django_db_setup, django_db_blocker, tmp_path):
    with django_db_blocker.unblock(), Scratch("tenants_upgrade", tmp_path) as database:
        upgrade(tmp_path, database.url)


@pytest.mark.db("mongodb")
def test_history_in_mongodb(tmp_path):
    name = f"tenants_upgrade_{os.getpid()}"
    url = urlsplit(os.environ[URL_VARIABLE])._replace(path=f"/{name}").geturl()
    with MongoClient(url) as client:
        try:
            upgrade(tmp_path, url)
        finally:
            client.drop_database(name)
