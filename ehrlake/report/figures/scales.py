"""The range of an axis, and the ticks that fit along it."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from matplotlib.ticker import MaxNLocator

from ehrlake.report.figures import lettering

_OVERHANG = 0.1
_LEAST_SPAN = 0.004
"""Keeps differences in the fourth decimal from filling a panel."""


class Scale(NamedTuple):
    """The range of an axis, with its labelled ticks."""

    low: float
    high: float
    ticks: dict[float, str]

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


def scale(
    values: Iterable[float | None],
    room: float,
    *,
    percent: bool = False,
    whole: bool = False,
    from_zero: bool = False,
    least_span: float = 0.0,
) -> Scale:
    """A scale that covers the values, with as many ticks as fit in the room.

    `least_span` is for shares, and widens their range no further than 0 and 1.
    """
    known = [value for value in values if value is not None] or [0.0, 1.0]
    low, high = min(*known, 0.0 if from_zero else known[0]), max(known)
    if high - low < least_span:
        start = min(max((low + high - least_span) / 2, 0), 1 - least_span)
        low, high = min(low, start), max(high, start + least_span)
    lacking = _LEAST_SPAN - (high - low)
    pad = max(0.07 * (high - low), lacking / 2, 0.5 if whole else 0.0)
    low, high = low if from_zero and low == 0 else low - pad, high + pad
    while len(ticks := _ticks(low, high, room, percent, whole)) < 2:
        grown = 0.05 * (high - low)
        low, high = low if from_zero and low == 0 else low - grown, high + grown
        room *= 1.02  # So that the loop ends even where no two labels could fit.
    return Scale(low, high, ticks)


def _ticks(low: float, high: float, room: float, percent: bool, whole: bool) -> dict[float, str]:
    """The most ticks whose labels clear one another, and those of the next panel."""
    per_unit = room / (high - low)
    for bins in range(7, 0, -1):
        locator = MaxNLocator(bins, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1)
        found = [round(float(t), 10) + 0.0 for t in locator.tick_values(low, high)]
        inside = [tick for tick in found if low <= tick <= high]
        ticks = {
            tick: label
            for tick, label in zip(inside, _tick_labels(inside, percent), strict=True)
            if lettering.width(label) / 2 - min(tick - low, high - tick) * per_unit <= _OVERHANG
        }
        widths = [lettering.width(label) for label in ticks.values()]
        if all((a + b) / 2 + 0.08 <= (found[1] - found[0]) * per_unit for a, b in pairwise(widths)):
            return ticks
    return {}


def _tick_labels(ticks: Sequence[float], percent: bool) -> list[str]:
    shown = [tick * 100 if percent else tick for tick in ticks]
    decimals = next(d for d in range(11) if all(abs(round(t, d) - t) < 1e-9 for t in shown))
    unit = "%" if percent else ""
    return [f"{t:,.{decimals if t else 0}f}{unit}".replace("-", "\N{MINUS SIGN}") for t in shown]
