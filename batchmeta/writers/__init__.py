"""Destinations for a chunk's items."""

from batchmeta.writers.base import Writer

__all__ = ["Writer"]
