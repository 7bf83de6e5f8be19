"""A corrected file, in a job that reads it in more than one step."""

import pytest

from batchmeta import Table, batch_job, operations
from batchmeta.writers import ModelWriter
from tests.imports.files import GOOD, SKUS, finish, skus, uploaded
from tests.imports.models import Article

pytestmark = pytest.mark.django_db


def test_a_completed_step_misses_the_corrections_only_if_that_is_accepted():
    @batch_job
    def twice(run, table: Table):
        run.chunks("count", reader=table, writer=lambda rows: None)
        run.chunks("load", reader=table, writer=ModelWriter(Article), chunk_size=10)

    failed = finish(twice.enqueue(table=uploaded([*GOOD[:-1], "last,,free,"])))
    refused = finish(operations.restart(failed.execution_id, {"table": uploaded(GOOD)}))
    refused = finish(operations.restart(refused.execution_id))
    assert refused.reason.startswith("CorrectionDiffers: Step 'count' has already read all of")
    done = finish(operations.restart(refused.execution_id, accept_changes=True))
    assert (done.status, skus()) == ("COMPLETED", SKUS)
