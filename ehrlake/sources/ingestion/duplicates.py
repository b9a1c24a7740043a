"""Sources that would bring the same rows twice: each content is read once, or refused."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from ehrlake.errors import EhrlakeError
from ehrlake.lake.manifest import Manifest
from ehrlake.sources.ingestion.loading import Load
from ehrlake.sources.layouts.layout import SourceTable


class _Content(NamedTuple):
    """What makes two sources the same. Equal files under `person_id=1/` and `=2/` are not."""

    table: str
    digest: str
    partitions: tuple[str, ...]


def without_duplicates(loads: Sequence[Load], before: Manifest) -> list[Load]:
    """The loads whose content is new, table by table. The others' accounts say why not."""
    tables = {load.table: load.typed.table for load in loads}
    in_lake = {
        _Content(source.table, source.digest, partitions): source.name
        for source in before.sources
        if source.table in tables
        for partitions in ((), _partitions(source.name, tables[source.table]))
    }
    openings = Counter((load.table, load.opening_digest) for load in loads)
    openings.update((source.table, source.opening_digest) for source in before.sources)
    seen: dict[_Content, str] = {}
    new = []
    for load in loads:
        if openings[load.table, load.opening_digest] == 1:  # No need to read all of it twice.
            new.append(load)
            continue
        account, raw, table = load.account, load.typed.raw, load.typed.table
        partitions = _partitions(account.file, table) if table.folder_columns(raw) else ()
        content = _Content(load.table, raw.digest(), partitions)
        if content in in_lake:
            account.status = "already in the lake"
            if in_lake[content] != account.file:
                account.notes.append(f"the same as {in_lake[content]}")
        elif content in seen:
            account.status = "duplicate"
            account.notes.append(f"the same as {seen[content]}")
        else:
            seen[content] = account.file
            new.append(load)
    _refuse_two_forms(new)
    return sorted(new, key=lambda load: load.table)


def _partitions(file: str, table: SourceTable) -> tuple[str, ...]:
    return tuple(filter(table.folder_column, PurePath(file).parent.parts))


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
            name = source.label.lower().removesuffix(source.compression or "")
            stem = re.sub(r"\.[a-z][a-z0-9]{1,6}$", "", name)
            if (other := seen.setdefault((load.table, stem), source.label)) != source.label:
                raise EhrlakeError(
                    f"{other} and {source.label} look like two forms of one table, and reading "
                    "both would double its rows. Move one away, or name the files to read."
                )
