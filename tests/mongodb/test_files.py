"""With history in MongoDB, uploads and exports are there too."""

import pytest
from django.core.files.base import ContentFile

from batchmeta import Table, batch_job, operations, testing
from batchmeta.exceptions import JobAlreadyComplete
from batchmeta.writers import CsvWriter

pytestmark = pytest.mark.db("mongodb")

DATA = b"n\r\n1\r\n2\r\n3\r\n"


def test_an_upload_is_exported_through_a_crash(mongodb, settings, tmp_path):
    settings.MEDIA_ROOT, outputs = tmp_path / "media", []

    @batch_job
    def copy(run, table: Table):
        outputs.append(run.output("out.csv"))
        run.chunks("copy", reader=table, writer=CsvWriter(outputs[-1]), chunk_size=1)

    with testing.crash_after(2):
        testing.run(copy, table=operations.upload(ContentFile(DATA, "a.csv")))
    with pytest.raises(FileNotFoundError):
        outputs[0].open()
    testing.run(copy, table=operations.upload(ContentFile(DATA, "b.csv")))
    with outputs[0].open() as stream:
        assert (stream.read(), outputs[0].size()) == (DATA, len(DATA))
    assert list(outputs[0].directory.walk()) == outputs[:1]
    assert not settings.MEDIA_ROOT.exists()
    with pytest.raises(JobAlreadyComplete):
        copy.run(table=operations.upload(ContentFile(DATA, "c.csv")))
