"""From Python 3.14, an annotation needs no quotes to name what is imported for typing alone."""

import sys
from datetime import date
from typing import TYPE_CHECKING, ClassVar

import pytest
from pydantic import BaseModel

from batchmeta import batch_job, job, testing

if TYPE_CHECKING:
    from decimal import Decimal

    from batchmeta import JobContext, Run

pytestmark = [
    pytest.mark.once,
    pytest.mark.django_db,
    pytest.mark.skipif(sys.version_info < (3, 14), reason="Needs Python 3.14."),
]


def test_the_first_argument_and_the_result_may_have_types_that_are_not_imported():
    @batch_job
    def report(run: Run, day: date) -> Decimal:
        return day.year

    @job(takes_context=True)
    def plain(context: JobContext, days: list[date] | None = None) -> Decimal | None:
        return days[0].month

    assert testing.run(report, day="2026-01-31").status == "COMPLETED"
    queued = plain.enqueue(days=["2026-01-31"])
    testing.drain()
    assert queued.current().result == 1


def test_a_parameters_type_must_be_imported():
    def plain(prices: list[Decimal]): ...

    with pytest.raises(NameError, match="Decimal"):
        job(plain)


def test_the_launch_form_shows_a_model_with_a_type_that_is_not_imported(admin_client):
    class Order(BaseModel):
        number: int
        rate: ClassVar[Decimal]

    @job(name="orders")
    def orders(order: Order): ...

    page = admin_client.get("/admin/batchmeta/catalogue/orders/launch/")
    assert "{&quot;number&quot;: 1" in page.text
