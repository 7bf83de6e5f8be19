"""For real workers, which install this package as an app."""

from batchmeta import WaitTimeout, batch_job


@batch_job
def reminded(run, seconds: float):
    run.sleep("pause", seconds)
    try:
        run.wait_for("objection", timeout=seconds)
    except WaitTimeout:
        return run.wait_for("approval")
