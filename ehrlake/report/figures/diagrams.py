"""The flow of persons into a cohort, and the knowledge graph."""

from collections.abc import Sequence

import numpy as np

from ehrlake.report.figures import lettering
from ehrlake.report.figures.charts import Flow, Network
from ehrlake.report.figures.lettering import LINE
from ehrlake.report.figures.sheet import (
    COLOURS,
    DOWN,
    MARGIN,
    MUTED,
    RIGHT,
    RULE,
    WASH,
    WIDTH,
    Anchor,
    Box,
    Look,
    Sheet,
    Spot,
    distinct,
)

_BOX_WIDTH = 3.1
_PADDING = 0.08
_NAME_ROOM = 2.45


def draw_flow(chart: Flow) -> bytes:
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
                _arrow(sheet, [(spine, box.middle), (box.left - 0.04, box.middle)], RIGHT)
                top = box.bottom
            _arrow(sheet, [(spine, start), (spine, top - 0.04)], DOWN)
        top = _box(sheet, stage.text, spine, top).bottom
    bottom, each = top, 4.4 / max(len(chart.ends), 1)
    for index, text in enumerate(chart.ends):
        centre = spine + (index - (len(chart.ends) - 1) / 2) * each
        heights = [top, top + 0.12, top + 0.12, top + 0.24]
        _arrow(sheet, list(zip([spine, spine, centre, centre], heights, strict=True)), DOWN)
        bottom = max(bottom, _box(sheet, text, centre, top + 0.28, wide=each - 0.15).bottom)
    return sheet.finished(bottom)


def _arrow(sheet: Sheet, way: list[Spot], head: Sequence[Spot]) -> None:
    sheet.lines([way], thick=0.8)
    sheet.dot(way[-1], Look(MUTED, head))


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
    sheet.box(box, face, edge, radius=3)
    sheet.below(centre, sheet.below(centre, top + _PADDING, head, bold=True), body)
    return box


def draw_network(chart: Network) -> bytes:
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
    starts, ends = (
        {name: top + (index + 0.5) * tall / len(names) for index, name in enumerate(names)}
        for names in (parents, children)
    )
    along = np.linspace(0, 1, 24)
    eased = along**2 * (3 - 2 * along)
    for edge in chart.edges:
        start, end = starts[edge.parent], ends[edge.child]
        way = zip(left + along * (right - left), start + eased * (end - start), strict=True)
        sheet.lines([way], COLOURS[0], 0.4 + 3 * edge.strength, opacity=0.55)
    sides: list[tuple[str, dict[str, float], float, float, Anchor]] = [
        ("Parent", starts, left, -0.1, "end"),
        ("Child", ends, right, 0.1, "start"),
    ]
    for title, places, x, shift, anchor in sides:
        sheet.below(x + shift, MARGIN, title, anchor, bold=True)
        for name, y in places.items():
            sheet.text(x + shift, y, labels[name], anchor)
            sheet.dot((x, y), Look(MUTED))
    return sheet.finished(top + tall)
