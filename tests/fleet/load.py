"""The fault run's load, with its files in S3."""

from random import Random

from django.core.files.base import ContentFile
from django.core.files.storage import storages

from batchmeta import File
from tests.chaos import jobs as usual_jobs
from tests.chaos import load
from tests.fleet import jobs

MIX = {"partitioned_import": 1, "export": 1, "atomic": 2, "plain": 1}
EXPORTS = File("exports", "s3")


class Load(load.Load):
    def __init__(self, directory):
        super().__init__(directory, Random(1), MIX)
        storages["s3"].bucket.create()
        for name, numbers in jobs.INPUTS.items():
            storages["s3"].save(name, ContentFile(load.input_file(numbers)))

    def choose(self, kind):
        definition = getattr(jobs, kind, None) or getattr(usual_jobs, kind)
        return definition, {"directory": str(EXPORTS)} if kind == "export" else {}

    def expected(self, kind, tag):
        return super().expected("chunked_import" if kind == "partitioned_import" else kind, tag)

    def download_exports(self):
        """Put them where the checks look."""
        self.exports.mkdir()
        for file in EXPORTS.listing()[1]:
            with file.open() as stream:
                (self.exports / file.base_name).write_bytes(stream.read())
