"""An application's jobs and calls, for type checkers. Each line marked `wrong` is reported."""

from pathlib import Path
from typing import Any, assert_type

from pydantic import SecretStr

from batchmeta import File, JobContext, Retry, Run, Secret, StepFailed, StepOutcome, batch_job, job
from batchmeta.models import Job
from batchmeta.repository.records import Execution


@job
def welcome(customer_id: int, note: str = "") -> None: ...


@job(retry=Retry(), atomic=True)
def charge(order_id: int, *, extras: dict[str, Any] | None = None) -> int:
    return order_id


@job
async def ping(url: str) -> None: ...


@job(takes_context=True)
def export(context: JobContext, month: int) -> None: ...


@batch_job
def settle(run: Run, day: int) -> None: ...


@batch_job(repeatable=True)
def rebuild(run: Run, full: bool = False) -> None: ...


@batch_job
def bare_run(run, day: int) -> None: ...  # type: ignore[no-untyped-def]


@batch_job
def load(run: Run, file: File) -> None: ...


@batch_job(non_identifying=["file"])
def reload(run: Run, shop: int, day: int, file: File | None = None) -> None: ...


@job
def sync(token: Secret[str], shop: int) -> None: ...


@job(takes_context=True)
def push(context: JobContext, shop: int, token: SecretStr) -> None: ...


@job
def merge(files: list[File]) -> None: ...


@job
def sign(*, token: Secret[str]) -> None: ...


@job
def untyped(anything): ...  # type: ignore[no-untyped-def]


async def right(failure: StepFailed) -> None:
    assert_type(welcome.enqueue(customer_id=1), Job)
    assert_type(await welcome.aenqueue(customer_id=1, note="Hello"), Job)
    assert_type(welcome.using(priority=1).enqueue(customer_id=1), Job)
    assert_type(welcome.enqueue_many([{"customer_id": 1}]), list[Job])
    assert_type(charge.enqueue(order_id=1, extras={"gift": True}), Job)
    assert_type(ping.enqueue(url="/"), Job)
    assert_type(export.enqueue(month=1), Job)
    assert_type(settle.enqueue(day=1), Job)
    assert_type(settle.run(day=1), Execution)
    assert_type(rebuild.using(queue="slow").run(), Execution)
    assert_type(bare_run.enqueue(day=1), Job)
    assert_type(untyped.enqueue(anything=1), Job)
    assert_type(failure.outcome, StepOutcome)


def converted() -> None:
    assert_type(load.enqueue(file="a.csv"), Job)
    assert_type(load.run(file=Path("a.csv")), Execution)
    assert_type(load.enqueue(file=File("a.csv")), Job)
    assert_type(reload.enqueue(shop=1, day=2, file="a.csv"), Job)
    assert_type(sync.enqueue(token="hunter2", shop=1), Job)
    assert_type(push.enqueue(shop=1, token="hunter2"), Job)
    assert_type(merge.enqueue(files=[File("a.csv")]), Job)
    assert_type(sign.enqueue(token=Secret("hunter2")), Job)


async def mistaken(run: Run, context: JobContext) -> None:
    welcome.enqueue(custmer_id=1)  # wrong
    welcome.enqueue(customer_id="one")  # wrong
    welcome.enqueue()  # wrong
    await welcome.aenqueue(custmer_id=1)  # wrong
    await welcome.aenqueue(customer_id="one")  # wrong
    welcome.using(priority=1).enqueue(custmer_id=1)  # wrong
    welcome.using(priority=1).enqueue(customer_id="one")  # wrong
    welcome.using(priorty=1)  # wrong
    charge.enqueue(order_id=1, extra={})  # wrong
    charge.enqueue(order_id=None)  # wrong
    ping.enqueue(url=1)  # wrong
    export.enqueue(month="May")  # wrong
    export.enqueue(context=context, month=1)  # wrong
    settle.enqueue(dy=1)  # wrong
    settle.enqueue(run=run, day=1)  # wrong
    settle.run(dy=1)  # wrong
    settle.run(day="Monday")  # wrong
    rebuild.using(queue="slow").run(full="yes")  # wrong
    bare_run.enqueue(dy=1)  # wrong


def right_but_reported() -> None:
    """The limits that the docs state. Giving a `File` or a `Secret` satisfies the checker."""
    merge.enqueue(files=["a.csv"])  # wrong
    sign.enqueue(token="hunter2")  # wrong
