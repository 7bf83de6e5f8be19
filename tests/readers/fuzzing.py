"""Reads damaged files, which must give rows or an `InputError`, within limits on memory and time.

For a longer run than the test's: `python -m tests.readers.fuzzing FIRST_SEED COUNT`.
"""

import gzip
import io
import json
import re
import resource
import signal
import sys
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path
from random import Random
from zipfile import ZipFile

import psutil
from django.conf import settings

from batchmeta import Table
from batchmeta.exceptions import InputError
from batchmeta.readers.file import Hints
from batchmeta.readers.table import TableReader
from tests.readers.driving import read_all
from tests.readers.workbooks import binary

SAVED = Path(__file__).with_name("saved")
MORE_MEMORY = 500_000_000
CPU_SECONDS = 10
TOKEN = re.compile(rb'(?<=")[^"<>=]*(?=")|(?<=>)[^<]+|<[^<>]+>|[^,;\n]+')
ODD = [
    *b'0 -1 1 99999 4294967296 1e999 nan 1.5 XFD1048576 A1:XFD1048576 C9:A1 " "" , ; d s e'.split(),
    *(b"", b"\0", b"\r", b"\n", b"\xff\xfe", b"\xff\xff\xff\x7f", b"9" * 5000, b"_xD800_", b"["),
    *(b"Total", b"PT1H", b"9999-12-31T23:59:59.9999", b"[h]", b"0.0%", "²".encode()),
]
PARTS = re.compile(r"sheet|workbook|[sS]tyles|Strings|content|\.csv")


class TooSlow(BaseException):
    """Not an `Exception`, which a reader might report as damage."""


def originals(folder):
    files = {path.name: path.read_bytes() for path in sorted(SAVED.glob("*.*"))}
    del files["make.py"]
    files["a.xlsb"] = binary.save(folder / "a.xlsb").read_bytes()
    files["a.json"] = json.dumps([{"a": n, "b": [1.5, {"c": "é"}]} for n in range(9)]).encode()
    files["a.csv"] = b'Title, note\n\na;b;c\n"x\n""y";1,5;\n' + b"z;2;3\n" * 20
    files["a.csv.gz"] = gzip.compress(files["a.csv"], mtime=0)
    files["a.zip"] = packed({"a.csv": files["a.csv"]})
    return files


def packed(parts):
    with ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return stream.getvalue()


def damaged(data, random):
    if data.startswith(b"PK") and random.random() < 0.85:
        with ZipFile(io.BytesIO(data)) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
        name = random.choice([*filter(PARTS.search, parts)])
        return packed(parts | {name: damaged(parts[name], random)})
    for _ in range(random.randint(1, 3)):
        start = random.randrange(len(data) + 1)
        end, new = start + 1, random.randbytes(1)
        match random.randrange(6):
            case 0:
                end, new = start + random.randrange(50), b""
            case 1:
                end = start + len(new := random.choice(ODD))
            case 2 | 3 | 4 if not data.startswith(b"\xd0") and (found := TOKEN.search(data, start)):
                (start, end), new = found.span(), random.choice([*ODD, found[0] * 2])
        data = data[:start] + new + data[end:]
    return data


def run(seeds):
    """Print each failure, and return how many there were."""
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        files = originals(Path(folder))
        for seed in seeds:
            random = Random(seed)
            name = random.choice([*files])
            (path := Path(folder, name)).write_bytes(damaged(files[name], random))
            signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
            try:
                with suppress(InputError):
                    read_all(TableReader(Table(path), random.choice([Hints(), Hints(("a", "b"))])))
            except (Exception, TooSlow):
                failures += 1
                print(f"Seed {seed}, {name}:", traceback.format_exc(limit=-3))
    signal.setitimer(signal.ITIMER_PROF, 0)
    return failures


def interrupt(*_):
    raise TooSlow


if __name__ == "__main__":
    settings.configure()
    signal.signal(signal.SIGPROF, interrupt)
    limit = psutil.Process().memory_info().vms + MORE_MEMORY
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    first, count = map(int, sys.argv[1:])
    sys.exit(bool(run(range(first, first + count))))
