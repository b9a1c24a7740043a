"""Reading extracts into a lake, and plain tables into memory."""

from ehrlake.sources.frames import as_arrow
from ehrlake.sources.ingestion import ingest
from ehrlake.sources.options import ReadOptions
from ehrlake.sources.plain import read_table
from ehrlake.sources.report import IngestReport

__all__ = ["IngestReport", "ReadOptions", "as_arrow", "ingest", "read_table"]
