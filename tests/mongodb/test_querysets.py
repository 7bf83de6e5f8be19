import pytest

from batchmeta import testing
from batchmeta.writers import ModelWriter
from tests.engine.jobs import one_step
from tests.engine.test_checkpoints import crash
from tests.engine.test_edited_rows import add_ten, amounts, lists
from tests.testapp.models import Strict

pytestmark = [pytest.mark.db("mongodb"), pytest.mark.usefixtures("mongodb")]


@pytest.mark.django_db(transaction=True)
def test_a_sorted_queryset_resumes_from_a_list_beside_the_history():
    Strict.objects.bulk_create(Strict(number=n, amount=n) for n in range(7))
    writer = ModelWriter(Strict, update_fields=["amount"])
    job = one_step(reader=Strict.objects.order_by("amount"), processor=add_ten, writer=writer)
    crash(job)
    assert len(lists()) == 1
    testing.run(job)
    assert (amounts(), lists()) == ([*range(10, 17)], [])
