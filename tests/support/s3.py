"""An S3 server on loopback, and the storage "s3" in it."""

import sys

import pytest

from batchmeta import File
from tests.support.postgres import free_port
from tests.support.servers import serving


@pytest.fixture(scope="module")
def server():
    port = free_port()
    with serving(port, sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port):
        yield f"http://127.0.0.1:{port}"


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
