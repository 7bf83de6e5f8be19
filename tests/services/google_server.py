"""`python -m tests.services.google_server PORT`: an emulator of Google's storage."""

import sys

from gcp_storage_emulator.handlers import objects

plain_download = objects.download


def download(request, response, storage, *args, **kwargs):
    """Also send an object's `Content-Encoding`, as Google does to a client that accepts gzip."""
    found = storage.get_file_obj(request.params["bucket_name"], request.params["object_id"])
    if encoding := found.get("contentEncoding"):
        response["Content-Encoding"] = encoding
    plain_download(request, response, storage, *args, **kwargs)


if __name__ == "__main__":
    objects.download = download
    from gcp_storage_emulator.server import create_server

    create_server("127.0.0.1", int(sys.argv[1]), in_memory=True).run()
