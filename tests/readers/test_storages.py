"""Files in S3, through django-storages and a server on loopback."""

import gzip
import socket
import subprocess
import sys
import tracemalloc

import pytest

from batchmeta import File
from batchmeta.definitions import files
from batchmeta.readers import CsvReader
from tests.readers.driving import position_after, read_all
from tests.support.processes import wait_until

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def server():
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    command = [sys.executable, "-m", "moto.server", "-H", address[0], "-p", str(address[1])]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(listens)
            yield "http://{}:{}".format(*address)
        finally:
            process.kill()


@pytest.fixture
def upload(server, settings, monkeypatch):
    import boto3  # Slow, and the runs on other databases collect this module too.

    # Given keys and a given endpoint keep boto from looking for either anywhere else.
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    place = {"endpoint_url": server, "region_name": "us-east-1"}
    options = {"bucket_name": "files", "access_key": "test", "secret_key": "test", "gzip": True}
    s3 = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options | place}
    settings.STORAGES = settings.STORAGES | {"s3": s3}
    client = boto3.client("s3", aws_access_key_id="test", aws_secret_access_key="test", **place)
    client.create_bucket(Bucket="files")

    def upload(name, content, **headers):
        client.put_object(Bucket="files", Key=name, Body=content, **headers)
        return File(name, "s3")

    return upload


def test_one_row_does_not_take_the_size_of_the_file_in_memory(upload, monkeypatch):
    monkeypatch.setattr(files, "MAX_DOWNLOAD_IN_MEMORY", 100_000)
    read_all(CsvReader(upload("small.csv", b"a,b\n1,2\n")))
    reader = CsvReader(upload("large.csv", b"a,b\n" + b"1,2\n" * 10_000_000))
    tracemalloc.start()
    try:
        assert next(reader.read(None)) == {"a": "1", "b": "2"}
        assert tracemalloc.get_traced_memory()[0] < 4_000_000
    finally:
        tracemalloc.stop()
        reader.close()


@pytest.mark.parametrize("headers", [{}, {"ContentEncoding": "gzip"}])
def test_a_gz_reads_whether_or_not_the_storage_decompresses_it(upload, headers):
    file = upload("in.csv.gz", gzip.compress(b"a,b\n1,2\n3,4\n"), **headers)
    assert read_all(CsvReader(file), position_after(CsvReader(file), 1)) == [{"a": "3", "b": "4"}]
