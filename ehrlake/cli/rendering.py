"""Tables and sentences for a terminal."""

import re
import sys
from itertools import accumulate
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_FIGURE = re.compile(r"[-<>]?[\d,.]*(%|e[-+]\d+)?|hidden")
_UNLIMITED = 1_000_000
_NARROWEST = 10
_GAP = 3


def say(text: str) -> None:
    """A line on standard error, which leaves standard output to data."""
    print(text, file=sys.stderr)


def show(
    table: "pa.Table", title: str | None = None, *, digits: int | None = None, counts: bool = False
) -> None:
    """Print a table. No cell is cut short; columns that a terminal has no room for are named.

    `digits` rounds numbers with a fraction, and `counts` groups the digits of whole ones.
    """
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    names = [_cell(name) for name in table.column_names]
    columns = [[_cell(value, digits, counts) for value in each.to_pylist()] for each in table]
    console = Console()
    if not console.is_terminal:
        console = Console(width=_UNLIMITED)
    fitting = _columns_that_fit(names, columns, console.width)
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, cells in zip(names[:fitting], columns[:fitting], strict=True):
        numeric = all(_FIGURE.fullmatch(cell) for cell in cells) and any(cells)
        drawn.add_column(Text(name), justify="right" if numeric else "left", overflow="fold")
    for row in zip(*columns[:fitting], strict=True):
        drawn.add_row(*map(Text, row))
    if title:
        console.print(Text(f"\n{title}", style="bold"))
    console.print(drawn)
    if left_out := names[fitting:]:
        say(f"No room for {', '.join(left_out)}. Add `| less -S` to see them.")


def _columns_that_fit(names: list[str], columns: list[list[str]], width: int) -> int:
    """All of a few columns, whose text can wrap. Of many, the first that need little wrapping."""
    if len(names) * _NARROWEST <= width:
        return len(names)
    needed = (
        max(len(name), min(max(map(len, cells), default=0), 2 * _NARROWEST)) + _GAP
        for name, cells in zip(names, columns, strict=True)
    )
    return max(1, sum(edge <= width + _GAP for edge in accumulate(needed)))


def _cell(value: Any, digits: int | None = None, counts: bool = False) -> str:
    if value is None:
        return ""
    if counts and type(value) is int:
        return f"{value:,}"
    text = f"{value:.{digits}f}" if digits and isinstance(value, float) else str(value)
    # A control character in a record would be obeyed by the terminal.
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
