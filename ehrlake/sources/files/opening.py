"""Opening a source of any form as a table."""

from collections.abc import Collection

from ehrlake.sources.files.delimited import open_text
from ehrlake.sources.files.frames import open_frame, open_parquet
from ehrlake.sources.files.raw_table import RawTable
from ehrlake.sources.files.source import Source
from ehrlake.sources.options import ReadOptions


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
