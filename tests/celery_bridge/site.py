"""A site's `celery.py`, for real workers. The test chooses its settings."""

import json
import os

from celery import Celery

from batchmeta.contrib.celery import install

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.celery_bridge.settings"
given = json.loads(os.environ["CELERY_SITE"])

app = Celery("site")
install(app, **given["install"])
app.conf.update(given["conf"])


@app.task(name="own")
def own():
    from tests.testapp.jobs import write

    write([1], "own")
