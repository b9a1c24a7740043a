"""Opening a source of any form, and knowing it again by its content."""

from collections.abc import Collection

from xxhash import xxh3_64_hexdigest

from ehrlake.sources.files.delimited import open_text
from ehrlake.sources.files.frames import open_frame, open_parquet
from ehrlake.sources.files.raw_table import RawTable
from ehrlake.sources.files.source import Source
from ehrlake.sources.options import ReadOptions

FORMS_READ = "CSV, TSV or other delimited text (also compressed or in a zip), Parquet and xlsx"


def open_source(
    source: Source, options: ReadOptions, known: Collection[str] = (), *, athena: bool = False
) -> RawTable:
    """A source as a table. `known` (squeezed) column names help to find a header under a title."""
    if source.form == "frame":
        return open_frame(source)
    if source.form == "parquet":
        return open_parquet(source)
    encoding = "utf-8" if source.form == "sheet" else options.encoding
    return open_text(source, encoding, known, athena=athena)


def opening_digest(source: Source) -> str:
    """A digest of the first bytes. Where it is new, so is the source, without reading it all."""
    with source.open() as file:
        return xxh3_64_hexdigest(file.read(2**16))
