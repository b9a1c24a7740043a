"""The lake: its tables, its manifest, and queries over it."""

from ehrlake.lake.engine import Resources
from ehrlake.lake.lake import Lake
from ehrlake.lake.schema import TABLES

__all__ = ["TABLES", "Lake", "Resources"]
