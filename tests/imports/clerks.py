"""Somebody who imports files on the admin's pages, and always presses the highlighted button."""

import re

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from batchmeta import testing
from tests.admin.pages import words

HIGHLIGHTED = re.compile(r'class="button default" name="earlier" value="(\w+)"')


class Clerk:
    def __init__(self, user, form):
        self.client, self.user, self.form = Client(), user, form
        self.client.force_login(user)
        self.read = ""

    def upload(self, data, name="list.csv", **options):
        """Take a file as far as the pages advise. Return the address of its import, if any."""
        sent = {f"job-table-{option}": value for option, value in options.items()}
        sent |= {"job-table": SimpleUploadedFile(name, data)}
        shown = self.client.post(self.form, sent | {"do": "show"})
        sent["job-table_kept"] = re.search(r'name="job-table_kept" value="(.*?)"', shown.text)[1]
        del sent["job-table"]
        response = self._answer(self.client.post(self.form, sent), self.form, sent)
        if not response or "/catalogue/" in self.form:
            return response
        testing.drain(queues=["default"])
        page = self.client.get(response)
        self.read = words(page)
        if "Confirm and import" in self.read:
            return self.client.post(f"{response}do/confirm/").url
        return self._answer(page, f"{response}do/confirm/", {})

    def download(self, page, format="csv"):
        return self.client.get(f"{page}skipped.{format}").getvalue()

    def _answer(self, response, action, sent):
        if response.status_code == 302:
            return response.url
        self.read = words(response)
        assert "batch-callout" in response.text, self.read
        choice = HIGHLIGHTED.search(response.text)
        return choice and self.client.post(action, sent | {"earlier": choice[1]}).url
