"""The look of every figure, and a sheet to draw on.

Figures are laid out by measuring their text, and drawn without matplotlib's axes. Those take most
of a figure's time, and their layout engines shrink panels to nothing when names are long.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from ehrlake.report.figures import lettering
from ehrlake.report.figures.lettering import LINE, SIZE

T = TypeVar("T")

WIDTH = 7.2
"""Inches: a journal's full page width."""
MARGIN = 0.08
_OVERHANG = 0.1
INK, MUTED, RULE, WASH = "#1c2733", "#5b6773", "#dde2e7", "#f3f5f7"
# Okabe and Ito's colours without the yellow, then three of Paul Tol's. Markers differ too, so that
# series stay apart in grey print.
COLOURS = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#882255",
    "#999933", "#332288",
)  # fmt: skip
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "*", "h")

SETTINGS: dict[str, Any] = {
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": SIZE,
    "text.color": INK,
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "svg.fonttype": "none",
    "svg.hashsalt": "ehrlake",
}


class Box(NamedTuple):
    """In inches from the top left corner."""

    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def centre(self) -> float:
        return self.left + self.width / 2


class Scale(NamedTuple):
    """The range of an axis, with its labelled ticks."""

    low: float
    high: float
    ticks: dict[float, str]

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


def distinct(items: Iterable[T]) -> list[T]:
    return list(dict.fromkeys(items))


def corners(box: Box) -> list[tuple[float, float]]:
    left, top, right, bottom = box.left, box.top, box.right, box.bottom
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def look(series: int) -> dict[str, Any]:
    """The colour and marker of a series."""
    return {"color": COLOURS[series % len(COLOURS)], "marker": MARKERS[series % len(MARKERS)]}


def scale(
    values: Iterable[float | None],
    room: float,
    *,
    percent: bool = False,
    whole: bool = False,
    from_zero: bool = False,
) -> Scale:
    """A scale that covers the values, with as many ticks as fit in the room."""
    known = [value for value in values if value is not None] or [0.0, 1.0]
    low, high = min(*known, 0.0 if from_zero else known[0]), max(known)
    # A floor on the span keeps differences in the fourth decimal from filling a panel.
    pad = max(0.07 * (high - low), (0.004 - (high - low)) / 2, 0.5 if whole else 0.0)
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


class Sheet:
    """A figure measured in inches from its top left corner. Its height is settled last."""

    def __init__(self) -> None:
        self.figure = Figure(figsize=(WIDTH, 1))
        self._from_top = Affine2D()
        self.inches = self._from_top + self.figure.dpi_scale_trans

    def text(self, x: float, y: float, text: str, **options: Any) -> None:
        if text:
            options = {"va": "center", "linespacing": 1.2, **options}
            self.figure.text(x, y, text, transform=self.inches, **options)

    def line(self, xs: Sequence[float], ys: Sequence[float], **options: Any) -> None:
        options = {"color": MUTED, "linewidth": 0.6, **options}
        self.figure.add_artist(Line2D(xs, ys, transform=self.inches, **options))

    def add(self, artist: Any) -> None:
        """Add an artist whose coordinates are the sheet's."""
        artist.set_transform(self.inches)
        self.figure.add_artist(artist)

    def legend(self, series: Sequence[str], top: float) -> float:
        """Name the series across the sheet, if they have names. Returns the next free height."""
        if not any(series):
            return top
        x, y = MARGIN, top + LINE / 2
        for index, name in enumerate(series):
            label = lettering.fitted(name, WIDTH - 0.6, lines=1)
            needed = lettering.width(label) + 0.4
            if x + needed > WIDTH and x > MARGIN:
                x, y = MARGIN, y + LINE * 1.3
            self.line([x + 0.06], [y], markersize=4.5, **look(index))
            self.text(x + 0.16, y, label)
            x += needed
        return y + LINE * 1.3

    def across(self, box: Box, x: Scale) -> None:
        """The horizontal axis of a panel, with its grid."""
        places = {box.left + x.share(tick) * box.width: label for tick, label in x.ticks.items()}
        self._grid([((at, at), (box.top, box.bottom)) for at in places])
        self.line([box.left, box.right], [box.bottom] * 2)
        for at, label in places.items():
            self.text(at, box.bottom + LINE * 0.8, label, ha="center", color=MUTED)

    def upward(self, box: Box, y: Scale, labelled: bool = True) -> None:
        """The vertical axis of a panel, with its grid."""
        places = {box.bottom - y.share(tick) * box.height: label for tick, label in y.ticks.items()}
        self._grid([((box.left, box.right), (at, at)) for at in places])
        for at, label in places.items() if labelled else ():
            self.text(box.left - 0.05, at, label, ha="right", color=MUTED)

    def _grid(self, lines: Sequence[tuple[tuple[float, float], tuple[float, float]]]) -> None:
        xs = [x for ends, _ in lines for x in (*ends, float("nan"))]
        ys = [y for _, ends in lines for y in (*ends, float("nan"))]
        self.line(xs, ys, color=RULE, linewidth=0.5, zorder=0.5)

    def finished(self, bottom: float) -> Figure:
        self.figure.set_size_inches(WIDTH, bottom + MARGIN)
        self._from_top.scale(1, -1).translate(0, bottom + MARGIN)
        return self.figure
