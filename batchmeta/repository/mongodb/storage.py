"""Keeps uploads and exports in GridFS."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from django.core.files import File as DjangoFile
from gridfs import GridFSBucket, NoFile

from batchmeta import conf
from batchmeta.databases.mongodb.client import database, outside_transaction
from batchmeta.databases.mongodb.transactions import MAJORITY
from batchmeta.repository.storage import HistoryStorage


class GridFsStorage(HistoryStorage):
    """The storage of a site whose history is in MongoDB. GridFS takes no part in transactions."""

    def download(self, name: str, target: IO[bytes]) -> None:
        with self._newest(name) as source:
            shutil.copyfileobj(source, target)

    def names_in(self, directory: str) -> Iterable[str]:
        with _bucket() as bucket:
            found = bucket.find({"filename": {"$regex": f"^{re.escape(directory)}"}})
            return {file.filename for file in found}

    def _save(self, name: str, content: "DjangoFile[bytes]") -> str:
        conf.require_writable()
        with _bucket() as bucket:
            earlier = _versions(bucket, name)
            content.seek(0)
            bucket.upload_from_stream(name, content)
            _delete(bucket, earlier)
        return name

    def delete(self, name: str) -> None:
        conf.require_writable()
        with _bucket() as bucket:
            _delete(bucket, _versions(bucket, name))

    def exists(self, name: str) -> bool:
        with _bucket() as bucket:
            return bool(_versions(bucket, name))

    def size(self, name: str) -> int:
        with self._newest(name) as file:
            return int(file.length)

    @contextmanager
    def _newest(self, name: str) -> Iterator[Any]:
        try:
            with _bucket() as bucket, bucket.open_download_stream_by_name(name) as file:
                yield file
        except NoFile:
            raise self.missing(name) from None


@contextmanager
def _bucket() -> Iterator[GridFSBucket]:
    with outside_transaction():
        yield GridFSBucket(database(), conf.table("file").upper(), write_concern=MAJORITY)


def _versions(bucket: GridFSBucket, name: str) -> list[Any]:
    return [file._id for file in bucket.find({"filename": name})]


def _delete(bucket: GridFSBucket, ids: list[Any]) -> None:
    for each in ids:
        with suppress(NoFile):
            bucket.delete(each)
