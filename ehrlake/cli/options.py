"""Arguments and options that several commands share."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

FLAG = ""
"""What an option without a value shows in place of one."""


def argument(name: str, help: str) -> Any:
    return typer.Argument(metavar=name, help=help)


def option(value: str, help: str, *names: str, panel: str | None = None) -> Any:
    """An option that `--help` shows as `--name VALUE  help`, in the box that `panel` names."""
    return typer.Option(*names, help=help, metavar=value, rich_help_panel=panel)


_reading = partial(option, panel="Reading files")

LakePath = Annotated[Path, argument("LAKE", "A folder from `ingest`.")]
CohortPath = Annotated[Path, argument("COHORT", "A folder from `extract`.")]
OutFolder = Annotated[Path, option("DIR", "The folder to write.", "-o", "--out")]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same result.")]
Graph = Annotated[Path | None, option("FILE", "Your own graph: parent, child and importance.")]
Threads = Annotated[int | None, option("N", "How many threads to use; all cores by default.")]
MemoryLimit = Annotated[str | None, option("SIZE", "The most memory to use, such as 4GB.")]
Encoding = Annotated[str | None, _reading("NAME", "Of text files, such as cp1250.")]
DateOrder = Annotated[str | None, _reading("dmy|mdy", "For dates like 01/02/2020.")]
EarliestYear = Annotated[int | None, _reading("YEAR", "The first that a two-digit year may mean.")]
Decimal = Annotated[str | None, _reading("point|comma", "For numbers like 1,234.")]
Sheet = Annotated[str | None, _reading("NAME", "The sheet to read in a workbook.")]
