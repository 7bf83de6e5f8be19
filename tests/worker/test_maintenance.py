import pytest
from django.db import InternalError, connection

from batchmeta.models import Worker
from batchmeta.worker.heartbeat import Heartbeat
from batchmeta.worker.maintenance import Maintenance


@pytest.mark.db("postgresql")
@pytest.mark.django_db(transaction=True)
def test_a_worker_that_starts_on_a_read_only_server_is_listed_as_soon_as_it_can_be():
    maintenance = Maintenance((), Heartbeat("worker", (), 1))
    with connection.cursor() as cursor:
        cursor.execute("SET default_transaction_read_only = on")
    with pytest.raises(InternalError):
        maintenance.run_once()
    with connection.cursor() as cursor:
        cursor.execute("RESET default_transaction_read_only")
    maintenance.run_once()
    assert Worker.objects.get().pk == "worker"
