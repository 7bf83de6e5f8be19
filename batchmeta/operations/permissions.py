"""Who may do what. The admin and the API both ask here."""

from collections.abc import Mapping
from typing import Any

from django.apps import AppConfig
from django.apps import apps as global_apps
from django.db import router
from django.db.backends.utils import truncate_name

from batchmeta.definitions import middleware, registry
from batchmeta.definitions.labels import USER
from batchmeta.models import Job
from batchmeta.reports import undoing

OPERATIONS: Mapping[str, str] = {
    "stop": "batchmeta.stop_jobexecution",
    "restart": "batchmeta.restart_jobexecution",
    "abandon": "batchmeta.abandon_jobexecution",
    "recover": "batchmeta.recover_jobexecution",
    "undo": "batchmeta.undo_jobexecution",
    "cancel": "batchmeta.cancel_job",
    "retry": "batchmeta.retry_job",
    "send": "batchmeta.send_message",
    "pause": "batchmeta.pause_queue",
    "resume": "batchmeta.resume_queue",
}
SCHEDULE_OPERATIONS: Mapping[str, str] = {
    verb: f"batchmeta.{verb}_schedule"
    for verb in ("add", "change", "delete", "pause", "resume", "run")
}
"""Each of these also needs the permission to launch the schedule's job."""
LAUNCH_ANY = "batchmeta.launch_job"
VIEW_JOB = "batchmeta.view_job"
VIEW_EXECUTION = "batchmeta.view_jobexecution"


def launch_codename(name: str) -> str:
    """Return the codename of the permission to launch one job."""
    return truncate_name(f"launch_job_{name}", 100, hash_len=8)


def may_launch(user: Any, name: str) -> bool:
    """Whether a user may launch the job of this name."""
    return any(map(user.has_perm, [LAUNCH_ANY, f"batchmeta.{launch_codename(name)}"]))


def launch_name(job: Job) -> str:
    """Return the name under which a job is launched, and so permitted, today."""
    return launch_name_of(job.type)


def launch_name_of(type: str) -> str:
    """Do `launch_name` for the name under which jobs are stored."""
    previewed = registry.previewed(type)
    return previewed.name if previewed else registry.current_name(type)


def is_own(user: Any, job: Job) -> bool:
    """Whether this user launched the job."""
    label = job.labels.get(USER)
    return label is not None and label == middleware.launcher_label(user, job.tenant)


def may_follow(user: Any, job: Job) -> bool:
    """Whether a user may see a job's error, counters, skipped items and files."""
    tenant = middleware.current_tenant()
    if tenant != job.tenant and (tenant or not middleware.is_operator(user)):
        return False
    is_batch = job.instance_key is not None
    return is_own(user, job) or bool(user.has_perm(VIEW_EXECUTION if is_batch else VIEW_JOB))


def may_continue(user: Any, job: Job) -> bool:
    """Whether a user may confirm a preview, or restart a job with other parameters."""
    if undoing.undone_instance(job) is not None:
        imported = undoing.undone_job(job)
        # A model admin's undo runs with the permissions of whoever launched it.
        is_borrowed = launch_name(job) != undoing.ANY and not is_own(user, job)
        return bool(imported and may_undo(user, imported) and not is_borrowed)
    name = launch_name(job)
    is_operator = may_follow(user, job) and user.has_perm(OPERATIONS["restart"])
    may = name in registry.definitions and may_launch(user, name)
    return may and (is_own(user, job) or is_operator)


def may_undo(user: Any, job: Job) -> bool:
    """Whether a user may undo what a batch job has written."""
    is_operator = may_follow(user, job) and user.has_perm(OPERATIONS["undo"])
    return bool(is_operator or (is_own(user, job) and may_continue(user, job)))


def create_launch_permissions(
    sender: AppConfig, using: str, apps: Any = global_apps, **kwargs: Any
) -> None:
    """After `migrate`, give each definition a permission that launches it alone."""
    try:
        permission = apps.get_model("auth", "Permission")
        content_type = apps.get_model("contenttypes", "ContentType")
    except LookupError:
        return
    if not router.allow_migrate_model(using, permission):
        return
    job, _ = content_type.objects.using(using).get_or_create(app_label=sender.label, model="job")
    permissions = permission.objects.using(using)
    existing = set(permissions.filter(content_type=job).values_list("codename", flat=True))
    permissions.bulk_create(
        permission(content_type=job, codename=launch_codename(name), name=f"Can launch {name}")
        for name in registry.definitions
        if launch_codename(name) not in existing
    )
