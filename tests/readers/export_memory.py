"""`python -m tests.readers.export_memory PATH` exports large rows, and prints its peak in MB."""

import sys

import django

from tests.support.memory import peak_megabytes

if __name__ == "__main__":
    django.setup()
    from django.db.models import F, TextField, Value
    from django.db.models.functions import Repeat

    from batchmeta import batch_job
    from batchmeta.writers import ParquetWriter
    from tests.testapp.models import Row

    @batch_job
    def export(run):
        rows = Row.objects.annotate(
            text=Repeat(Value("x" * 1000), F("number"), output_field=TextField())
        )
        run.chunks("by id", reader=rows.values("text"), writer=ParquetWriter(sys.argv[1]))
        run.chunks("sorted", reader=rows.order_by("number"), writer=len)

    assert export.run().status == "COMPLETED"
    print(peak_megabytes())
