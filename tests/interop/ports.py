"""The Python counterparts of the Java program's jobs."""

from collections import Counter

from django.core.exceptions import ValidationError

from batchmeta import Retry, Skip, batch_job
from batchmeta.exceptions import ReadError
from batchmeta.readers import CsvReader, SpringFlatFile, StreamReader
from batchmeta.writers import ModelWriter
from tests.testapp.models import Row


class Bad(Exception):
    pass


class Flaky(Exception):
    pass


def java_parameters(pairs):
    """Spell {name: (Java class, Python value)} for History.java."""
    return [
        [name, java, getattr(value, "isoformat", value.__str__)()]
        for name, (java, value) in pairs.items()
    ]


def count(items, chunk_size, filter=(), bad=(), flaky=(), skip_limit=None, attempts=None):
    failures = Counter()

    def attempt(phase, item):
        failures[phase, item] += 1
        if item in dict(flaky).get(phase, ()) and failures[phase, item] <= 2:
            raise Flaky
        if item in dict(bad).get(phase, ()):
            raise Bad
        return item

    class Numbers(StreamReader):
        def records(self, position):
            for item in range((position or 0) + 1, items + 1):
                yield (ReadError("Bad") if item in dict(bad).get("read", ()) else item), item

    @batch_job(name="count")
    def job(run):
        run.chunks(
            "count",
            reader=Numbers(),
            processor=lambda item: None if item in filter else attempt("process", item),
            writer=lambda chunk: [attempt("write", item) for item in chunk],
            chunk_size=chunk_size,
            skip=skip_limit and Skip(Bad, ReadError, limit=skip_limit),
            retry=attempts and Retry(Flaky, attempts=attempts, backoff=0),
        )

    return job


def load(file, java, *, declared=False, fail=()):
    """`java` holds the options of the Java job. Only if `declared` does the reader learn them."""

    def process(item):
        if item["number"] in map(str, fail):
            raise Bad
        return None if item["number"] in map(str, java.get("filter", ())) else item

    @batch_job(name="load")
    def job(run, batch: str):
        reader = CsvReader(file, columns=["number", "tag", "pid"])
        if declared:
            reader = SpringFlatFile(
                reader,
                lines_to_skip=java.get("lines_to_skip", 1),
                comments=java.get("comment", "#"),
                multiline=java.get("multiline", False),
            )
        run.chunks(
            "load",
            reader=reader,
            processor=process,
            writer=ModelWriter(Row),
            chunk_size=2,
            skip=Skip(ReadError, ValidationError, limit=None),
        )

    return job


def load_in_java(spring, file, **options):
    return spring.load(
        job="load",
        file=file,
        table=Row._meta.db_table,
        columns=["number", "tag", "pid"],
        **{"chunk_size": 3, "parameters": [["batch", "String", "one"]], **options},
    )


def loaded():
    return sorted(Row.objects.values_list("number", flat=True))
