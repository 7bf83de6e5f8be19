"""`batchmeta.webhook`: posts the end of a job, as https://www.standardwebhooks.com specifies."""

import hmac
import json
import time
from base64 import b64encode
from contextlib import AbstractContextManager
from contextvars import ContextVar
from http import HTTPStatus
from http.client import HTTPException
from typing import Any
from urllib import request
from uuid import UUID

from django.core.exceptions import ImproperlyConfigured

from batchmeta import conf
from batchmeta.decorators.jobs import define_job
from batchmeta.definitions import registry
from batchmeta.definitions.policies import Retry
from batchmeta.definitions.webhooks import signing_key, url_of
from batchmeta.exceptions import WebhookFailed, WebhookGone
from batchmeta.models import Job, clock
from batchmeta.queue import lineages
from batchmeta.queue.hooks import WEBHOOK
from batchmeta.utils import text
from batchmeta.utils.context_variables import set_to
from batchmeta.utils.version import __version__
from batchmeta.worker.context import JobContext

TIMEOUT_SECONDS = 15

_is_sending = ContextVar("is_sending", default=True)


def sending(really: bool) -> AbstractContextManager[None]:
    """For tests: unless `really`, a delivery within the block completes without a request."""
    return set_to(_is_sending, really)


def _deliver(context: JobContext, job_id: UUID, endpoint: str) -> int | None:
    """Tell an endpoint how a job has ended, and return the status of its answer."""
    # Settings are read for each attempt, so that a retry after a deploy uses the corrected ones.
    if not (settings := conf.get().WEBHOOKS.get(endpoint)):
        raise ImproperlyConfigured(f"WEBHOOKS has no endpoint named {endpoint!r}.")
    body = json.dumps(event(lineages.find(job_id)), sort_keys=True).encode()
    headers = _headers(f"msg_{context.root_job_id.hex}", body, signing_key(settings))
    url = url_of(settings)
    if not _is_sending.get():
        return None
    try:
        status = _post(url, headers, body)
    except (OSError, HTTPException) as error:
        raise WebhookFailed(f"{endpoint} did not answer. {text.summarise(error)}") from None
    if status == HTTPStatus.GONE:
        raise WebhookGone(f"{endpoint} answered 410, and so wants no more tries.")
    if 300 <= status < 400:
        raise WebhookFailed(f"{endpoint} answered {status}. No redirect is followed.")
    if not 200 <= status < 300:
        raise WebhookFailed(f"{endpoint} answered {status}.")
    return status


deliver = define_job(
    _deliver,
    name=WEBHOOK,
    takes_context=True,
    # From 5 seconds to 10 hours apart, for a day and a half in all.
    retry=Retry(attempts=16, backoff=5, max_backoff=36_000),
    # An endpoint that hangs must not take all of the workers' threads.
    concurrency_key="batchmeta.webhook:{endpoint}",
    concurrency=2,
    timeout=4 * TIMEOUT_SECONDS,
)


def event(job: Job) -> dict[str, Any]:
    """Return the body for a last attempt. It has no parameters and no result."""
    ended = clock.in_utc(job.completion_time)
    return {
        "type": f"job.{job.status.lower()}",
        "timestamp": ended and ended.isoformat().replace("+00:00", "Z"),
        "data": {
            "job_id": str(job.job_id),
            "root_job_id": str(job.root_job_id),
            "type": registry.current_name(job.type),
            "status": job.status,
            "attempt_number": job.attempt_number,
            "execution_id": job.execution_id,
            "idempotency_key": job.idempotency_key,
            "labels": job.labels,
            "reason": job.reason,
        },
    }


def _headers(message_id: str, body: bytes, key: bytes) -> dict[str, str]:
    sent_at = str(int(time.time()))
    signature = hmac.digest(key, f"{message_id}.{sent_at}.".encode() + body, "sha256")
    return {
        "Content-Type": "application/json",
        "User-Agent": f"batchmeta/{__version__}",
        "webhook-id": message_id,
        "webhook-timestamp": sent_at,
        "webhook-signature": f"v1,{b64encode(signature).decode()}",
    }


def _post(url: str, headers: dict[str, str], body: bytes) -> int:
    # With only these handlers, no redirect is followed and any status is returned.
    opener = request.OpenerDirector()
    for handler in (request.ProxyHandler(), request.HTTPHandler(), request.HTTPSHandler()):
        opener.add_handler(handler)
    with opener.open(request.Request(url, body, headers), timeout=TIMEOUT_SECONDS) as answer:
        return int(answer.status)
