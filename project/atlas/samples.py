"""Made-up files for `import_atlas`."""

import csv
import random
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

CODES = ["".join(letters) for letters in product("QXZ", "ABCDEFGH")]
BAD_FREQUENCIES = 4


def write_samples(directory: Path, navaids: int) -> None:
    """Write the three files. A few navaids have a frequency of -1, as closed ones do."""
    directory.mkdir(parents=True, exist_ok=True)
    draw = random.Random(0)
    closed = set(draw.sample(range(navaids), BAD_FREQUENCIES))
    _write(
        directory / "countries.csv",
        "id code name continent",
        ([n, code, f"Country {code}", draw.choice(["AF", "EU"])] for n, code in enumerate(CODES)),
    )
    _write(
        directory / "regions.csv",
        "id code local_code name iso_country",
        (
            [n, f"{code}-{local:02}", f"{local:02}", f"Region {local} of {code}", code]
            for n, (code, local) in enumerate(product(CODES, range(1, 11)))
        ),
    )
    _write(
        directory / "navaids.csv",
        "id ident name type frequency_khz latitude_deg longitude_deg elevation_ft iso_country",
        (
            [
                *(n + 1, f"{n % 4096:03X}", f"Beacon {n + 1}", draw.choice(["NDB", "VOR", "DME"])),
                -1 if n in closed else draw.randint(190, 1750),
                *(round(draw.uniform(-90, 90), 5), round(draw.uniform(-180, 180), 5)),
                *(draw.randint(0, 9000), draw.choice(CODES)),
            ]
            for n in range(navaids)
        ),
    )


def _write(path: Path, header: str, rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(header.split())
        writer.writerows(rows)
