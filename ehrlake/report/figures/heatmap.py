"""A grid of shaded tiles. Columns that do not fit across the sheet go on in further bands."""

from collections.abc import Sequence
from itertools import groupby
from math import ceil
from typing import NamedTuple

from matplotlib import colormaps
from matplotlib.colors import to_hex

from ehrlake.report.figures import lettering
from ehrlake.report.figures.charts import Heatmap, Tile
from ehrlake.report.figures.lettering import LINE, SIZE
from ehrlake.report.figures.sheet import INK, MARGIN, MUTED, WIDTH, Box, Sheet, distinct

_LABEL_ROOM = 2.0
_HEADING_ROOM = 1.4
_UPRIGHT_ROOM = 1.55
_WIDEST_TILE = 0.95
_ROOMY_TILE = 0.6
_SMALL_TEXT = 0.82
_WHITE_TEXT_FROM = 0.72
_SHADES = [to_hex(colormaps["Blues"](0.06 + 0.84 * step / 50)) for step in range(51)]


class Block(NamedTuple):
    """The columns under one heading, and their width together."""

    heading: str
    columns: list[str]
    width: float


def draw(chart: Heatmap) -> bytes:
    sheet = Sheet()
    labels = {tile.row: lettering.fitted(tile.row, _LABEL_ROOM) for tile in chart.tiles}
    corner = lettering.fitted(chart.row_label, 1.3, bold=True)
    left = MARGIN + max(lettering.width(corner, bold=True), *map(lettering.width, labels.values()))
    left += 0.12
    bands = _bands(chart.tiles, WIDTH - MARGIN - left)
    widest = max(map(_width, bands))
    left += (WIDTH - MARGIN - left - widest) / 2
    title = lettering.fitted(chart.column_label, widest + MARGIN, bold=True)
    top = sheet.below(left + widest / 2, MARGIN, title, bold=True)
    for band in bands:
        top, columns = _headings(sheet, band, left, top)
        top = _column_names(sheet, columns, top, least=lettering.height(corner))
        sheet.title(left - 0.08, top - 0.04, corner, "end")
        top = _tiles(sheet, chart, columns, labels, top) + 0.1
    return sheet.finished(top - 0.1)


def _width(band: Sequence[Block]) -> float:
    return sum(block.width for block in band)


def _bands(tiles: Sequence[Tile], room: float) -> list[list[Block]]:
    """Blocks as wide as their headings need, in bands, and then stretched to fill the room."""
    widest_text = max(lettering.width(tile.text) for tile in tiles) * _SMALL_TEXT
    narrowest = max(widest_text + 0.04, 2 * LINE + 0.02)
    fit = max(1, int(room / narrowest))
    bands: list[list[Block]] = [[]]
    for heading, run in groupby(distinct((t.heading, t.column) for t in tiles), lambda c: c[0]):
        columns = [column for _, column in run]
        needed = min(lettering.unbroken(heading, bold=True) + 0.06, _HEADING_ROOM)
        most = ceil(len(columns) / ceil(len(columns) / fit))
        for first in range(0, len(columns), most):
            part = columns[first : first + most]
            block = Block(heading, part, max(len(part) * narrowest, needed))
            if bands[-1] and _width(bands[-1]) + block.width > room:
                bands.append([])
            bands[-1].append(block)
    stretch = min(room / max(map(_width, bands)), _WIDEST_TILE / narrowest)
    return [[block._replace(width=block.width * stretch) for block in band] for band in bands]


def _headings(
    sheet: Sheet, band: Sequence[Block], left: float, top: float
) -> tuple[float, dict[tuple[str, str], Box]]:
    """Write the headings. Returns the next free height, and where each column lies across."""
    titles = [lettering.fitted(block.heading, block.width - 0.04, bold=True) for block in band]
    top += max(map(lettering.height, titles)) + 0.04
    columns = {}
    for block, title in zip(band, titles, strict=True):
        if title:
            sheet.title(left + block.width / 2, top - 0.03, title)
            sheet.lines([[(left + 0.03, top), (left + block.width - 0.03, top)]])
        wide = block.width / len(block.columns)
        for index, name in enumerate(block.columns):
            columns[block.heading, name] = Box(left + index * wide, top, wide, 0)
        left += block.width
    return top, columns


def _column_names(
    sheet: Sheet, columns: dict[tuple[str, str], Box], top: float, least: float
) -> float:
    """Write the names, upright if any is too long to lie level. Returns the next free height."""
    named = [(name, box) for (_, name), box in columns.items()]
    level = [lettering.fitted(name, box.width - 0.05, lines=4) for name, box in named]
    if all(text.split() == name.split() for text, (name, _) in zip(level, named, strict=True)):
        top += max(least, *map(lettering.height, level)) + 0.1
        for text, (_, box) in zip(level, named, strict=True):
            sheet.below(box.centre, top - 0.04 - lettering.height(text), text)
        return top
    upright = [
        lettering.fitted(name, _UPRIGHT_ROOM, min(int(box.width / LINE), 3)) for name, box in named
    ]
    top += max(least, *map(lettering.width, upright)) + 0.1
    for text, (_, box) in zip(upright, named, strict=True):
        sheet.text(box.centre, top - 0.04, text, "start", upright=True)
    return top


def _tiles(
    sheet: Sheet,
    chart: Heatmap,
    columns: dict[tuple[str, str], Box],
    labels: dict[str, str],
    top: float,
) -> float:
    """Draw the rows with their labels. Returns the next free height."""
    left = min(box.left for box in columns.values())
    roomy = all(box.width > _ROOMY_TILE for box in columns.values())
    least = 0.34 if roomy and chart.row_label and len(labels) <= 8 else LINE + 0.035
    rows = {}
    for row, label in labels.items():
        rows[row] = Box(left, top, 0, max(lettering.height(label) + 0.035, least))
        sheet.text(left - 0.08, rows[row].middle, label, "end")
        top = rows[row].bottom
    size = SIZE if roomy else SIZE * _SMALL_TEXT
    for tile in chart.tiles:
        if (column := columns.get((tile.heading, tile.column))) is None:
            continue
        box, colour = rows[tile.row]._replace(left=column.left, width=column.width), MUTED
        if tile.value is not None:
            depth = (tile.value - chart.palest) / (chart.darkest - chart.palest)
            depth = min(max(depth, 0), 1)
            sheet.box(box, _SHADES[round(depth * (len(_SHADES) - 1))], "white")
            colour = "white" if depth > _WHITE_TEXT_FROM else INK
        sheet.text(box.centre, box.middle, tile.text, colour=colour, size=size)
    return top
