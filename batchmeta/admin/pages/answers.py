"""The form with which a user answers a job that waits for a message."""

import json
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop

from batchmeta import conf, operations
from batchmeta.admin import audit
from batchmeta.databases import dialect
from batchmeta.exceptions import BatchError, InvalidParameters
from batchmeta.models import Job, Wait
from batchmeta.operations.permissions import OPERATIONS
from batchmeta.reports import waiting, waits

SENT = gettext_noop("Message sent")


def may_answer(request: HttpRequest) -> bool:
    """Whether the user may send messages, on a site that is not read-only."""
    return not conf.get().READ_ONLY and request.user.has_perm(OPERATIONS["send"])


class AnswerForm(forms.Form):
    """Names the wait that the user has seen, so that a stale page answers no later one."""

    wait = forms.IntegerField(required=False)
    value = forms.CharField(
        label=gettext_lazy("Value"),
        widget=forms.Textarea({"rows": 3, "form": "batch-selection", "autocomplete": "off"}),
        error_messages={"required": gettext_lazy("Type an answer, or null to send no value.")},
        help_text=gettext_lazy(
            'As JSON, such as true, 12, "yes" or {"by": "finance"}. For no value, type null.'
        ),
    )

    def clean_value(self) -> Any:
        """Parse the JSON. Django's own field would give None for "", [] and {} too."""
        try:
            return json.loads(self.cleaned_data["value"])
        except (ValueError, RecursionError):
            raise forms.ValidationError(
                _('This is not JSON. Put text in double quotes, as in "yes".')
            ) from None

    def send(self, job: Job, user: Any) -> Wait | None:
        """Send the message, log that and return the wait that it answers, or add the errors."""
        self.full_clean()
        wait = waiting.find_wait(job, self.cleaned_data.get("wait"))
        # Before the value's errors, which would be shown in the form of another wait.
        if not wait or wait != waiting.open_wait(job):
            self.add_error(None, _refusal(wait))
        if self.errors or not wait:
            return None
        try:
            dialect().transact(lambda: self._send(job, wait, user))
        except InvalidParameters as error:
            self.add_error("value", list(error.errors.values()))
        except _AlreadyAnsweredError:
            self.add_error(None, _refusal(waiting.find_wait(job, wait.pk)))
        except BatchError as error:
            self.add_error(None, str(error))
        else:
            audit.record(user, job, SENT)
        return None if self.errors else wait

    def _send(self, job: Job, wait: Wait, user: Any) -> None:
        message = operations.send(job.job_id, wait.name, self.cleaned_data["value"], user=user)
        if not (message.is_awaited and waiting.wait_of(job) == wait):
            raise _AlreadyAnsweredError


class _AlreadyAnsweredError(Exception):
    """Another answer has come first, and a later wait may have begun since."""


def _refusal(wait: Wait | None) -> str:
    why = (wait and waits.why_ended(wait)) or _("The job no longer waits for this answer.")
    return _("Nothing was sent. %(why)s") % {"why": why}
