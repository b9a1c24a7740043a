"""Figures, in one style. A chart is a frozen description, which `drawing.render` draws."""

from ehrlake.report.figures.charts import (
    Bin,
    Chart,
    Curve,
    Dots,
    Edge,
    Flow,
    Heatmap,
    Histogram,
    Lines,
    Mark,
    Network,
    Point,
    Stage,
    Tile,
)

__all__ = [
    "Bin",
    "Chart",
    "Curve",
    "Dots",
    "Edge",
    "Flow",
    "Heatmap",
    "Histogram",
    "Lines",
    "Mark",
    "Network",
    "Point",
    "Stage",
    "Tile",
]
