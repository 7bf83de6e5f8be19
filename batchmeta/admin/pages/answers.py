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
from batchmeta.exceptions import BatchError, IllegalTransition, InvalidParameters
from batchmeta.models import Job
from batchmeta.operations.permissions import OPERATIONS
from batchmeta.reports import waiting

SENT = gettext_noop("Message sent")


def may_answer(request: HttpRequest) -> bool:
    """Whether the user may send messages, on a site that is not read-only."""
    return not conf.get().READ_ONLY and request.user.has_perm(OPERATIONS["send"])


class AnswerForm(forms.Form):
    """Names the wait that the user has seen, so that a stale page answers no later one."""

    wait = forms.IntegerField(required=False)
    value = forms.CharField(
        label=gettext_lazy("Value"),
        required=False,
        widget=forms.Textarea({"rows": 3, "form": "batch-selection"}),
        help_text=gettext_lazy(
            'As JSON, such as true, 12, "yes" or {"by": "finance"}. It may be left empty.'
        ),
    )

    def clean_value(self) -> Any:
        """Parse the JSON. Django's own field would give None for "", [] and {} too."""
        try:
            return json.loads(self.cleaned_data["value"] or "null")
        except (ValueError, RecursionError):
            raise forms.ValidationError(
                _('This is not JSON. Put text in double quotes, as in "yes".')
            ) from None

    def send(self, job: Job, user: Any) -> bool:
        """Send the message and log that, or else add the errors. Say whether it was sent."""
        if not self.is_valid():
            return False
        try:
            dialect().transact(lambda: self._send(job, user))
        except InvalidParameters as error:
            self.add_error("value", list(error.errors.values()))
        except BatchError as error:
            self.add_error(None, str(error))
        else:
            audit.record(user, job, SENT)
        return not self.errors

    def _send(self, job: Job, user: Any) -> None:
        if (wait := waiting.open_wait(job)) and wait.pk == self.cleaned_data["wait"]:
            message = operations.send(job.job_id, wait.name, self.cleaned_data["value"], user=user)
            # Another answer may have come first, and a later wait may have begun since.
            if message.is_awaited and waiting.wait_of(job) == wait:
                return
        raise IllegalTransition(_("Nothing was sent, as the job no longer waits for this answer."))
