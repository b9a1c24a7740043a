"""From a chart to its SVG file."""

from collections.abc import Callable
from typing import Any

from ehrlake.report.figures import charts, diagrams, dots, heatmap, lines

_PAINTERS: dict[type, Callable[[Any], bytes]] = {
    charts.Dots: dots.draw,
    charts.Lines: lines.draw,
    charts.Histogram: lines.draw_histogram,
    charts.Heatmap: heatmap.draw,
    charts.Flow: diagrams.draw_flow,
    charts.Network: diagrams.draw_network,
}


def render(chart: charts.Chart) -> bytes:
    return _PAINTERS[type(chart)](chart)
