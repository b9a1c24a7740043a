"""Curves in a grid of panels, and histograms."""

from collections.abc import Callable
from itertools import groupby
from math import ceil

from ehrlake.report.figures import lettering
from ehrlake.report.figures.charts import Curve, Histogram, Lines
from ehrlake.report.figures.lettering import LINE
from ehrlake.report.figures.scales import scale
from ehrlake.report.figures.sheet import (
    COLOURS,
    MARGIN,
    MUTED,
    WIDTH,
    Box,
    Look,
    Sheet,
    Spot,
    distinct,
    look,
)

_TICK_ROOM = 0.52
_RIGHT = 0.22
_WIDEST_PANEL = 4.2


def draw(chart: Lines) -> bytes:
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
            sheet.title(box.centre, top - 0.07, title)
            _panel(sheet, chart, name, box, series, labelled=not (index and chart.same_scale))
        top += tall + LINE * 1.7
    frame = Box(left, first, spread, top - first)
    return sheet.finished(_axis_labels(sheet, frame, chart.x_label, chart.y_label))


def _axis_labels(sheet: Sheet, frame: Box, x_label: str, y_label: str) -> float:
    upright = lettering.fitted(y_label, frame.height, lines=2)
    sheet.text(frame.left - _TICK_ROOM - LINE, frame.middle, upright, upright=True)
    label = lettering.fitted(x_label, frame.width)
    return sheet.below(frame.centre, frame.bottom, label)


def _panel(
    sheet: Sheet, chart: Lines, panel: str, box: Box, series: list[str], labelled: bool
) -> None:
    curves = [curve for curve in chart.curves if curve.panel == panel]
    xs: list[float | None] = [point.x for curve in chart.curves for point in curve.points]
    spanned = chart.curves if chart.same_scale else curves
    points = [point for curve in spanned for point in curve.points]
    ys = [y for point in points for y in (point.y, point.low, point.high)]
    if chart.diagonal:
        xs = ys = [0.0, *xs, *ys]
    x = scale(xs, box.width, percent="x" in chart.percent, whole=chart.whole_x)
    y = scale(ys, box.height * 1.5, percent="y" in chart.percent, least_span=chart.least_span)
    sheet.across(box, x)
    sheet.upward(box, y, labelled)
    if chart.diagonal:
        sheet.lines([[(box.left, box.bottom), (box.right, box.top)]], dashes="3 2")

    def spot(across: float, upward: float) -> Spot:
        return box.left + x.share(across) * box.width, box.bottom - y.share(upward) * box.height

    for curve in curves:
        own = Look(MUTED) if curve.series is None else look(series.index(curve.series))
        _curve(sheet, curve, own, spot)


def _curve(sheet: Sheet, curve: Curve, own: Look, spot: Callable[[float, float], Spot]) -> None:
    """A point without a value breaks the line."""
    for _, run in groupby(curve.points, lambda point: point.y is None):
        known = [(point, point.y) for point in run if point.y is not None]
        way = [spot(point.x, y) for point, y in known]
        if not way:
            continue
        if curve.style == "dots":
            for (point, _), place in zip(known, way, strict=True):
                sheet.dot(place, own, 2 + 4 * point.weight**0.5, opacity=0.7)
        elif curve.style == "dotted":
            sheet.lines([way], own.colour, 0.8, dashes="1 2")
        else:
            sheet.lines([way], own.colour, 1.3)
        if curve.style == "line":
            lows = [spot(point.x, y if point.low is None else point.low) for point, y in known]
            highs = [spot(point.x, y if point.high is None else point.high) for point, y in known]
            sheet.areas([lows + highs[::-1]], own.colour, opacity=0.14)
            for place in way:
                sheet.dot(place, own, 3.4)


def draw_histogram(chart: Histogram) -> bytes:
    """A bar's area is its share of persons. As a count, a wide bar's height would look small."""
    sheet = Sheet()
    left = MARGIN + 2 * LINE + _TICK_ROOM
    box = Box(left, MARGIN + LINE, WIDTH - left - _RIGHT, 1.5)
    heights = [each.share / (each.high - each.low + 1) for each in chart.bins]
    x = scale([end for each in chart.bins for end in (each.low, each.high)], box.width, whole=True)
    y = scale(heights, box.height * 2, percent=True, from_zero=True)
    sheet.across(box, x)
    sheet.upward(box, y)
    for each, height in zip(chart.bins, heights, strict=True):
        start, end = (
            box.left + x.share(at) * box.width for at in (each.low - 0.5, each.high + 0.5)
        )
        tall = y.share(height) * box.height
        sheet.box(Box(start, box.bottom - tall, end - start, tall), COLOURS[0], "white")
    frame = box._replace(height=box.height + LINE * 1.7)
    return sheet.finished(_axis_labels(sheet, frame, chart.label, "Share of persons"))
