"""The tables that a source may hold, going by its own name and its folders'."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

from ehrlake.sources.files.header import plain_name
from ehrlake.sources.files.source import Source
from ehrlake.sources.layouts import LAYOUTS
from ehrlake.sources.layouts.layout import Layout, SourceTable
from ehrlake.sources.layouts.omop import CORE_TABLES, OMOP

_SHARD = r"(?:_?(?:part|shard|chunk|batch|file|copy|csv|tsv|txt|snappy|\d))*"


class Naming(IntEnum):
    """How a name points to a table, the surest first."""

    EXACT = 0  # With nothing but shard numbers beside the table's name.
    LOOSE = 1
    UNNAMED = 2


@dataclass(frozen=True)
class Candidate:
    """A table that a source may hold. `depth` is 0 if its own name says so, 1 its folder's, ..."""

    layout: Layout
    table: SourceTable
    naming: Naming
    depth: int


def candidates_of(source: Source) -> Iterator[Candidate]:
    """The tables that the source may hold, those of its nearest name first."""
    for depth, name in enumerate(source.names):
        for layout, table, naming in _tables_named(re.sub(r"\d+", "0", plain_name(name))):
            yield Candidate(layout, table, naming, depth)
    for layout in LAYOUTS:
        for table in layout.tables:
            if table.anywhere or (source.named and layout is OMOP):
                yield Candidate(layout, table, Naming.UNNAMED, len(source.names))


@cache
def _tables_named(name: str) -> list[tuple[Layout, SourceTable, Naming]]:
    """The tables whose name is in `name`, exact and long names first. Each number is a 0."""
    found, letters = [], name.replace("_", "")
    for layout in LAYOUTS:
        for table in layout.tables:
            for own in (table.name, *table.aliases):
                words = re.sub(r"\d+", "0", plain_name(own)).replace("_", "_?")
                if words.replace("_?", "") not in letters:  # Spares compiling hundreds of patterns.
                    continue
                if re.fullmatch(words + _SHARD, name):
                    found.append((Naming.EXACT, -len(own), layout, table))
                elif re.search(rf"(?<![a-z]){words}s?(?![a-z])", name):
                    found.append((Naming.LOOSE, -len(own), layout, table))
    found.sort(key=lambda match: match[:2])
    return [(layout, table, naming) for naming, _, layout, table in found]


def is_meant(candidate: Candidate, source: Source) -> bool:
    """Whether the name leaves no doubt that the source is to be this table."""
    if candidate.naming != Naming.EXACT:
        return False
    if candidate.depth:  # A table's folder may also hold a README.
        is_shard = source.form == "parquet" or bool(re.search(r"\d", source.names[0]))
        if not is_shard or (candidate.depth > 1 and source.form != "parquet"):
            return False
    return candidate.layout.is_mapped or candidate.table.name in CORE_TABLES
