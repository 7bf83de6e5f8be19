import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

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
