"""What a figure shows. Charts are hashable, so one that recurs is drawn once.

Rows, columns, panels and series appear in the order in which they are first named.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias


class Mark(NamedTuple):
    """A value with its interval. Where a row has no value in a panel, `absent` says why."""

    row: str
    value: float | None
    low: float | None = None
    high: float | None = None
    panel: str = ""
    series: str = ""
    heading: str = ""
    absent: str = ""


@dataclass(frozen=True)
class Dots:
    """Labelled rows of dots or bars, in panels side by side."""

    marks: tuple[Mark, ...]
    label: str = ""
    reference: float | None = None
    percent: bool = False
    bars: bool = False
    same_scale: bool = False


class Point(NamedTuple):
    """`weight`, from 0 to 1, sets the area of a dot."""

    x: float
    y: float | None
    low: float | None = None
    high: float | None = None
    weight: float = 0.3


class Curve(NamedTuple):
    """A line has markers and a band, and a fit has neither. A curve of no series is grey."""

    points: tuple[Point, ...]
    panel: str = ""
    series: str | None = ""
    style: Literal["line", "dots", "fit", "dotted"] = "line"


@dataclass(frozen=True)
class Lines:
    """Curves in a grid of panels. `percent` lists the axes that hold shares."""

    curves: tuple[Curve, ...]
    x_label: str
    y_label: str = ""
    percent: Literal["", "x", "y", "xy"] = ""
    diagonal: bool = False
    same_scale: bool = True
    columns: int = 3
    whole_x: bool = False
    least_span: float = 0.0
    """Of the vertical axis, if it shows shares."""


class Tile(NamedTuple):
    """One cell. A value of None is left blank, apart from its text."""

    row: str
    column: str
    value: float | None
    text: str = ""
    heading: str = ""


@dataclass(frozen=True)
class Heatmap:
    """Tiles shaded by their values. A tile's heading gathers columns."""

    tiles: tuple[Tile, ...]
    palest: float = 0.0
    darkest: float = 1.0
    row_label: str = ""
    column_label: str = ""


class Bin(NamedTuple):
    """The share of persons with a whole number from `low` to `high`, both included."""

    low: int
    high: int
    share: float


@dataclass(frozen=True)
class Histogram:
    bins: tuple[Bin, ...]
    label: str


class Stage(NamedTuple):
    """A box of a flow diagram, and who leaves on the way to it."""

    text: str
    left_out: str = ""


@dataclass(frozen=True)
class Flow:
    """Stages from top to bottom, which divide into `ends`."""

    stages: tuple[Stage, ...]
    ends: tuple[str, ...] = ()


class Edge(NamedTuple):
    parent: str
    child: str
    strength: float


@dataclass(frozen=True)
class Network:
    """Parents on the left, joined to their children on the right."""

    edges: tuple[Edge, ...]


Chart: TypeAlias = Dots | Lines | Heatmap | Histogram | Flow | Network
