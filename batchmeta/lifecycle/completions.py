"""The usual end of an attempt: a plain job completes, and has no history to end with it."""

from collections.abc import Sequence
from typing import Any

from django.db import DatabaseError

from batchmeta import signals
from batchmeta.databases import dialect
from batchmeta.definitions.statuses import LEASED, JobStatus
from batchmeta.lifecycle.fanout import tell_parents
from batchmeta.models import Job, clock
from batchmeta.models.compiled import Compiled, Update
from batchmeta.models.results import to_column
from batchmeta.queue import admission, transitions
from batchmeta.queue.claims import claim_of, still_claimed, still_owned

KEY_PATIENCE = 1.5


def can_complete_in_bulk(job: Job) -> bool:
    """Whether a job has no history, hook or receiver, so that `complete_many` can end it."""
    entangled = job.execution_id or job.partition or job.on_finish
    return not (entangled or signals.lineage_finished.is_heard(job.type))


def complete_many(jobs: Sequence[Job]) -> list[Job]:
    """Complete claimed jobs, each with the `result` that is set on it, in few statements.

    Return those that have to wait, because another transaction has locked their rows.
    """

    def complete_and_pass_keys() -> list[Job]:
        locked = _complete(jobs)
        admission.pass_keys(jobs)
        return locked

    if any(job.concurrency_key for job in jobs):
        try:
            return dialect().transact(complete_and_pass_keys, KEY_PATIENCE)
        except DatabaseError as error:
            # A waiting list is locked. Claims must not wait for it, so upkeep serves it later.
            if not dialect().is_contention(error):
                raise
    return _complete(jobs)


def complete_one(job: Job, *, is_last: bool = False) -> bool:
    """Do `complete_many` for one job, in the caller's transaction. Say whether its claim held.

    `is_last` says that only the commit is left, which may then be sent in the same round trip.
    If the claim has been lost, such a transaction has to roll back.
    """
    claim = Compiled(Job, **claim_of(job))
    if is_last and not job.concurrency_key:
        held = dialect().update_last(claim.update_sql(_complete_owned, result=job.result))
    elif held := bool(claim.update(_complete_owned, result=job.result)):
        admission.pass_keys([job])
    if held:
        tell_parents([job])
    return held


def _complete(jobs: Sequence[Job]) -> list[Job]:
    results = {job.pk: to_column(job.result) for job in jobs if job.result is not None}
    completed = _completed(dialect().json_by_id(results) if results else None)
    count = sum(dialect().update_unlocked(owned, **completed) for owned in still_owned(jobs))
    tell_parents(jobs)
    return still_claimed(jobs) if count < len(jobs) else []


def _complete_owned(id: Any, worker_id: Any, fencing_token: Any, result: Any) -> Update:
    return Job.objects.owned([id], worker_id, fencing_token), _completed(result)


def _completed(result: Any) -> dict[str, Any]:
    ended = {"completion_time": clock.Now(), "lease_expires_at": None, "result": result}
    return transitions.change(LEASED, JobStatus.COMPLETED, **ended)
