"""Jobs that sleep and wait for messages while the faults fall, their sender, and the checks."""

import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from threading import Event

from django.db import connections, transaction

from batchmeta import WaitTimeout, batch_job, operations
from batchmeta.exceptions import IllegalTransition
from batchmeta.models import Job, Wait, clock
from tests.chaos import points
from tests.chaos.models import Answer, Letter, Row
from tests.chaos.points import reach
from tests.chaos.site import ask

MIX = {"approved": 2}
APPROVALS = (1, 2)
OBJECTION, REGRETTED = 3, -1
PAUSE = timedelta(seconds=0.5)
TIMEOUT = timedelta(seconds=1)


@batch_job
def approved(run, tag: str):
    """Notes what it is told each time that it is called, and not only once."""

    def note(place, value=None):
        Answer.objects.create(tag=tag, place=place, value=value)

    note("start")
    run.sleep("pause", PAUSE)
    note("awake")
    for number in APPROVALS:
        note(f"approval {number}", run.wait_for("approval"))
    try:
        note("objection", run.wait_for("objection", timeout=TIMEOUT))
    except WaitTimeout:
        note("objection")
    run.step("total", lambda step: Row.objects.create(tag=tag, number=1))
    reach(points.AT_END)


@contextmanager
def sender(random):
    """Answer the jobs from another thread, for as long as the block lasts."""
    over = Event()

    def answer_all():
        try:
            while not over.wait(0.1):
                for job in ask(lambda: list(Job.objects.live().filter(type__in=MIX))):
                    # It may just have been stopped.
                    with suppress(IllegalTransition):
                        ask(partial(_answer, job, random))
        finally:
            connections.close_all()

    with ThreadPoolExecutor(1) as thread:
        answering = thread.submit(answer_all)
        try:
            yield
        finally:
            over.set()
        answering.result()


@transaction.atomic
def _answer(job, random):
    """Send the next message, before or during its wait. The transaction may last, or roll back."""
    tag, chance = job.payload["tag"], random.random()
    sent = Letter.objects.filter(tag=tag).count()
    may_object = _objections().filter(root_job_id=job.root_job_id)
    if chance < 0.03 and Job.objects.filter(status="WAITING").lock_by_id(job.pk):
        operations.cancel(job.job_id)
        operations.retry(job.job_id)
    elif chance < 0.4 and sent < len(APPROVALS):
        _send(job, "approval", APPROVALS[sent], random, longest=0.2)
    elif chance < 0.2 and sent == len(APPROVALS) and may_object.exists():
        _send(job, "objection", OBJECTION, random, longest=2 * TIMEOUT.total_seconds())


def _send(job, name, value, random, longest):
    regretted, began = random.random() < 0.2, clock.now()
    operations.send(job.job_id, name, REGRETTED if regretted else value)
    Letter.objects.create(tag=job.payload["tag"], value=value, began_at=began)
    time.sleep(random.uniform(0, longest))
    transaction.set_rollback(regretted)


def _objections():
    return Wait.objects.filter(name="objection")


def no_sleep_cut_short(load):
    for tag, answers in _answers(load):
        began, woke = (min(a.at for a in answers[place]) for place in ("start", "awake"))
        if woke - began < PAUSE:
            yield f"{tag} slept for only {woke - began}"


def each_message_taken_once(load):
    """In the order sent, and never one that was rolled back."""
    for tag, answers in _answers(load):
        for number in APPROVALS:
            if (values := {a.value for a in answers[f"approval {number}"]}) != {number}:
                yield f"{tag} got {values} for approval {number}"


def no_answer_changed(load):
    for tag, answers in _answers(load):
        for place, given in answers.items():
            if len(values := {answer.value for answer in given}) > 1:
                yield f"{tag} got each of {values} for {place}"


def the_deadline_decides(load):
    """An objection counts if it was accepted in time, whenever it committed, and else not."""
    tags = dict(Job.objects.filter(type__in=MIX).values_list("root_job_id", "idempotency_key"))
    deadlines = {tags[wait.root_job_id]: wait.deadline for wait in _objections()}
    letters = {letter.tag: letter for letter in Letter.objects.filter(value=OBJECTION)}
    for tag, answers in _answers(load):
        letter, deadline, first = letters.get(tag), deadlines[tag], answers["objection"][0]
        if first.value is None and first.at < deadline:
            yield f"{tag} timed out {deadline - first.at} early"
        elif first.value is None and letter and letter.accepted_at < deadline:
            yield f"{tag} timed out, though its objection was accepted in time"
        elif first.value is not None and not (letter and letter.began_at <= deadline):
            yield f"{tag} took {first.value}, which was rolled back or late"


def _answers(load):
    """Yield each job that has got past its waits, with what it noted at each place."""
    noted = defaultdict(lambda: defaultdict(list))
    for answer in Answer.objects.order_by("at"):
        noted[answer.tag][answer.place].append(answer)
    return ((tag, noted[tag]) for tag in load.accepted if "objection" in noted[tag])


# Each check, with damage that it has to notice.
DAMAGE = {
    the_deadline_decides: """
        DELETE FROM chaos_letter;
        INSERT INTO chaos_letter (tag, value, began_at, accepted_at)
        SELECT tag, 3, 'epoch', 'epoch' FROM chaos_order;
        UPDATE chaos_answer SET value = NULL, at = now() WHERE place = 'objection'
    """,
    no_answer_changed: """
        INSERT INTO chaos_answer (tag, place, value) SELECT tag, 'objection', 3 FROM chaos_answer
    """,
    each_message_taken_once: "UPDATE chaos_answer SET value = 1 WHERE place = 'approval 2'",
    no_sleep_cut_short: "UPDATE chaos_answer SET at = now() WHERE place = 'start'",
}
