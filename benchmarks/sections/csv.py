"""Importing a CSV file"""

from functools import partial

from benchmarks import report
from benchmarks.contenders import BATCHMETA, RELEASE, RELEASED, peers_python
from benchmarks.drain import drain
from benchmarks.lab import check
from benchmarks.shop import trades

LOOP, COPY = "`csv.DictReader` and `bulk_create`, no checkpoint", "The server's COPY of the file"
TYPED, RAW = "batchmeta, a processor's typed dicts", "batchmeta, raw text"
OLD = f"batchmeta, raw text, {RELEASE}"
IMPORT_EXPORT = "django-import-export in bulk, no checkpoint"
POSTGRES_COPY = "django-postgres-copy, no validation or checkpoint"
HEADER = ["With default settings", "Rows/s", "Python CPU, µs a row", "Share of COPY"]
SKIPPED = "SELECT count(*) FROM batch_skipped_items"
DURATION = "SELECT extract(epoch FROM completion_time - execution_time)::float FROM batch_jobs"


def in_a_script(verb, database, path, table="trades", driver="imports", python=None):
    database.settle()
    return database.call(verb, str(path), table, driver=driver, python=python)


def by_a_peer(verb, database, path, table="trades"):
    return in_a_script(verb, database, path, table, "importers", peers_python())


def in_a_worker(database, path, job="import_trades", **parameters):
    """Return the seconds from the job's claim to its completion, and the worker's CPU seconds."""
    database.batch("enqueue", job, f"file={path}", *(f"{k}={v}" for k, v in parameters.items()))
    cpu = drain(database, 1)["worker µs"] / 1e6
    return database.value(DURATION), cpu


def as_upsert(skip_unchanged, database, path, **more):
    with database.connection.cursor().copy(trades.COPY) as copy:
        copy.write(path.read_bytes())
    database.execute(trades.OUTDATE)
    return in_a_worker(database, path, "upsert_trades", skip_unchanged=skip_unchanged, **more)


def after_an_undo(database, path):
    """Time the undo. Then load the rows again, for `trial` to check."""
    in_a_worker(database, path, undoable=True)
    database.batch(
        "undo", str(database.value("SELECT max(job_execution_id) FROM batch_job_execution"))
    )
    cpu = drain(database, 2)["worker µs"] * 2 / 1e6
    check("Rows left", database.value(trades.CORRECT), 0)
    seconds = database.value(f"{DURATION} ORDER BY id DESC LIMIT 1")
    in_a_script("by_server", database, path)
    return seconds, cpu


as_typed = partial(in_a_worker, typed=True)
in_small_chunks = partial(in_a_worker, chunk_size=1000)

# The way to load, the fault in the file, how many rows, and what it is compared with.
TRIALS = {
    LOOP: (partial(in_a_script, "by_hand"), None, 50_000, None),
    IMPORT_EXPORT: (partial(by_a_peer, "by_import_export"), None, 20_000, None),
    POSTGRES_COPY: (partial(by_a_peer, "by_postgres_copy"), None, 500_000, None),
    COPY: (partial(in_a_script, "by_server"), None, 500_000, None),
    "A bare COPY and COMMIT for each 1,000 lines": (
        partial(in_a_script, "by_bare_chunks"),
        None,
        500_000,
        None,
    ),
    OLD: (in_a_worker, None, 200_000, None),
    RAW: (in_a_worker, None, 500_000, (COPY, "COPY", 0.75)),
    "The same in chunks of 1,000": (in_small_chunks, None, 200_000, None),
    "The same with `atomic=True`": (
        partial(in_a_worker, atomic=True),
        None,
        500_000,
        (RAW, "raw text", 0.9),
    ),
    "The same with `undoable=True`": (
        partial(in_a_worker, undoable=True),
        None,
        500_000,
        (RAW, "raw text", 0.6),
    ),
    "Undoing that": (after_an_undo, None, 200_000, None),
    TYPED: (as_typed, None, 200_000, None),
    "1% that the processor refuses": (as_typed, "value", 200_000, (TYPED, "typed dicts", 0.5)),
    "1% that validation refuses": (in_a_worker, "value", 200_000, (RAW, "raw text", 0.5)),
    "1% that the unique index refuses": (in_a_worker, "key", 200_000, (RAW, "raw text", 0.5)),
    "An upsert in which 99% is unchanged": (partial(as_upsert, False), None, 200_000, None),
    "The same with `skip_unchanged`": (
        partial(as_upsert, True),
        None,
        200_000,
        (COPY, "COPY", 0.6),
    ),
    "The same with `missing` and `undoable`": (
        partial(as_upsert, True, whole_list=True),
        None,
        200_000,
        None,
    ),
}


def trial(lab, load, fault, rows, contender=BATCHMETA):
    rows = lab.scaled(rows)
    bad = rows // trades.BAD_EVERY if fault else 0
    path = trades.write(lab.scratch / "trades.csv", rows, fault)
    with lab.database(contender) as database:
        seconds, cpu = load(database, path)
        check("Correct rows", database.value(trades.CORRECT), rows - bad)
        check("Skipped rows", database.value(SKIPPED), bad)
    return {"rate": rows / seconds, "CPU µs": cpu / rows * 1e6}


def cells(name, found, copy):
    rate, cpu = found[name].values()
    return [name, f"{rate:,.0f}", f"{cpu:.1f}", f"{rate / found[copy]['rate']:.0%}"]


def run(lab):
    trials = {name: partial(trial, lab, *how[:3]) for name, how in TRIALS.items()}
    found = lab.medians(trials | {OLD: partial(trials[OLD], RELEASED)})
    rows = []
    for name, (*_, comparison) in TRIALS.items():
        against = [""] * 4
        if comparison:
            baseline, label, target = comparison
            ratio = found[name]["rate"] / found[baseline]["rate"]
            against = [label, *report.at_least(ratio, target)]
        rows.append([*cells(name, found, COPY), *against])
    report.table([*HEADER, "Against", "Ratio", "Target", ""], rows)
