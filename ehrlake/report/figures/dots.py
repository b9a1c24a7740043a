"""Rows of dots with intervals, or of bars."""

from collections.abc import Sequence
from math import ceil

from ehrlake.report.figures import lettering
from ehrlake.report.figures.charts import Dots, Mark
from ehrlake.report.figures.lettering import LINE
from ehrlake.report.figures.scales import scale
from ehrlake.report.figures.sheet import (
    MARGIN,
    MUTED,
    WASH,
    WIDTH,
    Box,
    Sheet,
    distinct,
    look,
)

_LABEL_ROOM = 2.3
_GAP = 0.24
_NARROWEST_PANEL = 0.72
_SERIES_STEP = 0.052

Rows = dict[tuple[str, str], float]


def draw(chart: Dots) -> bytes:
    sheet = Sheet()
    series = distinct(mark.series for mark in chart.marks)
    panels = distinct(mark.panel for mark in chart.marks)
    room = _LABEL_ROOM if len(panels) < 4 else _LABEL_ROOM * 0.7
    labels = {mark.row: lettering.fitted(mark.row, room, lines=4) for mark in chart.marks}
    headings = [min(lettering.width(mark.heading, bold=True), 1.3) for mark in chart.marks]
    left = MARGIN + max(0.6, *headings, *map(lettering.width, labels.values())) + 0.2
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
            sheet.title(box.centre, top - 0.05, title)
            _panel(sheet, chart, panel, box, rows, series)
        top = bottom + LINE * (1.7 if first + across >= len(panels) else 2.6)
    label = lettering.fitted(chart.label, WIDTH - left - _GAP)
    return sheet.finished(sheet.below((left + WIDTH - _GAP) / 2, top, label))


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
    for heading in distinct(mark.heading for mark in marks):
        if title := lettering.fitted(heading, left - MARGIN - 0.05, bold=True):
            top = sheet.below(MARGIN, top + 0.07, title, "start", bold=True) + 0.01
        for index, row in enumerate(distinct(m.row for m in marks if m.heading == heading)):
            tall = max(lettering.height(labels[row]), LINE, series * _SERIES_STEP) + 0.06
            rows[heading, row] = top + tall / 2
            sheet.text(left - 0.1, top + tall / 2, labels[row], "end")
            if index % 2 == 0:
                sheet.box(Box(MARGIN, top, WIDTH - 2 * MARGIN, tall), WASH)
            top += tall
    return rows, top


def _panel(sheet: Sheet, chart: Dots, panel: str, box: Box, rows: Rows, series: list[str]) -> None:
    marks = [mark for mark in chart.marks if mark.panel == panel]
    drawn = [mark for mark in marks if mark.value is not None]
    spanned = chart.marks if chart.same_scale else drawn
    values = [value for mark in spanned for value in (mark.value, mark.low, mark.high)]
    x = scale([*values, chart.reference], box.width, percent=chart.percent, from_zero=chart.bars)
    sheet.across(box, x)

    def at(value: float) -> float:
        return box.left + x.share(value) * box.width

    free = box.centre
    if chart.reference is not None:
        line = at(chart.reference)
        sheet.lines([[(line, box.top), (line, box.bottom)]], thick=0.8)
        free = (line + (box.right if line < box.centre else box.left)) / 2
    filled = {(mark.heading, mark.row) for mark in drawn}
    for row, reason in {(m.heading, m.row): m.absent for m in marks if m.absent}.items():
        if row not in filled:
            sheet.text(free, rows[row], reason, colour=MUTED, size=7)
    for mark in marks:
        if mark.value is None:
            continue
        index = series.index(mark.series)
        own = look(index)
        y = rows[mark.heading, mark.row] + (index - (len(series) - 1) / 2) * _SERIES_STEP
        if chart.bars:
            thick = 0.11 if len(series) == 1 else _SERIES_STEP * 0.9
            start, end = sorted((at(0), at(mark.value)))
            sheet.box(Box(start, y - thick / 2, end - start, thick), own.colour)
            continue
        if mark.low is not None and mark.high is not None:
            sheet.lines([[(at(mark.low), y), (at(mark.high), y)]], own.colour, 0.9)
        sheet.dot((at(mark.value), y), own, 4.2 if len(series) < 3 else 3.0)
