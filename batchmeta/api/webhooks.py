"""Describes, for the OpenAPI document, what `batchmeta.jobs.webhooks` posts to an endpoint."""

from typing import Any

from batchmeta.definitions.statuses import FINISHED


def _object(description: str, **properties: Any) -> dict[str, Any]:
    required = list(properties)
    return {
        "type": "object",
        "description": description,
        "properties": properties,
        "required": required,
    }


def _text(description: str, **more: Any) -> dict[str, Any]:
    return {"type": "string", "description": description, **more}


def _header(name: str, description: str) -> dict[str, Any]:
    where = {"name": name, "in": "header", "required": True}
    return {**where, "description": description, "schema": {"type": "string"}}


SCHEMAS = {
    "WebhookEvent": _object(
        "The end of a job.",
        type=_text("How it ended.", enum=[f"job.{status.lower()}" for status in FINISHED]),
        timestamp=_text("When it ended.", format="date-time"),
        data={"$ref": "#/components/schemas/WebhookJob"},
    ),
    "WebhookJob": _object(
        "The last attempt of a job. Its result is at `/jobs/{job_id}/`.",
        job_id=_text("Of the last attempt.", format="uuid"),
        root_job_id=_text("The `job_id` that the launch returned.", format="uuid"),
        type=_text("The job's name."),
        status={"$ref": "#/components/schemas/JobStatus"},
        attempt_number={"type": "integer"},
        execution_id={"type": "integer", "format": "int64", "nullable": True},
        idempotency_key={"type": "string", "nullable": True},
        labels={"type": "object", "additionalProperties": {"type": "string"}},
        reason=_text("The error in one line, or empty."),
    ),
}

_POST = {
    "operationId": "job_ended",
    "description": "Sent to the endpoint that a launch named in `webhook`, when the job ends. "
    "It is signed as https://www.standardwebhooks.com specifies, and may arrive more than once.",
    "parameters": [
        _header("webhook-id", "The same for every try to deliver one event."),
        _header("webhook-timestamp", "The Unix time of this try."),
        _header("webhook-signature", "`v1,` and the HMAC-SHA256 of `id.timestamp.body` in base64."),
    ],
    "requestBody": {
        "required": True,
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/WebhookEvent"}}},
    },
    "responses": {
        "2XX": {"description": "It has arrived."},
        "410": {"description": "It is not wanted, and is not tried again."},
        "default": {"description": "It is tried again later. No redirect is followed."},
    },
}

SETTINGS = {
    "APPEND_COMPONENTS": {"schemas": SCHEMAS},
    # OpenAPI 3.0 has no `webhooks`, and its tools read this extension instead.
    "EXTENSIONS_ROOT": {"x-webhooks": {"job_ended": {"post": _POST}}},
}
