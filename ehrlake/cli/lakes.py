"""The commands that make a lake and look into it."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import ehrlake
from ehrlake.cli import options as shared
from ehrlake.cli.options import FLAG, argument, option
from ehrlake.cli.rendering import say, show
from ehrlake.errors import EhrlakeError

_MOST_ROWS_SHOWN = 1000


def synth(
    out: Annotated[Path, argument("OUT", "The folder to write.")],
    persons: Annotated[int, option("N", "How many persons to make up.")],
    seed: shared.Seed = 0,
) -> None:
    """Make synthetic OMOP records with a known truth."""
    ehrlake.synth(out, persons, seed=seed)
    say(f"Wrote the records of {persons:,} made-up persons, and truth.json, to {out}")


def ingest(
    sources: Annotated[list[Path], argument("SOURCE", "Files, folders or zips.")],
    lake: Annotated[Path, option("DIR", "The lake's folder.", "--lake", "-o")],
    append: Annotated[bool, option(FLAG, "Add to an existing lake.", "--append")] = False,
    replace: Annotated[bool, option(FLAG, "Replace an existing lake.", "--replace")] = False,
    skip_bad_rows: Annotated[
        bool, option(FLAG, "Keep unreadable rows in the table `rejects`.", "--skip-bad-rows")
    ] = False,
    threads: shared.Threads = None,
    memory_limit: shared.MemoryLimit = None,
    encoding: shared.Encoding = None,
    date_order: shared.DateOrder = None,
    earliest_year: shared.EarliestYear = None,
    decimal: shared.Decimal = None,
    sheet: shared.Sheet = None,
) -> None:
    """Read OMOP, MIMIC, MEDS, Synthea or All of Us files into a lake."""
    report = ehrlake.ingest(
        sources,
        lake,
        append=append,
        replace=replace,
        skip_bad_rows=skip_bad_rows,
        threads=threads,
        memory_limit=memory_limit,
        encoding=encoding,
        date_order=date_order,
        earliest_year=earliest_year,
        decimal=decimal,
        sheet=sheet,
    )
    files, lines = report.summary()
    if len(files):
        show(files, counts=True)
        say("")
    say("\n".join(lines))


def sql(
    lake: shared.LakePath,
    query: Annotated[str, argument("QUERY", "A read-only query, in DuckDB's SQL.")],
    format: Annotated[
        Literal["table", "csv", "json", "parquet"] | None,
        option("table|csv|json|parquet", "By default a table, or what the file's name says."),
    ] = None,
    out: Annotated[Path | None, option("FILE", "A file to write.", "-o", "--out")] = None,
    threads: shared.Threads = None,
    memory_limit: shared.MemoryLimit = None,
) -> None:
    """Query a lake's OMOP tables and its `event` view."""
    import pyarrow as pa

    from ehrlake.api.files import as_path, file_format, save_rows
    from ehrlake.lake import Resources
    from ehrlake.lake.export import write_rows

    opened = ehrlake.Lake(lake)
    if out:
        out = as_path(out)
        opened.check_outside(out)
    if (format == "table" and out) or (format == "parquet" and not out):
        raise EhrlakeError("A table is for the terminal, and Parquet for a file (-o FILE).")
    with opened.stream(query, Resources(threads, memory_limit)) as reader:
        if out:
            save_rows(reader, out, format or file_format(out, "csv"))
        elif format in ("csv", "json"):
            write_rows(reader, format, sys.stdout.buffer)
        else:
            first = reader.schema.empty_table()
            for batch in reader:
                first = pa.concat_tables([first, pa.table(batch)])
                if len(first) > _MOST_ROWS_SHOWN:
                    break
            show(first.slice(0, _MOST_ROWS_SHOWN))
            if len(first) > _MOST_ROWS_SHOWN:
                say(f"The first {_MOST_ROWS_SHOWN:,} rows. --format csv gives them all.")


def profile(
    lake: shared.LakePath,
    out: Annotated[Path | None, option("FILE", "An HTML page to write.", "-o", "--out")] = None,
    min_cell: Annotated[int, typer.Option(min=0, metavar="N", help="Hide counts below this.")] = 21,
    threads: shared.Threads = None,
    memory_limit: shared.MemoryLimit = None,
) -> None:
    """Show what a lake holds, how complete it is, and what is odd in it."""
    found = ehrlake.profile(
        lake, out, min_cell=min_cell, threads=threads, memory_limit=memory_limit
    )
    for title, table in found.items():
        show(table, title)
    if out:
        say(f"\nWrote {out}")


def concepts(
    lake: shared.LakePath,
    text: Annotated[str, argument("TEXT", "Part of a name or of a code.")],
) -> None:
    """Find codes by name or code, with how many persons have them."""
    found = ehrlake.concepts(lake, text)
    if len(found):
        show(found.slice(0, _MOST_ROWS_SHOWN))
    else:
        say(f"No code in use matches {text!r}. Try other words.")
    if len(found) > _MOST_ROWS_SHOWN:
        say(f"The first {_MOST_ROWS_SHOWN:,} of {len(found):,} codes. Try longer text.")
