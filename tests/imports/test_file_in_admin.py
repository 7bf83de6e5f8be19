"""A corrected copy for a job that takes a `File`, and gives it to a reader itself."""

import csv
import io
import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import Workbook

from batchmeta import File, batch_job, testing
from batchmeta.readers import CsvReader, JsonLinesReader, XlsxReader
from batchmeta.writers import ModelWriter
from tests.admin.pages import words
from tests.imports.clerks import HIGHLIGHTED
from tests.imports.files import GOOD, HEADER, SKUS, content, skus
from tests.imports.models import Article

pytestmark = [pytest.mark.django_db, pytest.mark.once]

FORM = "/admin/batchmeta/catalogue/feed/launch/"


def as_json_lines(rows):
    return "\n".join(map(json.dumps, csv.DictReader([HEADER, *rows]))).encode()


def as_workbook(rows):
    book, saved = Workbook(), io.BytesIO()
    for row in csv.reader([HEADER, *rows]):
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


FORMATS = {
    "csv": (CsvReader, content),
    "jsonl": (JsonLinesReader, as_json_lines),
    "xlsx": (XlsxReader, as_workbook),
}


@pytest.fixture(params=FORMATS)
def launch(request, admin_client):
    reader, save = FORMATS[request.param]

    @batch_job
    def feed(run, file: File):
        run.chunks("load", reader=reader(file), writer=ModelWriter(Article), chunk_size=10)

    def post(rows=None, **sent):
        if rows:
            sent["job-file"] = SimpleUploadedFile(f"a.{request.param}", save(rows))
        page = admin_client.post(FORM, {"do": "launch", **sent})
        testing.drain(raise_errors=False)
        return page

    return post


def test_it_resumes_a_failed_import(launch):
    launch([*GOOD[:24], GOOD[24].replace("25.50", "free")])
    asked = launch(GOOD)
    assert "has written 20 rows of another file" in words(asked)
    assert skus() == SKUS[:20]
    kept = re.search(r'name="job-file_kept" value="(.*?)"', asked.text)[1]
    launch(**{"job-file_kept": kept}, earlier=HIGHLIGHTED.search(asked.text)[1], then="launch")
    assert skus() == SKUS


def test_no_choice_is_advised_after_a_completed_import(launch):
    launch(GOOD[:24])
    asked = launch(GOOD)
    assert "could add rows a second time" in words(asked)
    assert 'name="earlier" value="all_rows"' in asked.text
    assert not HIGHLIGHTED.search(asked.text)
    assert skus() == SKUS[:24]
