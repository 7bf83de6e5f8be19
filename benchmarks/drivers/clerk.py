"""Imports a file on the example site's pages and undoes that, while a worker runs."""

import re
import time
from uuid import uuid4

import django
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

django.setup()

from django.contrib.auth.models import User  # noqa: E402

from batchmeta.models import Job  # noqa: E402
from project.atlas.models import Country, Region  # noqa: E402

FORM = "/admin/atlas/region/import/"


def work_through(sizes):
    """Return, for a file of each size, the seconds from each click until its page is complete."""
    client = Client(headers={"host": "localhost"})
    client.force_login(User.objects.create_superuser("clerk"))
    Country.objects.create(code="NO", name="Norway")
    return [_import_and_undo(client, rows) for rows in sizes]


def _import_and_undo(client, rows):
    def upload():
        shown = client.post(FORM, {"job-table": SimpleUploadedFile("regions.csv", data.encode())})
        kept = re.search(r'name="job-table_kept" value="(.*?)"', shown.text)[1]
        return client.post(FORM, {"job-table_kept": kept, "click": name})

    def follow(step, click):
        began, page = time.perf_counter(), click().url
        job = Job.objects.filter(job_id=page.split("/")[-2]).values_list(
            "status", "completion_time"
        )
        while not job.get()[1]:
            time.sleep(0.02)
        assert (job.get()[0], client.get(page).status_code) == ("COMPLETED", 200)
        seconds[step] = time.perf_counter() - began
        return page

    seconds, name = {}, uuid4().hex
    lines = (f"N{number},{number},{name} {number},NO\n" for number in range(rows))
    data = "".join(["code,local_code,name,country__code\n", *lines])
    page = follow("Upload and preview", upload)
    page = follow("Import", lambda: client.post(f"{page}do/confirm/"))
    assert Region.objects.count() == rows
    page = follow("Preview of the undo", lambda: client.post(f"{page}undo/"))
    follow("Undo", lambda: client.post(f"{page}do/confirm/"))
    assert not Region.objects.exists()
    return seconds
