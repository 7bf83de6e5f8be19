"""Destinations for a chunk's items."""

from batchmeta.writers.base import Writer
from batchmeta.writers.files.csv import CsvWriter
from batchmeta.writers.files.jsonlines import JsonLinesWriter
from batchmeta.writers.files.parquet import ParquetWriter
from batchmeta.writers.files.xlsx import XlsxWriter
from batchmeta.writers.model.journal.missing import Missing
from batchmeta.writers.model.writer import ModelWriter

__all__ = [
    "CsvWriter",
    "JsonLinesWriter",
    "Missing",
    "ModelWriter",
    "ParquetWriter",
    "Writer",
    "XlsxWriter",
]
