"""Which of the recognised sources are to be read: each content once."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ehrlake.errors import EhrlakeError
from ehrlake.lake.manifest import Manifest
from ehrlake.sources.files.source import Source
from ehrlake.sources.ingestion.loading import Load
from ehrlake.sources.ingestion.report import Account
from ehrlake.sources.ingestion.typed_table import TypedTable
from ehrlake.sources.layouts.recognition import Recognised
from ehrlake.sources.options import ReadOptions


def plan(
    recognised: Sequence[Recognised], before: Manifest, options: ReadOptions
) -> tuple[list[Account], list[Load]]:
    """An account for every source, and a load for each that is new, table by table."""
    in_lake = {(source.table, source.digest): source.name for source in before.sources}
    openings = {(source.table, source.opening_digest) for source in before.sources}
    alike: dict[tuple[str, str], list[Load]] = defaultdict(list)
    accounts = []
    for file in recognised:
        if not (file.raw and file.layout and file.table):
            status = "empty" if file.reason == "empty" else "not recognised"
            notes = [file.reason] if file.reason not in ("", status) else []
            accounts.append(Account(file.source.label, None, status, notes=notes))
            continue
        typed = TypedTable(file.raw, file.table, options, is_omop=not file.layout.is_mapped)
        accounts.append(Account(file.source.label, file.table.name, "read"))
        table, opening = file.layout.lake_table(file.table), file.source.opening_digest()
        alike[table, opening].append(Load(typed, table, accounts[-1], opening))
    loads = []
    for key, group in alike.items():
        loads += _unseen(group, in_lake) if len(group) > 1 or key in openings else group
    _refuse_two_forms(loads)
    return accounts, sorted(loads, key=lambda load: load.table)


def _unseen(group: list[Load], in_lake: dict[tuple[str, str], str]) -> list[Load]:
    unseen: dict[str, Load] = {}
    for load in group:
        digest, account = load.typed.raw.digest(), load.account
        if (load.table, digest) in in_lake:
            account.status = "already in the lake"
            if (name := in_lake[load.table, digest]) != account.file:
                account.notes.append(f"the same as {name}")
        elif digest in unseen:
            account.status = "duplicate"
            account.notes.append(f"the same as {unseen[digest].account.file}")
        else:
            unseen[digest] = load
    return list(unseen.values())


def refuse_two_versions(loads: Sequence[Load]) -> None:
    """Raise if two sources that have been read start alike, as a table and its backup do."""
    seen: dict[tuple[str, str], Load] = {}
    for load in loads:
        other = seen.setdefault((load.table, load.first_rows), load)
        if load.first_rows and other is not load:
            raise EhrlakeError(
                f"{other.account.file} and {load.account.file} start with the same rows, so they "
                "look like two versions of one table, and reading both would double its rows. "
                "Move one away, or add it afterwards with --append, which leaves out repeats."
            )


def _refuse_two_forms(loads: Sequence[Load]) -> None:
    """person.csv beside person.parquet is one table twice, and reading both would double it."""
    seen: dict[tuple[str, str], str] = {}
    for load in loads:
        source = load.source
        if source.form in ("text", "parquet"):
            stem = re.sub(r"(\.[a-z][a-z0-9]{1,6})$", "", _uncompressed(source).lower())
            if (other := seen.setdefault((load.table, stem), source.label)) != source.label:
                raise EhrlakeError(
                    f"{other} and {source.label} look like two forms of one table, and reading "
                    "both would double its rows. Move one away, or name the files to read."
                )


def _uncompressed(source: Source) -> str:
    return source.label[: len(source.label) - len(source.compression or "")]
