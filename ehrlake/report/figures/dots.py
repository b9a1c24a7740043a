"""Rows of dots with intervals, or of bars."""

from collections.abc import Sequence
from math import ceil, nan

from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from ehrlake.report.figures import lettering
from ehrlake.report.figures.charts import Dots, Mark
from ehrlake.report.figures.lettering import LINE
from ehrlake.report.figures.style import (
    MARGIN,
    MUTED,
    WASH,
    WIDTH,
    Box,
    Sheet,
    corners,
    distinct,
    look,
    scale,
)

_LABEL_ROOM = 2.3
_GAP = 0.24
_NARROWEST_PANEL = 0.72
_SERIES_STEP = 0.052

Rows = dict[tuple[str, str], float]


def draw(chart: Dots) -> Figure:
    sheet = Sheet()
    series = distinct(mark.series for mark in chart.marks)
    panels = distinct(mark.panel for mark in chart.marks)
    room = _LABEL_ROOM if len(panels) < 4 else _LABEL_ROOM * 0.7
    labels = {mark.row: "" for mark in chart.marks}
    labels = {row: lettering.fitted(row, room) for row in labels}
    left = MARGIN + max(0.8, *map(lettering.width, labels.values())) + 0.2
    fit = int((WIDTH - left) / (_NARROWEST_PANEL + _GAP))
    across = ceil(len(panels) / ceil(len(panels) / fit))
    panel_width = (WIDTH - left) / across - _GAP
    top = sheet.legend(series, MARGIN)
    for first in range(0, len(panels), across):
        titles = {
            panel: lettering.fitted(panel, panel_width + _GAP - 0.06, lines=4, bold=True)
            for panel in panels[first : first + across]
        }
        top += max(map(lettering.height, titles.values())) + 0.05
        rows, bottom = _rows(sheet, chart.marks, labels, len(series), top, left)
        for index, (panel, title) in enumerate(titles.items()):
            box = Box(left + index * (panel_width + _GAP), top, panel_width, bottom - top)
            sheet.text(box.centre, top - 0.05, title, ha="center", va="bottom", weight="bold")
            _panel(sheet, chart, panel, box, rows, series)
        top = bottom + LINE * 1.7
    label = lettering.fitted(chart.label, WIDTH - left - _GAP)
    sheet.text((left + WIDTH - _GAP) / 2, top, label, ha="center", va="top")
    return sheet.finished(top + lettering.height(label))


def _rows(
    sheet: Sheet,
    marks: Sequence[Mark],
    labels: dict[str, str],
    series: int,
    top: float,
    left: float,
) -> tuple[Rows, float]:
    """Write the labels. Returns the height of each row's middle, and of the bottom."""
    rows: Rows = {}
    stripes = []
    for heading in distinct(mark.heading for mark in marks):
        if title := lettering.fitted(heading, left - MARGIN - 0.05, bold=True):
            sheet.text(MARGIN, top + 0.07, title, va="top", weight="bold")
            top += lettering.height(title) + 0.08
        for index, row in enumerate(distinct(m.row for m in marks if m.heading == heading)):
            tall = max(lettering.height(labels[row]), LINE, series * _SERIES_STEP) + 0.06
            rows[heading, row] = top + tall / 2
            sheet.text(left - 0.1, top + tall / 2, labels[row], ha="right")
            if index % 2 == 0:
                stripes.append(corners(Box(MARGIN, top, WIDTH - 2 * MARGIN, tall)))
            top += tall
    sheet.add(PolyCollection(stripes, facecolors=WASH, linewidths=0, zorder=0))
    return rows, top


def _panel(sheet: Sheet, chart: Dots, panel: str, box: Box, rows: Rows, series: list[str]) -> None:
    marks = [mark for mark in chart.marks if mark.panel == panel]
    drawn = [mark for mark in marks if mark.value is not None]
    filled = {(mark.heading, mark.row) for mark in drawn}
    for row, reason in {(m.heading, m.row): m.absent for m in marks if m.absent}.items():
        if row not in filled:
            sheet.text(box.centre, rows[row], reason, ha="center", color=MUTED, style="italic")
    if not drawn:
        return
    spanned = [v for m in (chart.marks if chart.same_scale else drawn) for v in m[1:4]]
    x = scale([*spanned, chart.reference], box.width, percent=chart.percent, from_zero=chart.bars)
    sheet.across(box, x)

    def at(value: float | None) -> float:
        return nan if value is None else box.left + x.share(value) * box.width

    if chart.reference is not None:
        sheet.line([at(chart.reference)] * 2, [box.top, box.bottom], linewidth=0.8, zorder=1)
    for index, name in enumerate(series):
        shift = (index - (len(series) - 1) / 2) * _SERIES_STEP
        placed = [(m, rows[m.heading, m.row] + shift) for m in drawn if m.series == name]
        colour = look(index)["color"]
        if chart.bars:
            thick = 0.11 if len(series) == 1 else _SERIES_STEP * 0.9
            bars = [Box(at(0), y - thick / 2, at(m.value) - at(0), thick) for m, y in placed]
            sheet.add(PolyCollection([corners(b) for b in bars], facecolors=colour, linewidths=0))
            continue
        ends = [at(end) for mark, _ in placed for end in (mark.low, mark.high, None)]
        sheet.line(ends, [y for _, y in placed for _ in range(3)], color=colour, linewidth=0.9)
        dots = [at(mark.value) for mark, _ in placed], [y for _, y in placed]
        size = 4.2 if len(series) < 3 else 3.0
        sheet.line(*dots, linestyle="", markersize=size, markeredgewidth=0, **look(index))
