"""Ways to split work for `run.partitions`. Each is called only when its step first starts."""

import os
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

from django.db.models import QuerySet

from batchmeta.files import File

__all__ = ["files", "key_ranges"]

Partitioner = Callable[[], list[dict[str, Any]]]
Files = Iterable[File | str | os.PathLike[str]]


def key_ranges(queryset: QuerySet[Any], count: int) -> Partitioner:
    """Split rows into up to `count` equal shares: `first` and `last`, for `pk__range`."""
    if count < 1:
        raise ValueError("key_ranges() needs a count of at least 1.")

    def split() -> list[dict[str, Any]]:
        remaining = keys = queryset.order_by("pk").values_list("pk", flat=True).distinct()
        total = keys.count()
        bounds = sorted({total * share // count for share in range(count + 1)})
        ranges = []
        for start, end in pairwise(bounds):
            if (first := remaining.first()) is None:
                break
            # The last range runs to the end, whatever has come or gone since the count.
            inner = list(remaining[end - start - 1 : end - start]) if end < total else []
            ranges.append({"first": first, "last": inner[0] if inner else keys.last()})
            remaining = keys.filter(pk__gt=ranges[-1]["last"])
        return ranges

    return split


def files(paths: Files | Callable[[], Files]) -> Partitioner:
    """One partition for each file, as `file`, in the order of their names."""
    if isinstance(paths, str | os.PathLike | File):
        raise TypeError("files() takes several files, such as Path(folder).glob('*.csv').")

    def split() -> list[dict[str, Any]]:
        found = map(File.of, paths() if callable(paths) else paths)
        return [{"file": file} for file in sorted(found, key=str)]

    return split
