"""Destinations for a chunk's items."""

from batchmeta.writers.base import Writer
from batchmeta.writers.csv import CsvWriter
from batchmeta.writers.jsonlines import JsonLinesWriter
from batchmeta.writers.model.writer import ModelWriter
from batchmeta.writers.parquet import ParquetWriter
from batchmeta.writers.xlsx import XlsxWriter

__all__ = ["CsvWriter", "JsonLinesWriter", "ModelWriter", "ParquetWriter", "Writer", "XlsxWriter"]
