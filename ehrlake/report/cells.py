"""Numbers as text. A row is one of a protected table, so a null is either hidden or undefined."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from ehrlake.report.disclosure import HIDDEN

Row: TypeAlias = Mapping[str, Any]

UNDEFINED = "\N{EN DASH}"


def count(value: float) -> str:
    return f"{value:,.0f}"


def percent(share: float, decimals: int = 0) -> str:
    """A share that is neither none nor all never reads as 0% or 100%."""
    text, least = f"{share * 100:.{decimals}f}", 10.0**-decimals
    if 0 < share < 1 and float(text) in (0, 100):
        return f"<{least:g}%" if share < 0.5 else f">{100 - least:g}%"
    return f"{text}%".replace("-", "\N{MINUS SIGN}")


def number(value: float, decimals: int = 3, signed: bool = False) -> str:
    sign = "+" if signed and round(value, decimals) else ""
    return f"{value:{sign}z,.{decimals}f}".replace("-", "\N{MINUS SIGN}")


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def absence(row: Row, column: str) -> str:
    """Why the row has no value in this column."""
    return HIDDEN if column in row[HIDDEN].split() else UNDEFINED


def cell(row: Row, column: str, form: Callable[[Any], str] = count) -> str:
    return absence(row, column) if row[column] is None else form(row[column])


def listed(names: Sequence[str], most: int = 6) -> str:
    """Names as a sentence lists them."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
