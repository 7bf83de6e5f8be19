"""What the shop's processes do in the same way under every release."""

from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path

from django.core.files.base import ContentFile
from django.core.management import call_command
from django.db.models import F

import batchmeta
from batchmeta.models import Job, Worker

IS_FIRST = batchmeta.__version__ == "0.1.0"
NUMBERS = [1, "two", 2, 3, 4, 5, 6]
CSV = "".join(f"{line}\n" for line in ["number", *NUMBERS])
CORRECTED = CSV.replace("6", '"6"')
YEAR = timedelta(days=365)

if IS_FIRST:
    from batchmeta import uploads
elif find_spec("batchmeta.imports"):
    from batchmeta.imports import uploads
else:
    from batchmeta.operations import uploads


def write_files():
    Path("in.csv").write_text(CSV)
    Path("in.jsonl").write_text("".join(f'{{"number": "{n}"}}\n' for n in NUMBERS))


def upload(name, text=CSV):
    """Store a file as the admin and the API do."""
    sent = ContentFile(text.encode(), name)
    uploads.save(sent, file := uploads.reference_to(sent))
    return file


def work(*queues):
    options = [f"--queues={','.join(queues)}"] if queues else []
    call_command("batch", "worker", "--burst", "--threads=1", "--processes=0", *options)


def latest(tag):
    """Return the last attempt of the job with this tag, leaving out its children."""
    return Job.objects.filter(payload__tag=tag, parent=None).latest("pk")


def let_time_pass():
    """Make every delay and lease a year older."""
    Job.objects.update(
        not_before=F("not_before") - YEAR, lease_expires_at=F("lease_expires_at") - YEAR
    )
    Worker.objects.update(expires_at=F("expires_at") - YEAR)
