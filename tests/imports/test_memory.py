import gc
from itertools import count

import pytest
from django.core.exceptions import ValidationError
from django.db import IntegrityError

from batchmeta import Skip, Table, batch_job, signals, testing
from batchmeta.engine.chunks.piece import Piece
from batchmeta.exceptions import ReadError
from batchmeta.writers import ModelWriter
from tests.imports.files import uploaded
from tests.imports.models import Article

CHUNKS, SIZE = 12, 100
BAD_ROWS = {
    "no number": "1,A,free",
    "too long": f"1,{'A' * 30},1",
    "a cell too many": "1,A,1,1",
    "a duplicate": "1,A,1",
}


@pytest.mark.django_db
@pytest.mark.parametrize("bad_row", BAD_ROWS.values(), ids=BAD_ROWS)
@pytest.mark.parametrize("processor", [None, dict], ids=["plain", "processed"])
def test_a_bad_row_in_each_chunk_keeps_no_earlier_chunk_in_memory(bad_row, processor, request):
    skip = Skip(ReadError, ValidationError, IntegrityError, limit=None)
    writer = ModelWriter(Article, fields=["id", "sku", "price"])
    held, numbers = [], count(1)

    @batch_job
    def load(run, table: Table):
        options = {"processor": processor, "skip": skip, "chunk_size": SIZE}
        run.chunks("load", reader=table, writer=writer, **options)

    def count_chunks(**_):
        # Not after every chunk, as walking the suite's whole heap is slow.
        if next(numbers) in (3, CHUNKS):
            gc.collect()
            held.append(sum(type(each) is Piece for each in gc.get_objects()))

    signals.after_chunk.connect(count_chunks)
    request.addfinalizer(lambda: signals.after_chunk.disconnect(count_chunks))
    rows = [f"{n},A,1" if n % SIZE else bad_row for n in range(1, CHUNKS * SIZE + 1)]
    testing.run(load, table=uploaded(rows, header="id,sku,price"))

    assert Article.objects.count() == CHUNKS * (SIZE - 1)
    assert next(numbers) == CHUNKS + 1
    early, last = held
    assert last <= early
