import pytest
from django.core.management.base import CommandError

from batchmeta.databases import dialect
from batchmeta.databases.schema import schema_of
from batchmeta.models import JobInstance
from tests.testapp.jobs import one_step

pytestmark = pytest.mark.db

INSTANCES = """
    CREATE TABLE batch_job_instance (
        JOB_INSTANCE_ID BIGINT NOT NULL PRIMARY KEY, VERSION BIGINT,
        JOB_NAME VARCHAR(100) NOT NULL, JOB_KEY VARCHAR(32) NOT NULL,
        CONSTRAINT JOB_INST_UN UNIQUE (JOB_NAME, JOB_KEY)
    );
    INSERT INTO batch_job_instance VALUES (1, 0, 'theirs', 'k');
"""
PARAMETERS = """
    CREATE TABLE batch_job_execution_params (
        JOB_EXECUTION_ID BIGINT NOT NULL, PARAMETER_NAME VARCHAR(100) NOT NULL,
        PARAMETER_TYPE VARCHAR(100) NOT NULL, PARAMETER_VALUE VARCHAR(2500),
        IDENTIFYING CHAR(1) NOT NULL
    );
"""


def sequence(scratch, name):
    scratch.sql(";".join(schema_of(dialect().connection).create_sequence(name)))
    assert dialect().next_id(name) == 1


@pytest.mark.slow
def test_what_exists_is_adopted_indexed_and_left_behind(scratch):
    scratch.sql(INSTANCES + PARAMETERS)
    sequence(scratch, "batch_job_instance_seq")
    theirs, columns = scratch.relations(), scratch.columns("batch_job_instance")

    scratch.migrate()
    assert scratch.columns("batch_job_instance") == columns
    indexes = scratch.constraints("batch_job_instance")
    assert "batch_job_inst_name" in indexes
    assert "batch_job_inst_un" not in indexes
    [index] = scratch.constraints("batch_job_execution_params").values()
    assert [column.lower() for column in index["columns"]] == ["job_execution_id"]
    assert JobInstance.objects.get().job_name == "theirs"
    assert dialect().next_id("batch_job_instance_seq") == 2
    assert one_step.enqueue(name="a").status == "QUEUED"

    scratch.migrate(zero=True)
    assert scratch.relations() == theirs
    assert scratch.sql("SELECT job_name FROM batch_job_instance") == [("theirs",)]
    assert scratch.sql("SELECT * FROM django_migrations") == []


@pytest.mark.parametrize(
    ("script", "sequences", "message"),
    [
        (
            PARAMETERS.replace("PARAMETER_NAME", "KEY_NAME"),
            [],
            "batch_job_execution_params lacks parameter_name",
        ),
        (INSTANCES, [], "has rows but no sequence: create batch_job_instance_seq"),
        (INSTANCES, ["batch_job_seq"], "Spring Batch 5's: set SPRING_BATCH_VERSION"),
    ],
    ids=["column", "sequence", "version"],
)
def test_tables_that_do_not_fit_are_refused_before_any_change(scratch, script, sequences, message):
    scratch.sql(script)
    for name in sequences:
        sequence(scratch, name)
    before = scratch.relations()
    with pytest.raises(CommandError, match=message):
        scratch.migrate()
    assert scratch.relations() == before


@pytest.mark.db("mysql")
@pytest.mark.django_db(transaction=True)
def test_tables_in_capitals_need_a_prefix_in_capitals(scratch, processes):
    if scratch.connection.features.ignores_table_name_case:
        pytest.skip("This server ignores the case of table names.")
    scratch.sql(INSTANCES.upper())
    sequence(scratch, "BATCH_JOB_INSTANCE_SEQ")
    with pytest.raises(CommandError, match="spell TABLE_PREFIX in its case"):
        scratch.migrate()

    options = {"TABLE_PREFIX": "BATCH_", "INITIALIZE_SCHEMA": "always"}
    run = processes.batch("run", "no_steps", env={"DATABASE_URL": scratch.url}, **options)
    assert run.finish() == 0
    names = scratch.sql("SELECT JOB_NAME FROM BATCH_JOB_INSTANCE ORDER BY JOB_INSTANCE_ID")
    assert names == [("THEIRS",), ("no_steps",)]
