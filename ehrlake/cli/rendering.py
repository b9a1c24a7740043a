"""Tables and sentences for a terminal."""

import re
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_FIGURE = re.compile(r"[-<>]?[\d,.]*(%|e[-+]\d+)?|hidden")
_UNLIMITED = 1_000_000


def say(text: str) -> None:
    """A line on standard error, which leaves standard output to data."""
    print(text, file=sys.stderr)


def show(
    table: "pa.Table", title: str | None = None, *, digits: int | None = None, counts: bool = False
) -> None:
    """Print a table. No cell is cut short.

    `digits` rounds numbers with a fraction, and `counts` groups the digits of whole ones.
    """
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    columns = [[_cell(value, digits, counts) for value in each.to_pylist()] for each in table]
    for name, cells in zip(table.column_names, columns, strict=True):
        numeric = all(_FIGURE.fullmatch(cell) for cell in cells) and any(cells)
        drawn.add_column(Text(_cell(name)), justify="right" if numeric else "left", overflow="fold")
    for row in zip(*columns, strict=True):
        drawn.add_row(*map(Text, row))
    console = Console()
    too_many_to_wrap = console.width < 10 * table.num_columns
    if not console.is_terminal or too_many_to_wrap:
        console = Console(width=_UNLIMITED)
    if title:
        console.print(Text(f"\n{title}", style="bold"))
    console.print(drawn)


def _cell(value: Any, digits: int | None = None, counts: bool = False) -> str:
    if value is None:
        return ""
    if counts and type(value) is int:
        return f"{value:,}"
    text = f"{value:.{digits}f}" if digits and isinstance(value, float) else str(value)
    # A control character in a record would be obeyed by the terminal.
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
