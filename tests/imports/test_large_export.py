import random
from contextlib import closing
from itertools import islice

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from batchmeta.admin.import_export import exports, listing
from batchmeta.admin.import_export.exports import RowsById
from batchmeta.readers.queryset import pages
from tests.catalog.models import Specimen


@pytest.mark.django_db
def test_the_admins_export_fetches_only_as_many_rows_as_fit(tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "MAX_BLOCK_BYTES", 250)
    rows = [Specimen.objects.create(key=n, text="x" * 100) for n in range(5)]
    (ids := tmp_path / "ids.jsonl").write_text("".join(f'{{"pk": "{r.pk}"}}\n' for r in rows[::-1]))
    with CaptureQueriesContext(connection) as queries:
        items = list(RowsById(ids, Specimen.objects.all(), ["key", "text"]).read(None))
    assert [item["key"] for item in items] == [4, 3, 2, 1, 0]
    assert len(queries) == 1 + 3  # The sizes, and two rows at a time.


@pytest.mark.django_db
@pytest.mark.parametrize("order", ["-pk", "key", None])
def test_blocks_give_the_listed_rows_that_remain_from_any_position(tmp_path, monkeypatch, order):
    monkeypatch.setattr(pages, "MAX_BLOCK_BYTES", 250)
    monkeypatch.setattr(exports, "IDS_PER_QUERY", 5)
    monkeypatch.setattr(exports, "CELLS_PER_QUERY", 0)
    rng = random.Random(str(order))
    keys = rng.sample(range(100), 24)
    Specimen.objects.bulk_create(Specimen(key=n, text="x" * rng.randrange(150)) for n in keys)
    listed = Specimen.objects.order_by(order or "-key")
    if order:
        (ids := tmp_path / listing.NAME).write_text(listing.describe(listed))
    else:
        (ids := tmp_path / "ids.jsonl").write_text("".join(f'{{"pk": "{r.pk}"}}\n' for r in listed))
    gone = rng.sample(keys, 10)
    items, position = [], None
    while True:
        reader = RowsById(ids, Specimen.objects.exclude(key__in=gone), ["key", "text"])
        with closing(reader):
            if not (first := next(unread := reader.read(position), None)):
                break
            block = reader.read_block(rng.randint(1, 3)) if rng.random() < 0.7 else None
            items += [first, *(block.items if block else islice(unread, 2))]
            position = reader.position()
    assert items == [*listed.exclude(key__in=gone).values("key", "text")]
