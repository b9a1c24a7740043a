"""Which table of which layout each source holds, by its name and its header."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath

from ehrlake.errors import EhrlakeError
from ehrlake.sources.files.opening import open_source
from ehrlake.sources.files.raw_table import RawTable
from ehrlake.sources.files.source import FORMS_READ, Source
from ehrlake.sources.layouts import LAYOUTS
from ehrlake.sources.layouts.file_names import Candidate, Naming, candidates_of, is_meant
from ehrlake.sources.layouts.layout import Layout, SourceTable
from ehrlake.sources.layouts.omop import CORE_TABLES, OMOP, VOCABULARY_TABLES
from ehrlake.sources.options import ReadOptions

EMPTY = "empty"


@dataclass(frozen=True)
class Recognised:
    """A source and its table, or the reason why it has none."""

    source: Source
    raw: RawTable | None = None
    layout: Layout | None = None
    table: SourceTable | None = None
    reason: str = ""


@dataclass(frozen=True)
class _Examined:
    """A source with the tables that its names allow, and its header or the error in reading it."""

    source: Source
    candidates: list[Candidate]
    raw: RawTable | None = None
    error: EhrlakeError | None = None


def recognise(sources: Sequence[Source], options: ReadOptions) -> list[Recognised]:
    """Each source's table. They are OMOP's, or those of one other layout with OMOP's beside.

    A file that is plainly meant as a table and cannot be read as it is an error: left out, its
    rows would pass for missing data.
    """
    examined = [_examine(source, options) for source in sources]
    layout = _likeliest_layout(examined)
    return list(_without_stages([_choose(file, layout) for file in examined]))


def _examine(source: Source, options: ReadOptions) -> _Examined:
    candidates = list(candidates_of(source))
    if source.form is None or not candidates:
        return _Examined(source, candidates)
    known = _spellings(tuple(candidate.table for candidate in candidates))
    first = candidates[0]
    athena = first.table.name in VOCABULARY_TABLES and first.naming != Naming.UNNAMED
    try:
        return _Examined(source, candidates, open_source(source, options, known, athena=athena))
    except EhrlakeError as error:
        return _Examined(source, candidates, error=error)


@lru_cache(maxsize=256)
def _spellings(tables: tuple[SourceTable, ...]) -> frozenset[str]:
    return frozenset(spelling for table in tables for spelling in table.spellings)


def _likeliest_layout(examined: Sequence[_Examined]) -> Layout:
    """The mapped layout that fits most files, and then most columns. OMOP if none fits any."""
    opened = [(file.raw, file.candidates) for file in examined if file.raw]
    files: Counter[Layout] = Counter()
    for raw, candidates in opened:
        telling = (c for c in candidates if c.layout.is_mapped and not c.table.accessory)
        files.update({c.layout for c in telling if _fits(raw, c)})

    def score(layout: Layout) -> tuple[int, int]:
        columns = 0
        for raw, candidates in opened:
            tables = [c.table for c in candidates if c.layout is layout]
            columns += max((len(table.declared_columns(raw)) for table in tables), default=0)
        return files[layout], columns

    return max((layout for layout in LAYOUTS if files[layout]), key=score, default=OMOP)


def _fits(raw: RawTable, candidate: Candidate) -> bool:
    table = candidate.table
    declared = table.declared_columns(raw)
    if not declared or not declared.issuperset(table.required):
        return False
    if candidate.layout.is_mapped:
        marked = not table.marks or not declared.isdisjoint(table.marks)
        return marked and set(table.foreign).isdisjoint(table.column_names(raw))
    if candidate.naming == Naming.EXACT and (candidate.depth == 0 or table.name in CORE_TABLES):
        return len(declared) > 1 or table.name == "person" or len(raw.header) == 1
    share = len(declared) / len(raw.header)
    return len(declared) > 1 and share > (0.8 if candidate.naming == Naming.UNNAMED else 0.5)


def _choose(file: _Examined, layout: Layout) -> Recognised:
    source, raw = file.source, file.raw
    candidates = [c for c in file.candidates if c.layout in (layout, OMOP)]
    if raw is None:
        return _unread(file, candidates)
    if not raw.header:
        return Recognised(source, reason=EMPTY)
    if fitting := [c for c in candidates if _fits(raw, c)]:
        best = min(fitting, key=lambda c: (c.depth, c.layout is not layout, c.naming))
        if best.naming != Naming.UNNAMED or best.table.anywhere or len(fitting) == 1:
            return Recognised(source, raw, best.layout, best.table)
    for other in file.candidates:
        if other not in candidates and not other.table.accessory and _fits(raw, other):
            raise EhrlakeError(
                f"{source.label} is in the layout of {other.layout.title}, and other files in "
                f"that of {layout.title}. Ingest one layout at a time."
            )
    if named := [c for c in candidates if c.naming != Naming.UNNAMED]:
        nearest = min(named, key=lambda c: (c.depth, c.naming, c.layout is not layout))
        return _misfit(raw, nearest, layout)
    return Recognised(source)


def _unread(file: _Examined, candidates: list[Candidate]) -> Recognised:
    """A source that gave no header is passed over, unless it is surely meant as a table."""
    source = file.source
    has_own_name = any(c.depth == 0 and c.naming != Naming.UNNAMED for c in candidates)
    if file.error is None:
        return Recognised(source, reason=f"ehrlake reads {FORMS_READ}" if has_own_name else "")
    is_shard = source.form == "parquet" and any(c.table.anywhere for c in candidates)
    if source.named or is_shard or has_own_name or any(is_meant(c, source) for c in candidates):
        raise file.error
    return Recognised(source)


def _misfit(raw: RawTable, nearest: Candidate, layout: Layout) -> Recognised:
    """A source whose header does not fit its name is passed over, with the same exception."""
    table, declared = nearest.table, nearest.table.declared_columns(raw)
    lacking = [name for name in table.required if name not in declared]
    lacking = lacking or [n for n in table.marks or table.schema.names if n not in declared]
    reason = f"named like {table.name}, but its header lacks {', '.join(lacking[:3])}"
    is_headless = not nearest.depth and len(raw.header) > 2 and raw.header[0].isdecimal()
    if nearest.layout is layout and (is_headless or is_meant(nearest, raw.source)):
        raise EhrlakeError(
            f"{raw.source.label} is {reason}. Give it a header line with the columns of "
            f"{layout.title}, or move it away if it is something else."
        )
    return Recognised(raw.source, reason=reason)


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
