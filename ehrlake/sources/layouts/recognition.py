"""Which table of which layout each source holds, by its name and its header."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import PurePath

from ehrlake.errors import EhrlakeError
from ehrlake.sources.files.header import plain_name
from ehrlake.sources.files.opening import open_source
from ehrlake.sources.files.raw_table import RawTable
from ehrlake.sources.files.source import FORMS_READ, Source
from ehrlake.sources.layouts import LAYOUTS
from ehrlake.sources.layouts.layout import Layout, SourceTable
from ehrlake.sources.layouts.omop import CORE_TABLES, OMOP, VOCABULARY_TABLES
from ehrlake.sources.options import ReadOptions

# How a name points to a table. `exact` allows only shard numbers beside the table's name.
_EXACT, _LOOSE, _UNNAMED = range(3)
_SHARD = r"(?:_?(?:part|shard|chunk|batch|file|copy|csv|tsv|txt|snappy|\d))*"


@dataclass(frozen=True)
class Candidate:
    """A table that a source may hold. `depth` is 0 if its own name says so, 1 its folder's, ..."""

    layout: Layout
    table: SourceTable
    naming: int
    depth: int


@dataclass(frozen=True)
class Recognised:
    """A source and its table, or the reason why it has none."""

    source: Source
    raw: RawTable | None = None
    layout: Layout | None = None
    table: SourceTable | None = None
    reason: str = ""


def recognise(sources: Sequence[Source], options: ReadOptions) -> list[Recognised]:
    """Each source's table. They are OMOP's, or those of one other layout with OMOP's beside.

    A file that is plainly meant as a table and cannot be read as it is an error: left out, its
    rows would pass for missing data.
    """
    examined = [_examine(source, options) for source in sources]
    votes: Counter[Layout] = Counter()
    for raw, candidates in examined:
        if isinstance(raw, RawTable):
            telling = (c for c in candidates if c.layout.is_mapped and not c.table.accessory)
            votes.update({c.layout for c in telling if _fits(raw, c)})
    layout = max(
        (layout for layout in LAYOUTS if votes[layout]),
        key=lambda layout: (votes[layout], _columns_met(layout, examined)),
        default=OMOP,
    )
    chosen = [
        _choose(source, raw, candidates, layout)
        for source, (raw, candidates) in zip(sources, examined, strict=True)
    ]
    return list(_without_stages(chosen))


def _without_stages(files: Sequence[Recognised]) -> Iterator[Recognised]:
    """MEDS's pipelines leave each stage's copy of the events beside the folder `data`."""
    shards = {
        file.source: file.table.name
        for file in files
        if file.table and file.table.anywhere and not file.table.accessory
    }
    homes = {
        folder.parent: name
        for source, name in shards.items()
        for folder in _steps(source)[1:]
        if folder.name == name
    }
    for file in files:
        steps = _steps(file.source) if file.source in shards else []
        if beside := [s for s in steps if homes.get(s.parent, s.name) != s.name]:
            yield Recognised(
                file.source, reason=f"events beside the folder {homes[beside[0].parent]}"
            )
        else:
            yield file


def _steps(source: Source) -> list[PurePath]:
    """The file and its folders, outwards, as far as they lie inside what the user named."""
    path = PurePath(source.label)
    return [] if source.named else [path, *path.parents][: len(source.names) - 1]


_Examined = tuple[RawTable | EhrlakeError | None, list[Candidate]]


def _examine(source: Source, options: ReadOptions) -> _Examined:
    candidates = list(_candidates(source))
    if source.form is None or not candidates:
        return None, candidates
    known = _spellings(tuple(candidate.table for candidate in candidates))
    athena = candidates[0].table.name in VOCABULARY_TABLES and candidates[0].naming != _UNNAMED
    try:
        return open_source(source, options, known, athena=athena), candidates
    except EhrlakeError as error:
        return error, candidates


@lru_cache(maxsize=256)
def _spellings(tables: tuple[SourceTable, ...]) -> frozenset[str]:
    return frozenset(spelling for table in tables for spelling in table.spellings)


def _candidates(source: Source) -> Iterator[Candidate]:
    for depth, name in enumerate(source.names):
        for layout, table, naming in _tables_named(re.sub(r"\d+", "0", plain_name(name))):
            yield Candidate(layout, table, naming, depth)
    for layout in LAYOUTS:
        for table in layout.tables:
            if table.anywhere or (source.named and layout is OMOP):
                yield Candidate(layout, table, _UNNAMED, len(source.names))


@cache
def _tables_named(name: str) -> list[tuple[Layout, SourceTable, int]]:
    """The tables whose name is in `name`, exact and long names first. Each number is a 0."""
    found, letters = [], name.replace("_", "")
    for layout in LAYOUTS:
        for table in layout.tables:
            for own in (table.name, *table.aliases):
                words = re.sub(r"\d+", "0", plain_name(own)).replace("_", "_?")
                if words.replace("_?", "") not in letters:  # Spares compiling hundreds of patterns.
                    continue
                if re.fullmatch(words + _SHARD, name):
                    found.append((_EXACT, -len(own), layout, table))
                elif re.search(rf"(?<![a-z]){words}s?(?![a-z])", name):
                    found.append((_LOOSE, -len(own), layout, table))
    found.sort(key=lambda match: match[:2])
    return [(layout, table, naming) for naming, _, layout, table in found]


def _fits(raw: RawTable, candidate: Candidate) -> bool:
    table = candidate.table
    declared = table.declared_columns(raw)
    if not declared or not declared.issuperset(table.required):
        return False
    if candidate.layout.is_mapped:
        marked = not table.marks or not declared.isdisjoint(table.marks)
        return marked and set(table.foreign).isdisjoint(table.column_names(raw))
    if candidate.naming == _EXACT and (candidate.depth == 0 or table.name in CORE_TABLES):
        return len(declared) > 1 or table.name == "person" or len(raw.header) == 1
    share = len(declared) / len(raw.header)
    return len(declared) > 1 and share > (0.8 if candidate.naming == _UNNAMED else 0.5)


def _columns_met(layout: Layout, examined: Sequence[_Examined]) -> int:
    return sum(
        max(
            (len(c.table.declared_columns(raw)) for c in candidates if c.layout is layout),
            default=0,
        )
        for raw, candidates in examined
        if isinstance(raw, RawTable)
    )


def _choose(
    source: Source, raw: RawTable | EhrlakeError | None, candidates: list[Candidate], layout: Layout
) -> Recognised:
    foreign = [c for c in candidates if c.layout not in (layout, OMOP) and not c.table.accessory]
    candidates = [c for c in candidates if c.layout in (layout, OMOP)]
    named = [c for c in candidates if c.naming != _UNNAMED]
    own_name = any(c.depth == 0 for c in named)
    if raw is None:
        reason = f"ehrlake reads {FORMS_READ}" if source.form is None and own_name else ""
        return Recognised(source, reason=reason)
    if isinstance(raw, EhrlakeError):
        shard = source.form == "parquet" and any(c.table.anywhere for c in candidates)
        if source.named or shard or own_name or any(_is_meant(c, source) for c in named):
            raise raw
        return Recognised(source)
    if not raw.header:
        return Recognised(source, reason="empty")
    if fitting := [c for c in candidates if _fits(raw, c)]:
        fitting.sort(key=lambda c: (c.depth, c.layout is not layout, c.naming))
        if fitting[0].naming != _UNNAMED or fitting[0].table.anywhere or len(fitting) == 1:
            return Recognised(source, raw, fitting[0].layout, fitting[0].table)
    if other := next((c.layout for c in foreign if _fits(raw, c)), None):
        raise EhrlakeError(
            f"{source.label} is in the layout of {other.title}, and other files in that of "
            f"{layout.title}. Ingest one layout at a time."
        )
    if not named:
        return Recognised(source)
    nearest = min(named, key=lambda c: (c.depth, c.naming, c.layout is not layout))
    declared = nearest.table.declared_columns(raw)
    wanted = nearest.table.required if not declared.issuperset(nearest.table.required) else None
    lacking = [
        name
        for name in wanted or nearest.table.marks or nearest.table.schema.names
        if name not in declared
    ]
    reason = f"named like {nearest.table.name}, but its header lacks {', '.join(lacking[:3])}"
    is_headless = not nearest.depth and len(raw.header) > 2 and raw.header[0].isdecimal()
    if nearest.layout is layout and (is_headless or _is_meant(nearest, source)):
        raise EhrlakeError(
            f"{source.label} is {reason}. Give it a header line with the columns of "
            f"{layout.title}, or move it away if it is something else."
        )
    return Recognised(source, reason=reason)


def _is_meant(candidate: Candidate, source: Source) -> bool:
    """Whether the name leaves no doubt that the source is to be this table."""
    if candidate.naming != _EXACT:
        return False
    if candidate.depth:  # A table's folder may also hold a README.
        is_shard = source.form == "parquet" or bool(re.search(r"\d", source.names[0]))
        if not is_shard or (candidate.depth > 1 and source.form != "parquet"):
            return False
    return candidate.layout.is_mapped or candidate.table.name in CORE_TABLES
