"""An export as its user has it: opened, edited, saved and imported again."""

import csv
import io
import re
from collections import Counter
from itertools import count

import openpyxl
from django.core.files.uploadedfile import SimpleUploadedFile

from batchmeta import operations, testing
from batchmeta.models import Job

NAMES = count()


class Sheet:
    """The export of a model's list. Its `rows` are dicts, to be changed as a user would."""

    def __init__(self, client, model, format="csv"):
        self.client, self.format = client, format
        self.root = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        client.post(f"{self.root}export/", {"format": format})
        testing.drain()
        *_, file = operations.follow(Job.objects.latest("pk").job_id).files
        with file.open() as stream:
            self.unopened = stream.read()
        if format == "csv":
            text = io.StringIO(self.unopened.decode("utf-8-sig"), newline="")
            header, *rows = csv.reader(text)
        else:
            header, *rows = openpyxl.load_workbook(io.BytesIO(self.unopened)).active.values
        self.rows = [dict(zip(header, row, strict=True)) for row in rows]

    def row(self, **cells):
        [found] = [r for r in self.rows if all(str(r[k]) == str(v) for k, v in cells.items())]
        return found

    def saved(self, delimiter=","):
        header = [*self.rows[0]]
        rows = [header, *([row[name] for name in header] for row in self.rows)]
        if self.format == "csv":
            csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
            return text.getvalue().encode()
        book = openpyxl.Workbook()
        for line, row in enumerate(rows, 1):
            for column, value in enumerate(row, 1):
                # As a spreadsheet may, end each line with a line feed alone.
                value = value.replace("_x000D_\n", "\n") if isinstance(value, str) else value
                cell = book.active.cell(line, column, value)
                cell.data_type = "s" if isinstance(value, str) else cell.data_type
        book.save(stream := io.BytesIO())
        return stream.getvalue()

    def preview(self, data=None):
        """Return the preview's result."""
        upload = SimpleUploadedFile(f"{next(NAMES)}.{self.format}", data or self.saved())
        form = {"job-table-footer_rows": 0, "earlier": "all_rows"}
        shown = self.client.post(f"{self.root}import/", {"job-table": upload})
        kept = re.search(r'name="job-table_kept" value="(.*?)"', shown.text)[1]
        self.page = self.client.post(f"{self.root}import/", {"job-table_kept": kept, **form}).url
        testing.drain()
        return Job.objects.latest("pk").result["import"]

    def load(self, data=None):
        """Preview and confirm. Return the counts that are not 0, which the two must agree on."""
        self.previewed = previewed = self.preview(data)
        self.page = self.client.post(f"{self.page}do/confirm/", {"earlier": "all_rows"}).url
        testing.drain()
        [outcome] = operations.outcomes(Job.objects.latest("pk").execution_id)
        counts = {n: getattr(outcome, f"{n}_count") for n in ("created", "updated", "unchanged")}
        counts["skipped"] = outcome.skip_count
        assert counts == {name: previewed[name] for name in counts}
        self.errors = [skip.error for skip in outcome.skips]
        self.notices = previewed["notices"]
        return dict(+Counter(counts))
