"""These checks start Java, so only `make interop` runs them: once for each version."""

import os

import pytest
from django.core.management import call_command
from django.db import connection
from psycopg.conninfo import make_conninfo

from batchmeta import conf
from tests.interop.spring import Spring


@pytest.fixture(scope="session")
def version():
    return conf.get().SPRING_BATCH_VERSION


@pytest.fixture(scope="session")
def jvm(version):
    with Spring(version) as started:
        yield started


@pytest.fixture
def url(transactional_db):
    return make_conninfo(os.environ["DATABASE_URL"], dbname=connection.settings_dict["NAME"])


@pytest.fixture
def spring(jvm, url):
    jvm.connect(url, serializer="jackson")
    yield jvm
    jvm.disconnect()


@pytest.fixture
def springs_tables(spring):
    """Spring's tables, as its script makes them, and none of ours."""
    call_command("migrate", "batchmeta", "zero", verbosity=0)
    with connection.cursor() as cursor:
        cursor.execute(spring.script())
    yield
    call_command("migrate", "batchmeta", "zero", verbosity=0)
    with connection.cursor() as cursor:
        cursor.execute(spring.script("schema-drop-postgresql.sql"))
    call_command("migrate", "batchmeta", verbosity=0)


@pytest.fixture(params=["our migrations", "its script"])
def either_schema(request, spring):
    if request.param == "its script":
        request.getfixturevalue("springs_tables")
        call_command("migrate", "batchmeta", verbosity=0)
