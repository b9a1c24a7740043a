"""A grid of shaded tiles."""

from collections.abc import Sequence
from itertools import groupby
from math import ceil

from matplotlib import colormaps
from matplotlib.colors import to_hex

from ehrlake.report.figures import lettering
from ehrlake.report.figures.charts import Heatmap
from ehrlake.report.figures.lettering import LINE, SIZE
from ehrlake.report.figures.sheet import (
    INK,
    MARGIN,
    MUTED,
    WIDTH,
    Box,
    Sheet,
    distinct,
)

_LABEL_ROOM = 2.0
_UPRIGHT_ROOM = 1.55
_WIDEST_TILE = 0.95
_TILE_TEXT = 0.82
_SHADES = [to_hex(colormaps["Blues"](0.06 + 0.84 * step / 50)) for step in range(51)]

Column = tuple[str, str]


def draw(chart: Heatmap) -> bytes:
    sheet = Sheet()
    labels = {
        row: lettering.fitted(row, _LABEL_ROOM) for row in distinct(t.row for t in chart.tiles)
    }
    corner = lettering.fitted(chart.row_label, 1.3, bold=True)
    widths = [lettering.width(corner, bold=True), *map(lettering.width, labels.values())]
    left = MARGIN + max(widths) + 0.12
    columns = distinct((tile.heading, tile.column) for tile in chart.tiles)
    widest_text = max(map(lettering.width, {tile.text for tile in chart.tiles})) * _TILE_TEXT
    fit = max(1, int((WIDTH - MARGIN - left) / max(widest_text + 0.04, 2 * LINE + 0.02)))
    across = ceil(len(columns) / ceil(len(columns) / fit))
    wide = min((WIDTH - MARGIN - left) / across, _WIDEST_TILE)
    left += (WIDTH - MARGIN - left - wide * across) / 2
    title = lettering.fitted(chart.column_label, wide * across + 0.2, bold=True)
    top = sheet.below(left + wide * across / 2, MARGIN, title, bold=True)
    for first in range(0, len(columns), across):
        part = columns[first : first + across]
        top = _header(sheet, part, left, top, wide, lettering.height(corner))
        sheet.title(left - 0.08, top - 0.04, corner, "end")
        top = _tiles(sheet, chart, part, labels, Box(left, top, wide, 0)) + 0.1
    return sheet.finished(top - 0.1)


def _heading(name: str, room: float) -> str:
    """On one line if a word would have to be broken."""
    whole = all(lettering.width(word, bold=True) <= room for word in name.split())
    return lettering.fitted(name, room, 2 if whole else 1, bold=True)


def _header(
    sheet: Sheet, columns: Sequence[Column], left: float, top: float, wide: float, least: float
) -> float:
    """Write headings and column names, upright if they are long. Returns the next free height."""
    spans = [(name, len(list(run))) for name, run in groupby(name for name, _ in columns)]
    titles = [_heading(name, wide * span - 0.04) for name, span in spans]
    top += max(map(lettering.height, titles)) + 0.04
    start = left
    for title, (_, span) in zip(titles, spans, strict=True):
        if title:
            sheet.title(start + wide * span / 2, top - 0.03, title)
            sheet.lines([[(start + 0.03, top), (start + wide * span - 0.03, top)]])
        start += wide * span
    level = all(lettering.width(word) < wide - 0.05 for _, c in columns for word in c.split())
    room, lines = (wide - 0.05, 4) if level else (_UPRIGHT_ROOM, min(int(wide / LINE), 3))
    names = [lettering.fitted(name, room, lines) for _, name in columns]
    top += max(least, *map(lettering.height if level else lettering.width, names)) + 0.1
    for index, name in enumerate(names):
        x = left + (index + 0.5) * wide
        if level:
            sheet.below(x, top - 0.04 - lettering.height(name), name)
        else:
            sheet.text(x, top - 0.04, name, "start", upright=True)
    return top


def _tiles(
    sheet: Sheet, chart: Heatmap, columns: Sequence[Column], labels: dict[str, str], first: Box
) -> float:
    top, rows = first.top, {}
    least = 0.34 if len(labels) <= 8 and first.width > 0.6 and chart.row_label else LINE + 0.035
    for row, label in labels.items():
        rows[row] = first._replace(top=top, height=max(lettering.height(label) + 0.035, least))
        sheet.text(first.left - 0.08, top + rows[row].height / 2, label, "end")
        top = rows[row].bottom
    places = {column: first.left + index * first.width for index, column in enumerate(columns)}
    size = SIZE if first.width > 0.6 else SIZE * _TILE_TEXT
    for tile in chart.tiles:
        if (tile.heading, tile.column) not in places:
            continue
        box = rows[tile.row]._replace(left=places[tile.heading, tile.column])
        colour = MUTED
        if tile.value is not None:
            depth = min(max((tile.value - chart.low) / (chart.high - chart.low or 1), 0), 1)
            sheet.box(box, _SHADES[round(depth * (len(_SHADES) - 1))], "white")
            colour = "white" if depth > 0.6 else INK
        middle = box.top + box.height / 2
        sheet.text(box.centre, middle, tile.text, colour=colour, size=size)
    return top
