"""The flow of persons into a cohort, and the knowledge graph."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from ehrlake.report.figures import lettering
from ehrlake.report.figures.charts import Flow, Network
from ehrlake.report.figures.lettering import LINE
from ehrlake.report.figures.style import (
    COLOURS,
    MARGIN,
    MUTED,
    RULE,
    WASH,
    WIDTH,
    Box,
    Sheet,
    distinct,
)

_BOX_WIDTH = 3.1
_PADDING = 0.08
_NAME_ROOM = 2.45


def draw_flow(chart: Flow) -> Figure:
    sheet = Sheet()
    aside = any(stage.left_out for stage in chart.stages)
    spine, top = (2.3 if aside else WIDTH / 2), MARGIN
    for index, stage in enumerate(chart.stages):
        if index:
            start, top = top, top + 0.2
            if stage.left_out:
                box = _box(
                    sheet, stage.left_out, WIDTH - MARGIN - _BOX_WIDTH / 2, start, muted=True
                )
                _arrow(sheet, [spine, box.left - 0.04], [box.top + box.height / 2] * 2, ">")
                top = box.bottom
            _arrow(sheet, [spine, spine], [start, top - 0.04], "v")
        top = _box(sheet, stage.text, spine, top).bottom
    bottom, each = top, 4.4 / max(len(chart.ends), 1)
    for index, text in enumerate(chart.ends):
        centre = spine + (index - (len(chart.ends) - 1) / 2) * each
        heights = [top, top + 0.12, top + 0.12, top + 0.24]
        _arrow(sheet, [spine, spine, centre, centre], heights, "v")
        bottom = max(bottom, _box(sheet, text, centre, top + 0.28, wide=each - 0.15).bottom)
    return sheet.finished(bottom)


def _arrow(sheet: Sheet, xs: list[float], ys: list[float], head: str) -> None:
    sheet.line(xs, ys, linewidth=0.8, marker=head, markersize=4, markevery=[-1])


def _box(
    sheet: Sheet,
    text: str,
    centre: float,
    top: float,
    wide: float = _BOX_WIDTH,
    muted: bool = False,
) -> Box:
    """The first line of the text is set in bold."""
    room = wide - 2 * _PADDING
    head, *rest = text.split("\n")
    head = lettering.fitted(head, room, bold=True)
    body = "\n".join(lettering.fitted(line, room) for line in rest)
    tall = lettering.height(head) + lettering.height(body) + 2 * _PADDING
    box = Box(centre - wide / 2, top, wide, tall)
    face, edge = (WASH, RULE) if muted else ("#e8f2f9", COLOURS[0])
    shape = "round,pad=0,rounding_size=0.05"
    sheet.add(FancyBboxPatch(box[:2], wide, tall, shape, fc=face, ec=edge, linewidth=0.8))
    sheet.text(centre, top + _PADDING, head, ha="center", va="top", weight="bold")
    sheet.text(centre, top + _PADDING + lettering.height(head), body, ha="center", va="top")
    return box


def draw_network(chart: Network) -> Figure:
    sheet = Sheet()
    parents = distinct(edge.parent for edge in chart.edges)
    ranks: dict[str, list[int]] = {}
    for edge in chart.edges:
        ranks.setdefault(edge.child, []).append(parents.index(edge.parent))
    # A child level with its parents keeps crossings few.
    children = sorted(ranks, key=lambda child: sum(ranks[child]) / len(ranks[child]))
    labels = {name: lettering.fitted(name, _NAME_ROOM, lines=2) for name in (*parents, *children)}
    row = max(map(lettering.height, labels.values())) + 0.05
    top, tall = MARGIN + LINE * 1.5, row * max(len(parents), len(children))
    left, right = MARGIN + _NAME_ROOM + 0.1, WIDTH - MARGIN - _NAME_ROOM - 0.1
    places = []
    sides = (parents, left, -0.1, "right", "Parent"), (children, right, 0.1, "left", "Child")
    for names, x, shift, align, title in sides:
        ys = {name: top + (index + 0.5) * tall / len(names) for index, name in enumerate(names)}
        sheet.text(x + shift, MARGIN, title, ha=align, va="top", weight="bold")
        for name, y in ys.items():
            sheet.text(x + shift, y, labels[name], ha=align)
        dots = [x] * len(ys), list(ys.values())
        sheet.line(*dots, linestyle="", marker="o", markersize=4.5, color=MUTED, zorder=3)
        places.append(ys)
    along = np.linspace(0, 1, 24)
    eased = along**2 * (3 - 2 * along)
    for edge in chart.edges:
        start, end = places[0][edge.parent], places[1][edge.child]
        path = list(left + along * (right - left)), list(start + eased * (end - start))
        sheet.line(*path, color=COLOURS[0], linewidth=0.4 + 3 * edge.strength, alpha=0.55)
    return sheet.finished(top + tall)
