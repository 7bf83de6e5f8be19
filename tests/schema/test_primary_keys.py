"""Managed MySQL servers often refuse a table that has no primary key."""

import pytest
from django.db import connection

from tests.testapp.jobs import one_step

pytestmark = pytest.mark.db


@pytest.mark.db("mysql")
def test_a_server_that_requires_primary_keys(scratch):
    if connection.mysql_is_mariadb:
        pytest.skip("Only MySQL has this variable.")
    scratch.sql("SET SESSION sql_require_primary_key = ON")
    scratch.migrate()
    assert one_step.run(name="a").status == "COMPLETED"
    # As Spring's MySQLMaxValueIncrementer takes an id.
    scratch.sql("UPDATE batch_job_execution_seq SET ID = LAST_INSERT_ID(ID + 1) LIMIT 1")
    assert scratch.sql("SELECT LAST_INSERT_ID()") == [(2,)]
    assert one_step.run(name="b").id == 3
