"""What the office's clerk does in the same way under every release."""

import io
import re

import openpyxl
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from batchmeta import testing

SIX = range(1, 7)
ARTICLES = [(f"A{number}", f"Crème {number}") for number in SIX]


def log_in():
    client = Client()
    client.force_login(User.objects.get())
    return client


def csv(*rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows).encode()


def xlsx(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def sales(tag):
    return [("tag", "number"), *((tag, number) for number in SIX)]


def preview(client, model, name, data):
    """Upload a file on a model's Import page, and return the answer to "Preview"."""
    form = f"/admin/shop/{model}/import/"
    shown = client.post(form, {"job-table": SimpleUploadedFile(name, data)})
    kept = re.search(r'name="job-table_kept" value="(.*?)"', shown.text)[1]
    response = client.post(form, {"job-table_kept": kept, "click": name})
    testing.drain()
    return response


def press(client, page, verb):
    """Press a button on a page, and return the address of the next."""
    response = client.post(f"{page}do/{verb}/")
    assert response.status_code == 302, response.text
    return response.url
