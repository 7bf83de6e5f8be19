"""An import of three related files, in the format that ourairports.com publishes."""

from pathlib import Path

from django.core.exceptions import ValidationError
from django.db.models import Count

from batchmeta import Run, Skip, Step, Table, batch_job
from batchmeta.exceptions import ReadError
from batchmeta.readers import CsvReader
from batchmeta.writers import ModelWriter
from project.atlas.models import Country, Navaid, Region

# The file's heading, and the field that it goes to. `country__code` finds a country by its code.
REGION_COLUMNS = {
    "code": "code",
    "local_code": "local_code",
    "name": "name",
    "iso_country": "country__code",
}
NAVAID_COLUMNS = {
    "id": "id",
    "ident": "ident",
    "name": "name",
    "type": "type",
    "frequency_khz": "frequency_khz",
    "latitude_deg": "latitude_deg",
    "longitude_deg": "longitude_deg",
    "elevation_ft": "elevation_ft",
    "iso_country": "country__code",
}


@batch_job(non_identifying={"chunk_size"})
def import_atlas(run: Run, directory: str, chunk_size: int = 1000) -> None:
    """Load countries.csv, regions.csv and navaids.csv from a directory.

    Rows that exist are updated, so a newer edition can be loaded over an older one.
    """
    folder = Path(directory)
    run.chunks(
        "countries",
        reader=CsvReader(folder / "countries.csv", columns=["code", "name", "continent"]),
        writer=ModelWriter(Country, on_conflict="update", unique_fields=["code"]),
        chunk_size=chunk_size,
    )
    run.chunks(
        "regions",
        reader=CsvReader(folder / "regions.csv", columns=REGION_COLUMNS),
        writer=ModelWriter(Region, on_conflict="update", unique_fields=["code"]),
        chunk_size=chunk_size,
    )
    run.chunks(
        "navaids",
        reader=CsvReader(folder / "navaids.csv", columns=NAVAID_COLUMNS),
        writer=ModelWriter(Navaid, on_conflict="update"),
        chunk_size=chunk_size,
        skip=Skip(ReadError, ValidationError, limit=100),
    )
    run.step("summarise", summarise)


@batch_job
def import_countries(run: Run, table: Table) -> None:
    """Load a table with the columns code, name and continent. Bad rows are set aside."""
    run.chunks(
        "countries",
        reader=table,
        writer=ModelWriter(
            Country, on_conflict="update", unique_fields=["code"], fields=["name", "continent"]
        ),
        skip=Skip(ReadError, ValidationError, limit=100),
    )


def summarise(step: Step) -> None:
    regions = dict(Region.objects.values_list("country").annotate(Count("pk")))
    navaids = dict(Navaid.objects.values_list("country").annotate(Count("pk")))
    countries = list(Country.objects.all())
    for country in countries:
        country.region_count = regions.get(country.pk, 0)
        country.navaid_count = navaids.get(country.pk, 0)
    Country.objects.bulk_update(countries, ["region_count", "navaid_count"])
    step.context["countries_with_navaids"] = len(navaids)
