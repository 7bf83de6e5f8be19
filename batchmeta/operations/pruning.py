"""Deleting old jobs and history."""

from dataclasses import astuple
from datetime import timedelta

from batchmeta import conf
from batchmeta.lifecycle.prune import Pruned, Pruner


def prune(
    older_than: timedelta,
    *,
    dry_run: bool = False,
    include_unfinished: bool = False,
    include_foreign: bool = False,
) -> Pruned:
    """Delete the lineages and instances that ended more than `older_than` ago, and count them.

    Uploads and exports that nothing refers to any more go too.
    `dry_run` only counts. `include_unfinished` also deletes failed and stopped instances, with
    their checkpoints. `include_foreign` also deletes instances that another program ran.
    """
    conf.require_queue()
    pruner = Pruner(
        older_than,
        dry_run=dry_run,
        include_unfinished=include_unfinished,
        include_foreign=include_foreign,
    )
    batches = list(pruner.batches())
    return Pruned(*map(sum, zip(*map(astuple, batches), strict=True)))
