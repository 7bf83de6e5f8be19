import os
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

from tests.support.marks import not_on_contrary_site
from tests.support.memory import measured
from tests.support.processes import ROOT, database_url
from tests.testapp.models import Row


@measured
@pytest.mark.slow
@pytest.mark.once
@not_on_contrary_site
@pytest.mark.django_db(transaction=True)
def test_small_rows_and_then_a_thousand_of_500_kilobytes(tmp_path):
    Row.objects.bulk_create(Row(number=500 * (n >= 1000)) for n in range(2000))
    command = [sys.executable, "-m", "tests.readers.export_memory", tmp_path / "out.parquet"]
    settings = {"DJANGO_SETTINGS_MODULE": "tests.settings", "DATABASE_URL": database_url()}
    assert int(subprocess.check_output(command, cwd=ROOT, env=os.environ | settings)) < 512
    assert pq.read_metadata(tmp_path / "out.parquet").num_rows == 2000
