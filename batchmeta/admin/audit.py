"""Who did what: in the admin's own log, which the pages show, and in batchmeta's logger."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.contrib.admin.models import ADDITION, CHANGE, LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db.models import Model, Q
from django.utils.translation import gettext_noop

from batchmeta.logs import logger
from batchmeta.models import Job
from batchmeta.reports import capped
from batchmeta.reports.capped import Capped

ENTRIES_SHOWN = 20
LAUNCHED = gettext_noop("Launched")


def record(user: Any, subject: Model, past_tense: str, flag: int = CHANGE) -> None:
    """Log that a user did something to a job, an execution, a queue or a schedule."""
    record_many(user, [subject], past_tense, flag)


def record_many(user: Any, subjects: Sequence[Model], past_tense: str, flag: int = CHANGE) -> None:
    """Do `record` for each subject, in one statement."""
    flag = ADDITION if past_tense == LAUNCHED else flag
    new = [_entry(user, subject, past_tense, flag) for subject in subjects]
    # As in Django's own admin, a single entry sends `post_save`.
    if len(new) == 1:
        new[0].save()
    else:
        LogEntry.objects.bulk_create(new)
    for subject in subjects:
        logger.info("%s by %r: %s", past_tense, user.get_username(), subject)


def _entry(user: Any, subject: Model, past_tense: str, flag: int) -> LogEntry:
    # Name a job by the number that the lists show, and not by its UUID.
    name = f"{subject.type} {subject.pk}" if isinstance(subject, Job) else str(subject)
    return LogEntry(
        user_id=user.pk,
        content_type=ContentType.objects.get_for_model(subject),
        object_id=str(subject.pk),
        object_repr=name[:200],
        action_flag=flag,
        change_message=past_tense,
    )


def entries(subjects: dict[type[Model], Iterable[object]]) -> Capped[LogEntry]:
    """Return the latest entries about some rows, named by model and key."""
    about = Q()
    for model, keys in subjects.items():
        kind = ContentType.objects.get_for_model(model)
        about |= Q(content_type=kind, object_id__in=[str(key) for key in keys])
    latest = LogEntry.objects.filter(about).select_related("user", "content_type").order_by("-pk")
    return capped.first(latest, ENTRIES_SHOWN)
