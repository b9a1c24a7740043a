"""`ingest`: from the files that a user names to one new state of the lake."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from ehrlake import progress
from ehrlake.errors import EhrlakeError, unknown
from ehrlake.lake import engine, manifest
from ehrlake.lake.engine import Resources
from ehrlake.lake.manifest import Ingested, Manifest
from ehrlake.lake.writer import transaction
from ehrlake.sources.files.frames import frame_source
from ehrlake.sources.files.source import FORMS_READ, Source, find_sources
from ehrlake.sources.files.workbook import sheets
from ehrlake.sources.ingestion import appending
from ehrlake.sources.ingestion.duplicates import plan, refuse_two_versions
from ehrlake.sources.ingestion.loading import Load, Loader, Written, close_account
from ehrlake.sources.ingestion.mapping import map_layout
from ehrlake.sources.ingestion.report import IngestReport, files_table
from ehrlake.sources.layouts import LAYOUTS
from ehrlake.sources.layouts.omop import OMOP
from ehrlake.sources.layouts.recognition import Recognised, recognise
from ehrlake.sources.options import ReadOptions

Sources = str | PathLike[str] | Iterable[str | PathLike[str]] | Mapping[str, Any]

_MODES = ("create", "append", "replace")
_USUAL_COMPRESSION = 8  # For the progress bar only.


def ingest(
    sources: Sources,
    lake: str | PathLike[str],
    *,
    mode: str = "create",
    skip_bad_rows: bool = False,
    options: ReadOptions | None = None,
    resources: Resources | None = None,
) -> IngestReport:
    """Read files, folders and zips, or frames by table name, into a lake: all of it or none.

    `mode` is create, append or replace (the whole lake). A source that the lake has adds nothing.
    A bad row is an error, or with `skip_bad_rows` goes to the table `rejects`.
    """
    if mode not in _MODES:
        raise unknown("mode", mode, _MODES)
    options = options or ReadOptions()
    with ExitStack() as stack:
        recognised = recognise(_sources(sources, options, stack), options)
        _refuse_nothing(recognised)
        layouts = (file.layout for file in recognised if file.layout and file.layout.is_mapped)
        layout = next(layouts, OMOP)
        writing = stack.enter_context(transaction(Path(lake)))
        manifest.refuse_newer(writing.path)
        before = Manifest() if mode == "replace" else writing.state()
        accounts, loads = plan(recognised, before, options)
        if mode == "create" and before.sources and loads:
            raise EhrlakeError(
                f"There is a lake at {lake} already. Add to it with --append, start it afresh "
                "with --replace, or name a new folder."
            )
        after = before
        if loads:
            connection = stack.enter_context(engine.connect(resources, writing.scratch))
            loader = Loader.within(writing, *engine.allowance(connection), skip_bad_rows)
            written = _read(loads, loader)
            parts = [*before.parts, *appending.new_rows(written, before, connection, loader)]
            if layout.is_mapped:
                parts = [part for part in parts if part.mapped_from != layout.name]
                parts += map_layout(layout, parts, connection, loader)
            appending.check_meanings(before.parts, parts, connection, writing.path)
            after = Manifest(tuple(parts), (*before.sources, *map(_ingested, loads)))
            writing.commit(after)
    return IngestReport(files_table(accounts), layout.title, after.rows())


def _sources(given: Sources, options: ReadOptions, archives: ExitStack) -> list[Source]:
    found: list[Source] = []
    if isinstance(given, Mapping):
        for name, value in given.items():
            if isinstance(value, str | PathLike):
                files = find_sources([Path(value).expanduser()], archives)
                found += [replace(file, names=(name,)) for file in files]
            else:
                found.append(frame_source(name, value))
    else:
        single = isinstance(given, str | PathLike) or hasattr(given, "columns")
        paths: list[Any] = [given] if single else list(given)  # type: ignore[arg-type]
        if not all(isinstance(path, str | PathLike) for path in paths):
            raise EhrlakeError('Name the table of each frame, as in {"person": frame}.')
        found = find_sources([Path(path).expanduser() for path in paths], archives)
    return [
        sheet
        for source in found
        for sheet in (sheets(source, options) if source.form == "workbook" else [source])
    ]


def _refuse_nothing(recognised: list[Recognised]) -> None:
    lost = [file for file in recognised if file.table is None]
    frames = [file for file in lost if file.source.form == "frame"]
    if len(lost) < len(recognised) and not frames:
        return
    lost = sorted(frames or lost, key=lambda file: not file.reason)
    seen = "".join(
        f"\n  {file.source.label}: {file.reason or 'not the name of a table'}" for file in lost[:5]
    )
    raise EhrlakeError(
        f"Found no table{' in:' + seen if seen else ': there are no files.'}\n"
        "A table is known by the name of its file, folder or frame, such as person.csv or "
        f"measurement/, and by its header. The layouts are "
        f"{', '.join(layout.title for layout in LAYOUTS)}; the forms are {FORMS_READ}.\n"
        "A table with one row for each person needs no lake: give it to `ehrlake evaluate`."
    )


def _read(loads: list[Load], loader: Loader) -> list[Written]:
    sizes = {load: load.source.size for load in loads}
    shown: Counter[Load] = Counter()
    title = f"Reading {len(loads):,} {'file' if len(loads) == 1 else 'files'}"
    with progress.step(title, sum(sizes.values())) as advance:

        def on_block(load: Load, size: int) -> None:
            stored = size / _USUAL_COMPRESSION if load.source.is_packed else size
            advance(amount := min(int(stored), sizes[load] - shown[load]))
            shown[load] += amount

        written = loader.load(loads, on_block)
    for load in loads:
        close_account(load, skip_bad_rows=loader.skip_bad_rows)
    refuse_two_versions(loads)
    return written


def _ingested(load: Load) -> Ingested:
    account = load.account
    return Ingested(account.file, load.table, account.kept, load.digest, load.opening_digest)
