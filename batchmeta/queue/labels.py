"""Gives a new job its labels, and stores them where `Job.objects.labelled` can find them."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from batchmeta import conf
from batchmeta.definitions import labels, middleware, registry, tenants
from batchmeta.definitions.definition import Request
from batchmeta.logs import logger
from batchmeta.models import Job, Label

ROWS_PER_INSERT = 1000


def labels_for(request: Request) -> dict[str, str]:
    """Return a request's own labels, its user's, and those that middleware adds."""
    return _labels(request, lambda each_job: each_job or not request.is_labelled)


def tenant_for(request: Request) -> str:
    """Return the tenant that a request's job gets, or "" if it gets none."""
    added = _labels(request, lambda each_job: not (each_job or request.is_labelled))
    return added.get(labels.TENANT, "")


def labels_for_schedule(request: Request) -> dict[str, str]:
    """Return the labels that a schedule keeps for its jobs, whose ticks have no caller."""
    return _labels(request, lambda each_job: not each_job)


def _labels(request: Request, applies: Callable[[bool], bool]) -> dict[str, str]:
    launcher = {} if request.user is None else {labels.USER: request.user}
    given = request.options.labels | launcher
    if not conf.get().MIDDLEWARE:
        return given
    added = dict(given)
    try:
        for on_enqueue in middleware.methods("on_enqueue"):
            returned = applies(middleware.labels_each_job(on_enqueue)) and on_enqueue(added)
            if isinstance(returned, Mapping) and returned != added:
                raise TypeError(f"{on_enqueue.__qualname__}() must change its dict in place.")
        if launcher and added.get(labels.USER) == request.user:
            del added[labels.USER]
        # Whatever the middleware leaves alone, a tenant's request cannot choose another tenant.
        if tenant := tenants.confined_to():
            added[labels.TENANT] = tenant
        return labels.validate(added) | launcher
    except Exception:
        if request.scheduled_for is None:
            raise
        # A tick has no caller to tell, and must not be lost.
        logger.exception("Middleware could not label the tick of %s", request.definition.name)
        return given


def untrusted_texts(job: Job | None) -> Iterator[tuple[str, str]]:
    """Yield the untrusted parameters of a job and of its ancestors, with their values."""
    while job and labels.UNTRUSTED in job.labels:
        definition, values = registry.runnable().get(job.type), job.parameters
        known = definition.signature.parameters if definition else {}
        # A partition has its parent's labels, but its parameters come from the job's code.
        for name in () if job.partition else labels.untrusted_among(job.labels, values):
            is_default = name in known and values[name] == known[name].default
            if isinstance(values[name], str) and not is_default:
                yield name, values[name]
        job = Job.objects.filter(pk=job.parent_id).first() if job.parent_id else None


def index_labels(jobs: Iterable[Job]) -> None:
    """Index the labels of new lineages. Call it in the transaction that inserts their jobs."""
    rows = [
        Label(root_job_id=job.root_job_id, name=name, value=value)
        for job in jobs
        for name, value in job.labels.items()
    ]
    if rows:
        Label.objects.bulk_create(rows, ROWS_PER_INSERT)


def replace_labels(job: Job, before: Mapping[str, str]) -> None:
    """Index the labels of a locked job in place of those that it had."""
    rows = Label.objects.filter(root_job_id=job.root_job_id).values_list("pk", flat=True)
    ids = [pk for name, value in before.items() for pk in rows.filter(name=name, value=value)]
    Label.objects.filter(pk__in=ids).delete()
    index_labels([job])
