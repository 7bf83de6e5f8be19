"""Leaves jobs in every state. `store.py` calls these in order, most with FAULT set."""

from datetime import timedelta

from django.core.management import call_command

import batchmeta
from batchmeta import Cron, operations, signals
from tests.release.shop import jobs
from tests.release.shop.common import CORRECTED, CSV, latest, upload, work, write_files
from tests.release.shop.jobs import copy, load, note, parted, sell, stock


def completed():
    write_files()
    call_command("migrate", run_syncdb=True, verbosity=0)
    load.run(tag="completed", file="in.csv")


def failed_and_waiting():
    load.run(tag="failed", file="in.csv")
    copy.run()
    sell.using(idempotency_key="sold").enqueue(tag="done", number=1)
    sell.enqueue(tag="retried", number=5)
    parted.enqueue()
    operations.cancel(sell.enqueue(tag="cancelled").job_id)
    sell.using(run_after=60).enqueue(tag="delayed")
    for number in (1, 2):
        keyed = sell.using(concurrency_key="k", queue="slow", priority=-1)
        keyed.enqueue(tag="keyed", number=number)
    signals.before_step.connect(lambda **_: operations.pause("slow"), weak=False)
    work()


def running():
    load.enqueue(tag="queued", file="in.csv")
    load.run(tag="running", file="in.jsonl")


def uploaded_and_stopped():
    load.run(tag="sent", file=upload("sales.csv"))

    def stop(**_):
        operations.cancel(latest("stopped").job_id)

    signals.after_chunk.connect(stop)
    load.run(tag="stopped", file="in.csv")


def failed_upload_and_postponed():
    load.run(tag="uploaded", file=upload("sales.csv"))
    note.using(queue="later").enqueue(tag="postponed", number=5)
    work("later")


def dying():
    sell.using(queue="later").enqueue(tag="unwanted", number=5)
    work("later")


def asked_to_stop():
    operations.cancel(latest("unwanted").job_id)


def since_0_2():
    new = note.using(queue="new")
    new.using(labels={"tenant": "acme"}, run_after=60).enqueue(tag="labelled")
    rated = new.using(rate=batchmeta.Rate(2, per=3600))
    rated.enqueue_many({"tag": "rated", "number": number} for number in range(1, 5))
    jobs.fan_out.using(queue="new").enqueue(tag="child", queue="new")
    for number in (1, 2, 3):
        limited = note.using(queue="slow", concurrency_key="two", concurrency=2, fair_key="acme")
        limited.enqueue(tag="limited", number=number)

    for name in ("live", "paused"):
        leap_day = Cron("0 0 29 2 *", zone="UTC", params={"tag": name})
        operations.schedule(name, "note", leap_day, expect_within=timedelta(hours=1))
    operations.pause_schedule("paused")

    failed = load.run(tag="corrected", file=upload("wrong.csv"))
    operations.restart(failed.id, {"file": upload("right.csv", CORRECTED)})
    jobs.export.run(tag="exported")
    work("new")


def previewed():
    table = batchmeta.Table(
        upload("german.csv", CSV.replace("number", "Zahl")), columns={"Zahl": "number"}
    )
    jobs.load_table.using(queue="previews", preview=True).enqueue(tag="previewed", table=table)
    work("previews")


def completed_in_mongodb():
    write_files()
    stock.run(tag="completed", file="in.csv")
    stock.run(tag="sent", file=upload("sales.csv"))


def failed_in_mongodb():
    stock.run(tag="failed", file="in.csv")
    stock.run(tag="uploaded", file=upload("sales.csv"))


def running_in_mongodb():
    stock.run(tag="running", file="in.csv")
