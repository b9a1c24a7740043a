"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

READING = "Reading files"


def option(*names: str, help: str, panel: str | None = None, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, metavar=metavar)


LakePath = Annotated[Path, typer.Argument(metavar="LAKE", help="The lake's folder.")]
CohortPath = Annotated[Path, typer.Argument(metavar="COHORT", help="A folder from `extract`.")]
OutFolder = Annotated[Path, option("-o", "--out", help="The folder to write.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
Graph = Annotated[
    Path | None, option(help="Your own graph: parent, child and importance.", metavar="FILE")
]
Threads = Annotated[int | None, option(help="How many threads to use; all cores by default.")]
MemoryLimit = Annotated[str | None, option(help="The most memory to use, such as 4GB.")]
Encoding = Annotated[
    str | None, option(help="Of text files, such as cp1250.", panel=READING, metavar="NAME")
]
DateOrder = Annotated[
    str | None, option(help="For dates like 01/02/2020.", panel=READING, metavar="dmy|mdy")
]
EarliestYear = Annotated[
    int | None, option(help="The first year that a two-digit year may mean.", panel=READING)
]
Decimal = Annotated[
    str | None, option(help="For numbers like 1,234.", panel=READING, metavar="point|comma")
]
Sheet = Annotated[
    str | None, option(help="The sheet to read in a workbook.", panel=READING, metavar="NAME")
]
