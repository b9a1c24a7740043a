"""Making a lake and looking into it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ehrlake import progress
from ehrlake.api.files import StrPath, as_path
from ehrlake.errors import EhrlakeError
from ehrlake.lake import Lake, Resources

if TYPE_CHECKING:
    from ehrlake.sources import IngestReport


def as_lake(lake: Lake | StrPath) -> Lake:
    return lake if isinstance(lake, Lake) else Lake(lake)


@progress.shown(None)
def synth(out: StrPath, persons: int, *, seed: int = 0) -> Path:
    """Write made-up OMOP records, with what was planted in them as `truth.json`."""
    from ehrlake.synthetic import synthesise

    synthesise(as_path(out), persons, seed)
    return as_path(out)


@progress.shown(None)
def ingest(
    source: Any,
    lake: StrPath,
    *,
    append: bool = False,
    replace: bool = False,
    skip_bad_rows: bool = False,
    threads: int | None = None,
    memory_limit: str | None = None,
    encoding: str | None = None,
    date_order: str | None = None,
    earliest_year: int | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> "IngestReport":
    """Read a path, a list of paths, or a dict of frames by table name into a lake.

    The last five options settle what a file leaves open. An error names the one that it needs.
    """
    from ehrlake import sources

    if append and replace:
        raise EhrlakeError("Give --append or --replace, not both.")
    return sources.ingest(
        source,
        as_path(lake),
        mode="append" if append else "replace" if replace else "create",
        skip_bad_rows=skip_bad_rows,
        options=sources.ReadOptions(encoding, date_order, earliest_year, decimal, sheet),
        resources=Resources(threads, memory_limit),
    )


def concepts(lake: Lake | StrPath, text: str) -> pa.Table:
    """The lake's codes whose name or code holds `text`, with how many persons have them."""
    from ehrlake.cohort import find_concepts

    return find_concepts(as_lake(lake), str(text))


@progress.shown(None)
def profile(
    lake: Lake | StrPath,
    out: StrPath | None = None,
    *,
    min_cell: int = 21,
    threads: int | None = None,
    memory_limit: str | None = None,
) -> dict[str, pa.Table]:
    """What a lake holds, as tables by title with small cells protected; with `out`, as a page."""
    from ehrlake.cohort.profile import profile_lake
    from ehrlake.report.profile import protected_profile, write_profile

    lake = as_lake(lake)
    if out is not None:
        lake.check_outside(as_path(out))
    found = profile_lake(lake, Resources(threads, memory_limit))
    if out is not None:
        write_profile(found, as_path(out), min_cell)
    return protected_profile(found, min_cell)
