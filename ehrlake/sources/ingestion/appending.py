"""What an append may not do: repeat rows that the lake has, or give an id another meaning."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ehrlake.errors import EhrlakeError
from ehrlake.lake import engine, views
from ehrlake.lake.engine import Connection
from ehrlake.lake.manifest import Manifest, Part
from ehrlake.lake.schema import TABLES
from ehrlake.sources.ingestion.loading import Loader, Written
from ehrlake.sources.ingestion.report import Account

# Without an id, a few equal rows may be readings that really were repeated. Many are not.
_MOST_CHANCE_OVERLAP = 0.1


def new_rows(
    written: Sequence[Written], before: Manifest, connection: Connection, loader: Loader
) -> list[Part]:
    """The new files, less the rows that an earlier ingest brought, as a cumulative export has."""
    parts = []
    for table in dict.fromkeys(file.part.table for file in written):
        files = [file for file in written if file.part.table == table]
        earlier = [part for part in before.parts if part.table == table and not part.mapped_from]
        if earlier and table != "rejects":
            parts += _without_repeats(files, earlier, connection, loader)
        else:
            parts += [file.part for file in files]
    return parts


def check_meanings(
    before: Sequence[Part], after: Sequence[Part], connection: Connection, lake: Path
) -> None:
    """Raise if a new concept or person has the id of a different one in the lake."""
    kept = {part.file for part in before}
    for table, sql in (("concept", "changed_concepts"), ("person", "changed_persons")):
        old = [part for part in after if part.table == table and part.file in kept]
        new = [part for part in after if part.table == table and part.file not in kept]
        if not old or not new:
            continue
        views.define_tables(connection, lake, old, {table: TABLES[table]}, schema="earlier")
        views.define_tables(connection, lake, new, {table: TABLES[table]}, schema="added")
        if changed := engine.run(connection, f"sources/append/{sql}").to_pylist():
            first = changed[0]
            raise EhrlakeError(
                f"The append is refused: {table}_id {first['id']} has {first['was']} in the lake "
                f"and {first['now']} in the new files ({first['ids']:,} such in all). Keep "
                "different sources in different lakes, or start afresh with --replace."
            )


def _without_repeats(
    files: list[Written], earlier: list[Part], connection: Connection, loader: Loader
) -> list[Part]:
    lake, table = loader.writing.path, earlier[0].table
    repeats = _repeats([file.part for file in files], earlier, connection, lake)
    dropped: Counter[Account] = Counter()
    doubtful: Counter[Account] = Counter()
    parts = []
    for file in files:
        repeated = repeats[file.part.file]
        if not repeated.any():
            parts.append(file.part)
            continue
        rows = pq.ParquetFile(lake / file.part.file).read()
        drop = repeated & _is_identified(table, rows)
        start = 0
        for account, count in file.spans:
            span = slice(start, start + count)
            dropped[account] += int(drop[span].sum())
            doubtful[account] += int((repeated[span] & ~drop[span]).sum())
            start += count
        if not drop.all():
            declared = rows.drop_columns(file.part.extra_columns).schema
            number = next(loader.numbers)
            parts.append(loader.writing.add(table, number, rows.filter(~drop), declared))
    earlier_rows = sum(part.rows for part in earlier)
    for account in dropped:
        _account_for(account, dropped[account], doubtful[account], earlier_rows)
    return parts


def _repeats(
    new: list[Part], earlier: list[Part], connection: Connection, lake: Path
) -> dict[str, np.ndarray]:
    """For each new file, which of its rows the lake has."""
    names = pq.read_schema(lake / new[0].file).names
    shared = set.intersection(*(set(part.extra_columns) for part in (*new, *earlier)))
    columns = [name for name in names if name not in new[0].extra_columns or name in shared]
    repeats = {part.file: np.zeros(part.rows, bool) for part in new}
    with engine.stream(
        connection,
        "sources/append/repeated_rows",
        added=[views.as_glob(lake / part.file) for part in new],
        earlier=[views.as_glob(lake / part.file) for part in earlier],
        columns=columns,
    ) as reader:
        for batch in reader:
            files, rows = (column.to_numpy() for column in batch.columns)
            for index in np.unique(files):
                repeats[new[index].file][rows[files == index]] = True
    return repeats


def _is_identified(table: str, rows: pa.Table) -> np.ndarray:
    """Which rows can only be the same fact as an equal row: those with an id, or with no event."""
    for name in (f"{table}_id", "row_id", "labevent_id", "id"):
        if name in rows.column_names and rows[name].null_count < len(rows):
            return np.asarray(rows[name].is_valid())
    timeless = not any(pa.types.is_temporal(kind) for kind in rows.schema.types)
    personal = "." in table or "person_id" in rows.column_names
    once = table.rpartition(".")[2] in ("person", "patients", "death", "admissions")
    return np.full(len(rows), timeless or once or not personal)


def _account_for(account: Account, dropped: int, doubtful: int, earlier_rows: int) -> None:
    if doubtful > _MOST_CHANCE_OVERLAP * min(account.kept, earlier_rows):
        raise EhrlakeError(
            f"The append is refused: {doubtful:,} of the {account.kept:,} rows of {account.file} "
            "equal rows in the lake, and have no id to tell whether they are the same events. "
            "Append only new rows, or ingest the whole export with --replace."
        )
    account.kept -= dropped
    if dropped:
        account.notes.append(f"rows that were in the lake already: {dropped:,}")
    if doubtful:
        account.notes.append(f"rows without an id that equal a row in the lake: {doubtful:,}")
