"""What the admin and the commands say of a sleep, a wait, and a message for one."""

from django.utils.translation import gettext as _

from batchmeta.exceptions import WaitTimeout
from batchmeta.models import Job, Message, Wait, clock


def is_over(wait: Wait) -> bool:
    """Whether it is too late to answer a wait."""
    return bool(wait.deadline and wait.deadline <= clock.now()) or wait.answers().exists()


def wording(wait: Wait) -> str:
    """Say what the job in a wait does, with places for `{name}`, `{step}` and `{time}`."""
    if wait.name and wait.answers().exists():
        return _("Its wait in the step {step} has been answered, and it is about to continue.")
    if wait.awaits_sender:
        return _(
            "Its wait in the step {step} ran out at {time}, but a transaction that has sent the "
            "message {name} is still open. It continues when that commits or rolls back."
        )
    if wait.deadline and wait.deadline <= clock.now():
        return _("Its wait in the step {step} ran out at {time}, and it is about to continue.")
    if not wait.name:
        return _("It sleeps in the step {step} until {time}.")
    if wait.deadline:
        return _("It waits for the message {name} until {time}.")
    return _("It waits for the message {name}, with no time limit.")


def describe(wait: Wait) -> str:
    """Return `wording` as plain text."""
    time = wait.deadline and clock.spelled(wait.deadline)
    return wording(wait).format(name=repr(wait.name), step=repr(wait.step_name), time=time)


def why_ended(wait: Wait, other_than: Message | None = None) -> str:
    """Say why a wait takes no further message, or none `other_than` its answer. Else return ""."""
    answer = wait.message_id or wait.answers().values_list("pk", flat=True).first()
    if other_than and answer == other_than.pk:
        return ""
    if answer:
        return _("“%(step)s” has already been answered.") % {"step": wait.step_name}
    if wait.deadline and wait.deadline <= clock.now():
        values = {"step": wait.step_name, "time": clock.spelled(wait.deadline)}
        return _("It is too late for “%(step)s”, whose time ran out at %(time)s.") % values
    return ""


def why_missed(message: Message) -> str:
    """Say why the latest wait of its name does not take a message, or return ""."""
    wait = Wait.objects.filter(root_job_id=message.root_job_id, name=message.name).last()
    return why_ended(wait, message) if wait else ""


def has_timed_out(job: Job) -> bool:
    """Whether an attempt has failed with an uncaught `WaitTimeout`."""
    return job.error_type.endswith(f".{WaitTimeout.__name__}")
