"""Hosts that go silent: first the workers', and then the primary's."""

import time
from concurrent.futures import ThreadPoolExecutor

from django.conf import settings
from django.db import connections

from batchmeta.databases import dialect
from batchmeta.models import Job
from benchmarks.report import table
from tests.chaos import journal
from tests.chaos.site import ask, query
from tests.chaos.strikes import MARGIN
from tests.fleet import jobs, storage
from tests.fleet.trial import FLOATING

# Where a thread of the victim's is when its packets begin to be dropped, and what takes it there.
POINTS = {
    jobs.IN_OWN_TRANSACTION: "locking",
    storage.IN_PUBLISHING: "export",
    storage.IN_UPLOAD: "export",
    jobs.IN_IMPORT: "partitioned_import",
}
# TCP sends again after about 28, 55 and 110 s, so these are bad lengths for a cut.
CUT_SECONDS = (60, 35, 60)
BACK_WITHIN = 30
SESSIONS = "SELECT query FROM pg_stat_activity WHERE client_addr = %s"


def cut(trial):
    """Cut each victim off in turn, or in the short form all at once."""
    if trial.short:
        rows = _for_each(trial.victims, lambda victim: _cut(trial, victim, settings.LEASE + 1))
    else:
        rows = [_cut(trial, *each) for each in zip(trial.victims, CUT_SECONDS, strict=True)]
    titles = ["Cut off", "For", "Jobs taken", "The last resumed after"]
    table([*titles, "Took a job again after", "On every thread after"], rows)


def _cut(trial, victim, seconds):
    catches = _for_each(POINTS, lambda point: _catch(trial, victim, point))
    # These jobs were aimed at the victim, and now any host may have them.
    trial.wait(lambda: _share_out(victim), "the jobs to change their queue")
    victim.host.cut_off()
    began = time.time()
    for catch in catches:
        catch.release()

    def taken():
        held = journal.held_at(time.time(), worker=victim.id)
        lost = journal.tenures().filter(worker=victim.id, ended__gt=began, outcome="INTERRUPTED")
        return not held and list(lost)

    tenures = trial.wait(taken, f"the recovery of the jobs on {victim.name}")
    if len(tenures) < len(POINTS):
        trial.complaints.append(f"The cut took only {len(tenures)} jobs from {victim.name}.")
    resumed = _resumption(trial, tenures) - began
    if resumed > settings.LEASE + MARGIN:
        trial.late.append(f"The work of {victim.name} resumed after {resumed:.1f} s.")
    address = victim.host.address
    trial.wait(lambda: not query(SESSIONS, address), f"the end of the sessions of {victim.name}")

    time.sleep(max(0, began + seconds - time.time()))
    victim.host.restore()
    restored = time.time()
    first, every = _comeback(trial, victim, restored)
    times = (f"{each:.1f} s" for each in (resumed, first, every))
    return [victim.name, f"{restored - began:.0f} s", len(tenures), *times]


def promotion(trial):
    """The primary goes silent for good, with a chunk open on every victim."""
    catches = _for_each(trial.victims, lambda victim: _catch(trial, victim, jobs.IN_IMPORT))
    trial.wait(lambda: all(map(_share_out, trial.victims)), "the jobs to change their queue")
    accepted = len(trial.load.accepted)
    trial.primary.host.cut_off()
    trial.primary.host.ip(f"address delete {FLOATING}")
    began = time.time()
    for catch in catches:
        catch.release()

    if not trial.standby.value("SELECT pg_promote()"):
        trial.complaints.append("The standby was not promoted.")
    trial.standby.host.ip(f"address add {FLOATING}")
    trial.hosts["pooler"].ip("neighbour flush all")  # As a gratuitous ARP would.
    promoted = time.time()
    connections.close_all()

    back = _for_each(trial.victims, lambda victim: _comeback(trial, victim, promoted))
    rows = []
    for victim, times in zip(trial.victims, back, strict=True):
        tenures = _ended(trial, victim, began)
        if lost := [tenure for tenure in tenures if tenure.outcome == "INTERRUPTED"]:
            times = (_resumption(trial, lost) - promoted, *times)
            rows.append([victim.name, len(lost), *(f"{each:.1f} s" for each in times)])
        else:
            trial.complaints.append(f"The promotion cut short no job on {victim.name}.")
    titles = ["After the promotion", "Jobs cut short", "The last resumed after"]
    table([*titles, "Took a job again after", "On every thread after"], rows)
    print(f"\nThe old primary had accepted {accepted:,} jobs.")


def _catch(trial, victim, point):
    tags = []

    def tried():
        # A job that is held at another point will not reach this one.
        coming = Job.objects.live().filter(idempotency_key__in=tags)
        if not coming.exclude(job_id__in=victim.points.held_jobs()).exists():
            tags.append(trial.load.order(POINTS[point], using=victim.aim))
        return victim.points.catch(point)

    return trial.wait(tried, f"a thread on {victim.name} that is {point}")


def _share_out(victim):
    """Move the jobs of the victim's own queue to the default one. Say whether all have moved."""
    aimed = Job.objects.live().filter(queue=victim.name)
    dialect().update_unlocked(aimed, queue="default")
    return not aimed.exists()


def _ended(trial, victim, moment):
    def ended():
        held = journal.held_at(moment, worker=victim.id)
        return all(tenure.outcome for tenure in held) and held

    return trial.wait(ended, f"the end of the claims of {victim.name}")


def _resumption(trial, tenures):
    """Return when the last of these claims' jobs had work committed by a new owner."""

    def resumed():
        times = [journal.resumed_at(tenure) for tenure in tenures]
        return all(times) and max(times)

    return trial.wait(resumed, f"the jobs of {tenures[0].worker} to resume")


def _comeback(trial, victim, since):
    """Return the seconds until the same process took a job, and until all its threads had."""
    tags = [
        trial.load.order("roll_call", using=victim.aim, call=since) for _ in range(jobs.THREADS)
    ]
    present = Job.objects.filter(idempotency_key__in=tags, status="COMPLETED", worker_id=victim.id)
    trial.wait(lambda: present.count() == len(tags), f"every thread on {victim.name}")
    claims = journal.tenures().filter(worker=victim.id, began__gt=since)
    first = ask(claims.first).began - since
    last = ask(present.order_by("completion_time").last)
    every = last.completion_time.timestamp() - since
    if (last.result == "psycopg2") != (victim.name == "psycopg2"):
        trial.complaints.append(f"The host {victim.name} runs on {last.result}.")
    if first > BACK_WITHIN:
        trial.complaints.append(f"{victim.name} took a job again only after {first:.1f} s.")
    elif every > BACK_WITHIN:
        trial.late.append(f"The threads on {victim.name} were back after {every:.1f} s.")

    def listens():
        return any(sql.startswith("LISTEN") for (sql,) in query(SESSIONS, victim.host.address))

    if victim.name != "pooled":
        trial.wait(listens, f"{victim.name} to listen again")
    return first, every


def _for_each(items, action):
    """Act on all at once, and return the results."""

    def act(item):
        try:
            return action(item)
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(items)) as threads:
        return list(threads.map(act, items))
