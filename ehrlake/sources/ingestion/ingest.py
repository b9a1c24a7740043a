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
from ehrlake.lake.engine import Connection, Resources
from ehrlake.lake.manifest import Ingested, Manifest
from ehrlake.lake.writer import transaction
from ehrlake.sources.files.frames import frame_source
from ehrlake.sources.files.source import FORMS_READ, Source, find_sources
from ehrlake.sources.files.workbook import sheets
from ehrlake.sources.ingestion import appending
from ehrlake.sources.ingestion.duplicates import refuse_two_versions, without_duplicates
from ehrlake.sources.ingestion.loading import Load, Loader, Written, close_account
from ehrlake.sources.ingestion.mapping import map_layout
from ehrlake.sources.ingestion.report import Account, IngestReport, files_table
from ehrlake.sources.ingestion.typed_table import TypedTable
from ehrlake.sources.layouts import LAYOUTS
from ehrlake.sources.layouts.layout import Layout
from ehrlake.sources.layouts.omop import OMOP
from ehrlake.sources.layouts.recognition import EMPTY, Recognised, recognise
from ehrlake.sources.options import ReadOptions

Sources = str | PathLike[str] | Iterable[str | PathLike[str]] | Mapping[str, Any]

_MODES = ("create", "append", "replace")
_METADATA = ("truth.json", "dataset.json")  # Of `ehrlake synth`, and of MEDS.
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
        accounts, loads = _loads(recognised, options)

        writing = stack.enter_context(transaction(Path(lake)))
        manifest.refuse_newer(writing.path)
        state = Manifest() if mode == "replace" else writing.state()
        if loads := without_duplicates(loads, state):
            if mode == "create" and state.sources:
                raise EhrlakeError(
                    f"There is a lake at {lake} already. Add to it with --append, start it afresh "
                    "with --replace, or name a new folder."
                )
            connection = stack.enter_context(engine.connect(resources, writing.scratch))
            loader = Loader.within(writing, *engine.allowance(connection), skip_bad_rows)
            state = _extended(state, loads, layout, loader, connection)
            writing.commit(state)
    return IngestReport(files_table(accounts), layout.title, state.rows())


def _extended(
    before: Manifest, loads: list[Load], layout: Layout, loader: Loader, connection: Connection
) -> Manifest:
    """Write the new rows, and give the state of the lake that has them."""
    written = _read(loads, loader)
    parts = [*before.parts, *appending.new_rows(written, before, connection, loader)]
    if layout.is_mapped:
        parts = [part for part in parts if part.mapped_from != layout.name]
        parts += map_layout(layout, parts, connection, loader)
    appending.check_meanings(before.parts, parts, connection, loader.writing.path)
    return Manifest(tuple(parts), (*before.sources, *map(_ingested, loads)))


def _sources(given: Sources, options: ReadOptions, archives: ExitStack) -> list[Source]:
    if isinstance(given, Mapping):
        found = [source for name in given for source in _named(name, given[name], archives)]
    else:
        found = find_sources(_paths(given), archives)
    return [
        sheet
        for source in found
        for sheet in (sheets(source, options) if source.form == "workbook" else [source])
    ]


def _named(table: str, given: Any, archives: ExitStack) -> list[Source]:
    if not isinstance(given, str | PathLike):
        return [frame_source(table, given)]
    files = find_sources(_paths(given), archives)
    return [replace(file, names=(table, *file.partitions)) for file in files]


def _paths(given: Any) -> list[Path]:
    is_one = isinstance(given, str | PathLike) or hasattr(given, "columns")
    paths = [given] if is_one else list(given)
    if not all(isinstance(path, str | PathLike) for path in paths):
        raise EhrlakeError('Name the table of each frame, as in {"person": frame}.')
    return [Path(path).expanduser() for path in paths]


def _loads(recognised: list[Recognised], options: ReadOptions) -> tuple[list[Account], list[Load]]:
    """An account for every source, and a load for each that is a table."""
    accounts, loads = [], []
    for file in recognised:
        if file.raw and file.layout and file.table:
            account = Account(file.source.label, file.table.name, "read")
            typed = TypedTable(file.raw, file.table, options, is_omop=not file.layout.is_mapped)
            table = file.layout.lake_table(file.table)
            loads.append(Load(typed, table, account, file.source.opening_digest()))
        elif file.reason == EMPTY:
            account = Account(file.source.label, None, "empty")
        elif Path(file.source.label).name in _METADATA:
            account = Account(file.source.label, None, "metadata")
        else:
            notes = [file.reason] if file.reason else []
            account = Account(file.source.label, None, "not recognised", notes=notes)
        accounts.append(account)
    return accounts, loads


def _refuse_nothing(recognised: list[Recognised]) -> None:
    lost = [file for file in recognised if file.table is None]
    frames = [file for file in lost if file.source.form == "frame"]
    if len(lost) < len(recognised) and not frames:
        return
    shown = sorted(frames or lost, key=lambda file: not file.reason)[:5]
    listed = "".join(
        f"\n  {file.source.label}: {file.reason or 'not the name of a table'}" for file in shown
    )
    raise EhrlakeError(
        f"Found no table{' in:' + listed if listed else ': there are no files.'}\n"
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
            amount = min(int(stored), sizes[load] - shown[load])
            shown[load] += amount
            advance(amount)

        written = loader.load(loads, on_block)
    for load in loads:
        close_account(load, skip_bad_rows=loader.skip_bad_rows)
    refuse_two_versions(loads)
    return written


def _ingested(load: Load) -> Ingested:
    account = load.account
    return Ingested(account.file, load.table, account.kept, load.digest, load.opening_digest)
