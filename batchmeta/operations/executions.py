"""The operations on an execution of a batch job. Each takes the execution's id."""

from collections.abc import Collection, Mapping
from typing import Any

from batchmeta import conf
from batchmeta.databases import dialect
from batchmeta.definitions import labels
from batchmeta.definitions.statuses import RUNNING, UNSUCCESSFUL, BatchStatus
from batchmeta.definitions.tenants import unconfined
from batchmeta.imports import corrections
from batchmeta.lifecycle.cancel import cancel_locked
from batchmeta.lifecycle.recovery import recover_execution
from batchmeta.models import Job
from batchmeta.operations import jobs, rules
from batchmeta.operations.rules import ExecutionState
from batchmeta.queue import lineages
from batchmeta.reports.history import find_execution
from batchmeta.repository import get_repository
from batchmeta.repository.records import Execution


def stop(execution_id: int) -> Execution:
    """Ask an execution to stop after its current chunk, and return it. `restart` resumes it.

    If the execution has just been recovered, its next attempt is cancelled instead.
    """
    conf.require_writable()
    state = ExecutionState(find_execution(execution_id))
    with unconfined():
        rules.EXECUTION["stop"].check(state)
        if state.live_attempt:
            jobs.cancel(state.live_attempt.job_id)
        elif not get_repository().change_status(execution_id, RUNNING, BatchStatus.STOPPING):
            raise rules.wrong_status(find_execution(execution_id), "stop")
    return find_execution(execution_id)


def restart(
    execution_id: int, parameters: Mapping[str, Any] | None = None, *, accept_changes: bool = False
) -> Job:
    """Queue an attempt that resumes a failed or stopped execution's instance, and return it.

    `parameters` replaces files with corrected ones, and any values that do not identify. The
    attempt fails if a corrected file differs in records that are committed, unless `accept_changes`
    says to go on without loading those changes.
    """
    return restart_with(execution_id, parameters, (), accept_changes=accept_changes)


def restart_with(
    execution_id: int,
    parameters: Mapping[str, Any] | None,
    untrusted: Collection[str],
    *,
    accept_changes: bool = False,
) -> Job:
    """Do `restart` with a user's parameters, of which the `untrusted` may not be used as paths."""
    conf.require_queue()
    state = ExecutionState(find_execution(execution_id))
    rules.EXECUTION["restart"].check(state)
    attempt = state.attempt
    assert attempt

    def add_attempt() -> Job:
        latest = lineages.lock_latest(attempt)
        rules.JOB["retry"].check(latest)
        corrected = corrections.corrected_columns(latest, parameters) if parameters else {}
        corrected["labels"] = labels.with_untrusted(latest.labels, untrusted)
        return lineages.start_again(latest, accepts_changes=accept_changes, **corrected)

    with unconfined():
        return dialect().transact(add_attempt)


def abandon(execution_id: int) -> Execution:
    """Close a failed or stopped execution's instance for good, and return the execution.

    A restart that is still queued is cancelled. What the instance has written stays.
    """
    conf.require_writable()
    execution = find_execution(execution_id)

    def close() -> None:
        state = ExecutionState(execution)
        # Locked, so that no worker starts the restart between the check and the change.
        state.live_job = state.live_job and lineages.lock_latest(state.live_job)
        rules.EXECUTION["abandon"].check(state)
        if state.live_job:
            cancel_locked(state.live_job)
        if not get_repository().change_status(execution_id, UNSUCCESSFUL, BatchStatus.ABANDONED):
            raise rules.wrong_status(find_execution(execution_id), "abandon")

    with unconfined():
        dialect().transact(close) if conf.has_queue() else close()
    return find_execution(execution_id)


def recover(execution_id: int, *, force: bool = False) -> Execution:
    """End a running execution whose process is dead, so that its instance can go on.

    While the lease is valid this needs `force`. The worker, if alive, then commits nothing more.
    """
    state = ExecutionState(find_execution(execution_id), force=force)
    with unconfined():
        rules.EXECUTION["recover"].check(state)
        recover_execution(state.execution, state.attempt)
    return find_execution(execution_id)
