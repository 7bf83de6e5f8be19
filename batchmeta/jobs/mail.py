"""`batchmeta.mail_admins`: tells `ADMINS` of failed jobs, in at most one mail a minute.

Each failure queues one of these jobs. A rate holds them back, and the one that starts reports the
failures of all those that wait, and then cancels them.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import urlencode
from uuid import UUID

from django.apps import apps
from django.conf import settings
from django.core import mail
from django.core.exceptions import ImproperlyConfigured, ObjectDoesNotExist
from django.urls import NoReverseMatch, reverse

from batchmeta.databases import dialect
from batchmeta.decorators.jobs import define_job
from batchmeta.definitions.policies import Retry
from batchmeta.definitions.rate import Rate
from batchmeta.definitions.statuses import UNCLAIMED, JobStatus
from batchmeta.exceptions import JobCancelled
from batchmeta.models import Job
from batchmeta.queue.endings import cancel_many
from batchmeta.queue.hooks import MAIL_ADMINS
from batchmeta.utils import text
from batchmeta.utils.batches import batched
from batchmeta.worker.context import JobContext

PAGE = 500
REASONS_SHOWN = 10
JOBS_FOR_A_REASON = 3
PLACEHOLDER_HOSTS = ("example.com", "localhost", "127.0.0.1", "[::1]", "testserver")


@dataclass
class Failures:
    """The failures of one name: how many, and some for each of the first reasons."""

    count: int = 0
    examples: dict[str, list[Job]] = field(default_factory=dict)

    def add(self, job: Job) -> None:
        self.count += 1
        # An attempt that is ended from outside its thread is stored without its secrets known.
        with text.masking(job.secrets):
            reason = text.mask(job.reason)
        if reason in self.examples or len(self.examples) < REASONS_SHOWN:
            self.examples[reason] = [*self.examples.get(reason, ()), job][:JOBS_FOR_A_REASON]


def _mail_admins(context: JobContext, job_id: UUID) -> int:
    """Mail ADMINS about a failed job and those that wait for a mail. Return how many they are."""
    waiting = Job.objects.filter(type=MAIL_ADMINS, status__in=UNCLAIMED).order_by("pk")
    others = dict(waiting.values_list("pk", "caused_by"))
    by_name = defaultdict[str, Failures](Failures)
    for page in batched(dict.fromkeys([job_id, *others.values()]), PAGE):
        for job in Job.objects.filter(job_id__in=page, status=JobStatus.FAILED).order_by("pk"):
            by_name[job.type].add(job)
    total = sum(failures.count for failures in by_name.values())
    if total:
        subject = f"Job {min(by_name)} failed" if total == 1 else f"{total:,} jobs failed"
        mail.mail_admins(subject, "\n".join(_lines(by_name)))
    # Only now, so that a crash or an error repeats a failure and never loses one.
    reason = JobCancelled(f"It was merged into job {context.root_job_id}, which sent the mail.")
    for ids in batched(others, PAGE):
        dialect().transact(partial(_cancel, ids, reason))
    return total


mail_admins = define_job(
    _mail_admins,
    name=MAIL_ADMINS,
    takes_context=True,
    rate=Rate(1, per=60),
    concurrency=1,
    retry=Retry(attempts=30, backoff=60, max_backoff=3600),
    timeout=600,
)


def _cancel(ids: Sequence[object], reason: JobCancelled) -> None:
    rows = Job.objects.filter(pk__in=ids).order_by("pk")
    # `cancel_many` would pass over a row that a worker is promoting.
    list(rows.select_for_update().values_list("pk"))
    cancel_many(rows, reason, len(ids))


def _lines(by_name: dict[str, Failures]) -> Iterator[str]:
    origin = _origin()
    for name, failures in sorted(by_name.items()):
        yield f"{name} failed" + (f" {failures.count:,} times" if failures.count > 1 else "")
        for reason, jobs in failures.examples.items():
            yield f"\n  {reason}"
            for job in jobs:
                yield f"    Job {job.job_id}" + (f" of {job.tenant}" if job.tenant else "")
                with suppress(NoReverseMatch):
                    yield f"    {origin}{reverse('admin:batchmeta_job_change', args=[job.pk])}"
        if more := failures.count - sum(map(len, failures.examples.values())):
            yield f"\n  And {more:,} more: manage.py batch jobs {name} --status FAILED"
            with suppress(NoReverseMatch):
                query = urlencode({"name": name, "status": JobStatus.FAILED})
                yield f"    {origin}{reverse('admin:batchmeta_job_changelist')}?{query}"
        yield ""


def _origin() -> str:
    """Return the site's scheme and host, or "" if its settings do not tell."""
    hosts = [host.lstrip(".") for host in settings.ALLOWED_HOSTS if host != "*"]
    if apps.is_installed("django.contrib.sites"):
        with suppress(ImproperlyConfigured, ObjectDoesNotExist):
            hosts.insert(0, apps.get_model("sites", "Site").objects.get_current().domain)
    origins = [f"https://{host}" for host in hosts if host not in PLACEHOLDER_HOSTS]
    origins += (origin for origin in settings.CSRF_TRUSTED_ORIGINS if "*" not in origin)
    return next(iter(origins), "")
