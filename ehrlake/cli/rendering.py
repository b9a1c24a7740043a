"""Tables and sentences for a terminal."""

import re
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_UNLIMITED = 1_000_000


def say(text: str) -> None:
    """A line on standard error, which leaves standard output to data."""
    print(text, file=sys.stderr)


def show(table: "pa.Table", title: str | None = None, *, digits: int | None = None) -> None:
    """Print a table. No cell is cut short; `digits` rounds those with a fraction."""
    import pyarrow as pa
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for field in table.schema:
        numeric = pa.types.is_integer(field.type) or pa.types.is_floating(field.type)
        name = Text(_cell(field.name, None))
        drawn.add_column(name, justify="right" if numeric else "left", overflow="fold")
    for row in zip(*(column.to_pylist() for column in table.columns), strict=True):
        drawn.add_row(*(Text(_cell(value, digits)) for value in row))
    console = Console()
    too_many_to_wrap = console.width < 10 * table.num_columns
    if not console.is_terminal or too_many_to_wrap:
        console = Console(width=_UNLIMITED)
    if title:
        console.print(Text(f"\n{title}", style="bold"))
    console.print(drawn)


def _cell(value: Any, digits: int | None) -> str:
    if value is None:
        return ""
    text = f"{value:.{digits}f}" if digits and isinstance(value, float) else str(value)
    # A control character in a record would be obeyed by the terminal.
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)
