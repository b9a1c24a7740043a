"""Numbers as text. A row is one of a protected table, so a null is either hidden or undefined."""

from collections.abc import Callable, Sequence
from typing import Any

from ehrlake.report.disclosure import HIDDEN
from ehrlake.report.rows import Row

UNDEFINED = "\N{EN DASH}"


def count(value: float) -> str:
    return f"{value:,.0f}"


def percent(value: float, decimals: int = 0) -> str:
    """A share that is neither none nor all never reads as 0% or 100%."""
    text, least = f"{value * 100:.{decimals}f}", 10.0**-decimals
    if 0 < value < 1 and float(text) in (0, 100):
        return f"<{least:g}%" if value < 0.5 else f">{100 - least:g}%"
    return f"{text}%".replace("-", "\N{MINUS SIGN}")


def share(value: float) -> str:
    """A percentage as tables give it."""
    return percent(value, decimals=1)


def rate(value: float) -> str:
    """A percentage that was set, not measured."""
    return f"{value * 100:.4g}%"


def number(value: float, decimals: int = 3, *, signed: bool = False) -> str:
    sign = "+" if signed and round(value, decimals) else ""
    return f"{value:{sign}z,.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def absence(row: Row, column: str) -> str:
    """Why the row has no value in this column."""
    return HIDDEN if column in row[HIDDEN].split() else UNDEFINED


def cell(row: Row, column: str, form: Callable[[Any], str] = count) -> str:
    return absence(row, column) if row[column] is None else form(row[column])


def listed(names: Sequence[str], most: int | None = None) -> str:
    """Names as a sentence lists them. Beyond `most`, the last are only counted."""
    if most and len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"
