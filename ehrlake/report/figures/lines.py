"""Curves in a grid of panels, and histograms."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil, isnan, nan

from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from ehrlake.report.figures import lettering
from ehrlake.report.figures.charts import Curve, Histogram, Lines
from ehrlake.report.figures.lettering import LINE
from ehrlake.report.figures.style import (
    COLOURS,
    MARGIN,
    MUTED,
    WIDTH,
    Box,
    Scale,
    Sheet,
    corners,
    distinct,
    look,
    scale,
)

_TICK_ROOM = 0.52
_RIGHT = 0.22
_WIDEST_PANEL = 4.2


def draw(chart: Lines) -> Figure:
    sheet = Sheet()
    series = distinct(curve.series for curve in chart.curves if curve.series is not None)
    panels = distinct(curve.panel for curve in chart.curves)
    across = min(chart.columns, len(panels))
    gap = 0.3 if chart.same_scale else _TICK_ROOM + 0.12
    left = MARGIN + 2 * LINE + _TICK_ROOM
    wide = min((WIDTH - left - _RIGHT - gap * (across - 1)) / across, _WIDEST_PANEL)
    tall = min(wide, 2.6) if chart.diagonal else min(max(wide * 0.68, 1.25), 2.2)
    spread = across * wide + (across - 1) * gap
    left += (WIDTH - left - _RIGHT - spread) / 2
    first = top = sheet.legend(series, MARGIN)
    for row in range(ceil(len(panels) / across)):
        names = panels[row * across : (row + 1) * across]
        titles = [lettering.fitted(name, wide + 0.15, bold=True) for name in names]
        top += max(map(lettering.height, titles)) + 0.1
        for index, (name, title) in enumerate(zip(names, titles, strict=True)):
            box = Box(left + index * (wide + gap), top, wide, tall)
            sheet.text(box.centre, top - 0.07, title, ha="center", va="bottom", weight="bold")
            _panel(sheet, chart, name, box, series, labelled=not (index and chart.same_scale))
        top += tall + LINE * 1.7
    frame = Box(left, first, spread, top - first)
    return sheet.finished(_axis_labels(sheet, frame, chart.x_label, chart.y_label))


def _axis_labels(sheet: Sheet, frame: Box, x_label: str, y_label: str) -> float:
    upright = lettering.fitted(y_label, frame.height, lines=2)
    middle = frame.top + frame.height / 2
    sheet.text(frame.left - _TICK_ROOM - LINE, middle, upright, ha="center", rotation=90)
    label = lettering.fitted(x_label, frame.width)
    sheet.text(frame.centre, frame.bottom, label, ha="center", va="top")
    return frame.bottom + lettering.height(label)


def _panel(
    sheet: Sheet, chart: Lines, panel: str, box: Box, series: list[str], labelled: bool
) -> None:
    curves = [curve for curve in chart.curves if curve.panel == panel]
    if all(point.y is None for curve in curves for point in curve.points):
        sheet.text(
            box.centre, box.top + box.height / 2, "too few persons", ha="center", color=MUTED
        )
        return
    xs: list[float | None] = [point.x for curve in chart.curves for point in curve.points]
    spanned = chart.curves if chart.same_scale else curves
    ys = [y for curve in spanned for point in curve.points for y in point[1:4]]
    if chart.diagonal:
        xs = ys = [0.0, *xs, *ys]
    x = scale(xs, box.width, percent="x" in chart.percent, whole=chart.whole_x)
    y = scale(ys, box.height * 1.5, percent="y" in chart.percent)
    sheet.across(box, x)
    sheet.upward(box, y, labelled)
    if chart.diagonal:
        sheet.line([box.left, box.right], [box.bottom, box.top], linestyle=(0, (4, 3)))
    for curve in curves:
        own = (
            {"color": MUTED, "marker": "o"}
            if curve.series is None
            else look(series.index(curve.series))
        )
        _curve(sheet, curve, own, box, x, y)


def _curve(sheet: Sheet, curve: Curve, own: dict[str, str], box: Box, x: Scale, y: Scale) -> None:
    def heights(values: Sequence[float | None]) -> list[float]:
        return [nan if v is None else box.bottom - y.share(v) * box.height for v in values]

    points, colour = curve.points, own["color"]
    xs = [box.left + x.share(point.x) * box.width for point in points]
    ys = heights([point.y for point in points])
    if curve.style == "fit":
        sheet.line(xs, ys, color=colour, linewidth=1.3, zorder=3)
    elif curve.style == "dotted":
        sheet.line(xs, ys, color=colour, linewidth=0.8, linestyle=(0, (1, 2)))
    elif curve.style == "dots":
        sizes = [round(2 + 4 * point.weight**0.5) for point in points]
        for size in distinct(sizes):
            chosen = [index for index, own in enumerate(sizes) if own == size]
            dots = [xs[index] for index in chosen], [ys[index] for index in chosen]
            style = {"linestyle": "", "markeredgewidth": 0, "alpha": 0.7, **own}
            sheet.line(*dots, markersize=size, **style)
    else:
        sheet.line(xs, ys, linewidth=1.3, markersize=3.2, **own)
        lows = heights([point.y if point.low is None else point.low for point in points])
        highs = heights([point.y if point.high is None else point.high for point in points])
        edges = [((at, low), (at, high)) for at, low, high in zip(xs, lows, highs, strict=True)]
        bands = [
            [*one, *other[::-1]]
            for one, other in pairwise(edges)
            if not isnan(one[0][1] + other[0][1])
        ]
        sheet.add(PolyCollection(bands, facecolors=colour, linewidths=0, alpha=0.16))


def draw_histogram(chart: Histogram) -> Figure:
    """A bar's area is its number of persons, so bins of any width compare fairly."""
    sheet = Sheet()
    left = MARGIN + 2 * LINE + _TICK_ROOM
    box = Box(left, MARGIN + LINE, WIDTH - left - _RIGHT, 1.5)
    heights = [each.persons / (each.high - each.low + 1) for each in chart.bins]
    x = scale([end for each in chart.bins for end in each[:2]], box.width, whole=True)
    y = scale(heights, box.height * 2, from_zero=True)
    sheet.across(box, x)
    sheet.upward(box, y)
    bars = []
    for each, height in zip(chart.bins, heights, strict=True):
        start, end = (
            box.left + x.share(at) * box.width for at in (each.low - 0.5, each.high + 0.5)
        )
        tall = y.share(height) * box.height
        bars.append(corners(Box(start, box.bottom - tall, end - start, tall)))
    sheet.add(PolyCollection(bars, facecolors=COLOURS[0], edgecolors="white", linewidths=0.5))
    frame = box._replace(height=box.height + LINE * 1.7)
    return sheet.finished(_axis_labels(sheet, frame, chart.label, "Persons at each number"))
