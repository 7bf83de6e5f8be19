"""Importing through a model's own `save()`, and through the admin"""

from functools import partial

from benchmarks import report
from benchmarks.contenders import BATCHMETA, WITH_ADMIN
from benchmarks.drain import drain
from benchmarks.sections import csv
from benchmarks.shop import trades

PEER = "django-import-export with its default settings"


def in_the_admin(model, database, path):
    database.call("enqueue", model, str(path), driver="mixin")
    cpu = drain(database, 1)["worker µs"] / 1e6
    return database.value(csv.DURATION), cpu


def updating(load, database, path):
    with database.connection.cursor().copy(trades.COPY) as copy:
        copy.write(path.read_bytes())
    database.execute("UPDATE shop_trade SET quantity = -1")
    return load(database, path)


saving = partial(csv.in_a_worker, job="save_trades")
by_form = partial(in_the_admin, "OwnTrade")
# The way to load, how many rows, who loads them, and the least ratio to the peer.
TRIALS = {
    PEER: (partial(csv.by_a_peer, "by_import_export_defaults"), 3000, BATCHMETA, None),
    "A bare loop of `clean_fields()` and `save()`": (
        partial(csv.in_a_script, "by_save"),
        10_000,
        BATCHMETA,
        None,
    ),
    "batchmeta, a model with its own `save()`": (saving, 10_000, BATCHMETA, 4),
    "The same, changing stored rows": (partial(updating, saving), 10_000, BATCHMETA, None),
    "The mixin, with a form and `save_model()`": (by_form, 3000, WITH_ADMIN, 1),
    "The same admin, changing stored rows": (partial(updating, by_form), 3000, WITH_ADMIN, None),
    "The mixin on a plain model, with history": (
        partial(in_the_admin, "Trade"),
        100_000,
        WITH_ADMIN,
        None,
    ),
}


def run(lab):
    found = lab.medians(
        {
            name: partial(csv.trial, lab, load, None, rows, contender)
            for name, (load, rows, contender, _) in TRIALS.items()
        }
    )
    lines = []
    for name, (*_, target) in TRIALS.items():
        ratio = found[name]["rate"] / found[PEER]["rate"]
        against = report.at_least(ratio, target) if target else [f"{ratio:.2f}x", "", ""]
        lines.append([name, f"{found[name]['rate']:,.0f}", *against])
    report.table(["", "Rows/s", "Against the peer", "Target", ""], lines)
