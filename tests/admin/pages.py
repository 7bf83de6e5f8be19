"""Reading the admin's pages as a person does."""

import csv
import html
import io
import re

from django.utils.html import strip_tags

ROOT = "/admin/batchmeta/"


def words(response):
    """The visible text, on one line."""
    assert response.status_code == 200
    markup = re.sub(r"</(td|th|dt|dd|li|p|h\d)>", " ", response.content.decode())
    return " ".join(html.unescape(strip_tags(markup)).split())


def read(client, path, **query):
    return words(client.get(ROOT + path, query))


def post(client, path, **data):
    return words(client.post(ROOT + path, data, follow=True))


def buttons(client, path):
    return re.findall(r'data-verb="(\w+)"', client.get(ROOT + path).content.decode())


def listed(client, model, **query):
    response = client.get(f"{ROOT}{model}/", query)
    assert response.status_code == 200
    return [row.pk for row in response.context["cl"].result_list]


def page(job):
    return f"jobexecution/{job.execution_id}/change/"


def download(client, job, **query):
    response = client.get(f"{ROOT}jobexecution/{job.execution_id}/skips.csv", query)
    assert response["Content-Disposition"].startswith("attachment")
    return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))


def every_page(job):
    """The path of each page that has to do with a batch job's attempt."""
    execution = job.execution
    rows = {
        "job": job.pk,
        "jobexecution": execution.pk,
        "jobinstance": execution.job_instance_id,
        "stepexecution": execution.steps.latest("pk").pk,
    }
    return [
        *("overview/", "catalogue/", f"catalogue/{job.type}/launch/"),
        *(f"{model}/" for model in rows),
        *(f"{model}/{pk}/change/" for model, pk in rows.items()),
    ]
