import pytest

from batchmeta import signals, testing
from tests.docs.models import Customer
from tests.docs.pages import jobs


@pytest.fixture
def backfill(db):
    Customer.objects.bulk_create(Customer(email=f"me@Host{n}.example") for n in range(10))
    return jobs("backfill").backfill_domains


def domains():
    return list(Customer.objects.order_by("pk").values_list("domain", flat=True))


@pytest.mark.django_db(transaction=True)
def test_through_a_crash_and_at_another_pace(backfill):
    with testing.crash_after(2):
        crashed = backfill.run(chunk_size=2, pause=0.01)
    assert domains().count(None) == 6

    resumed = backfill.run(chunk_size=4, pause=0.01)
    assert (resumed.instance, resumed.steps[0].read_count) == (crashed.instance, 6)
    assert domains() == [f"host{n}.example" for n in range(10)]


def test_what_the_site_saves_meanwhile_is_kept(backfill):
    def save(**arguments):
        last = Customer.objects.latest("pk")
        Customer.objects.filter(pk=last.pk).update(domain="set.example")

    signals.before_chunk.connect(save)
    try:
        testing.run(backfill)
    finally:
        signals.before_chunk.disconnect(save)
    assert domains()[-2:] == ["host8.example", "set.example"]
