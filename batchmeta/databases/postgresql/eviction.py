"""Ends the transactions of workers that have lost their leases, which releases their locks."""

from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.backends.base.base import BaseDatabaseWrapper

WITH_COMMIT = "/* and COMMIT */"
"""Starts a statement that is sent with its COMMIT. The server may show only a text's start."""
COMMITS = f"(query = 'COMMIT' OR starts_with(query, '{WITH_COMMIT}'))"

# A transaction that is already ending needs no eviction. Behind a pooler its connection is about
# to pass to another client, which the signal would hit instead. One that is slow to end is evicted.
ENDING_SECONDS = 1
NOT_ENDING = f"""
    NOT (({COMMITS} OR query = 'ROLLBACK')
         AND query_start > statement_timestamp() - %s * interval '1 second')
"""

# An owner is "<job_id>:<fencing token>". OFFSET 0 keeps the casts behind the pattern, and makes
# the join one index lookup for each marked backend. An atomic job cannot renew its lease while the
# server works on its COMMIT, which needs nothing more of the worker. So that is left to finish.
SUPERSEDED = """
    SELECT array_agg(application_name)
    FROM (
        SELECT application_name, state = 'active' AND {commits} AS committing,
               split_part(application_name, ':', 2)::uuid AS job_id,
               split_part(application_name, ':', 3)::bigint AS token
        FROM pg_stat_activity
        WHERE datname = current_database()
          AND application_name ~ '^batchmeta:[0-9a-f]{{32}}:[0-9]{{1,18}}$'
        OFFSET 0
    ) AS owner
    WHERE (
        SELECT job.fencing_token > owner.token OR job.fencing_token = owner.token
               AND (job.lease_expires_at IS NULL
                    OR job.lease_expires_at < statement_timestamp() AND committing IS NOT TRUE)
        FROM {jobs} AS job WHERE job.job_id = owner.job_id
    )
"""
EVICT = f"""
    SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = ANY(%s) AND {NOT_ENDING}
"""
# A session belongs to the role that logged in, so the role of `assume_role` may not end it.
# Keep that role only where it alone has been allowed to.
AS_LOGIN_ROLE = """
    SELECT set_config('role', 'none', true)
    WHERE pg_has_role(session_user, 'pg_signal_backend', 'usage')
       OR NOT pg_has_role(current_user, 'pg_signal_backend', 'usage')
"""


def evict(
    connection: BaseDatabaseWrapper, execute: Callable[..., Any], jobs: str, owner: str | None
) -> None:
    """End the transactions of `owner`, or of whoever lost a lease in the table `jobs`."""
    if owner:
        names = [f"batchmeta:{owner}"]
    else:
        names = execute(SUPERSEDED.format(jobs=connection.ops.quote_name(jobs), commits=COMMITS))
    if not names:
        return
    with transaction.atomic(connection.alias):
        execute(AS_LOGIN_ROLE)
        execute(EVICT, [names, ENDING_SECONDS])
        # Rolling back restores the role, inside a caller's transaction too.
        connection.set_rollback(True)
