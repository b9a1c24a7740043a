"""Reading extracts into a lake, and plain tables into memory."""

from ehrlake.sources.files.frames import as_arrow
from ehrlake.sources.ingestion.ingest import ingest
from ehrlake.sources.ingestion.report import IngestReport
from ehrlake.sources.options import ReadOptions
from ehrlake.sources.plain_table import read_table

__all__ = ["IngestReport", "ReadOptions", "as_arrow", "ingest", "read_table"]
