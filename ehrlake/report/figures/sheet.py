"""The look of every figure, and an SVG sheet to draw on.

Figures are laid out by measuring their text. matplotlib's layout engines shrink panels to nothing
when names are long, and its artists take some twenty times as long to write the same shapes.
"""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias, TypeVar
from xml.etree.ElementTree import Element, SubElement, tostring

from ehrlake.report.figures import lettering
from ehrlake.report.figures.lettering import LINE, SIZE
from ehrlake.report.figures.scales import Scale

T = TypeVar("T")
Spot: TypeAlias = tuple[float, float]
Anchor: TypeAlias = Literal["start", "middle", "end"]

WIDTH = 7.2
"""Inches: a journal's full page width."""
MARGIN = 0.08
INK, MUTED, RULE, WASH = "#1c2733", "#5b6773", "#dde2e7", "#f3f5f7"
# Okabe and Ito's colours without the yellow, then three of Paul Tol's.
COLOURS = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#882255",
    "#999933", "#332288",
)  # fmt: skip
CIRCLE: tuple[Spot, ...] = ()
DOWN = ((-1.2, -0.8), (1.2, -0.8), (0, 1.3))
RIGHT = ((-0.8, -1.2), (-0.8, 1.2), (1.3, 0))
# Shapes differ too, so that series stay apart in grey print.
_SHAPES = (
    CIRCLE,
    ((-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)),
    ((-1.2, 0.8), (1.2, 0.8), (0, -1.3)),
    ((-1.25, 0), (0, -1.25), (1.25, 0), (0, 1.25)),
    DOWN,
    RIGHT,
    ((0.8, -1.2), (0.8, 1.2), (-1.3, 0)),
)
# None is wider than DejaVu Sans, by which text is measured.
_FONTS = "Arial, Helvetica, 'Liberation Sans', 'DejaVu Sans', sans-serif"
_POINTS = 72
_BASELINE = 0.35 * SIZE / _POINTS


class Box(NamedTuple):
    """In inches from the top left corner."""

    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def centre(self) -> float:
        return self.left + self.width / 2

    @property
    def middle(self) -> float:
        return self.top + self.height / 2


class Look(NamedTuple):
    colour: str
    shape: Sequence[Spot] = CIRCLE


def look(series: int) -> Look:
    return Look(COLOURS[series % len(COLOURS)], _SHAPES[series % len(_SHAPES)])


def distinct(items: Iterable[T]) -> list[T]:
    return list(dict.fromkeys(items))


def _points(inches: float) -> str:
    return f"{round(inches * _POINTS, 2):g}"


def _path(pieces: Iterable[Iterable[Spot]]) -> str:
    return "".join(
        "M" + " ".join(f"{_points(x)},{_points(y)}" for x, y in piece) for piece in pieces
    )


class Sheet:
    """A figure measured in inches from its top left corner. Its height is settled last.

    What is drawn later lies on top, and text lies on everything. Strokes are given in points.
    """

    def __init__(self) -> None:
        self._shapes = Element("g", fill="none")
        self._texts = Element("g", {"font-family": _FONTS, "font-size": f"{SIZE:g}", "fill": INK})

    def text(
        self,
        x: float,
        middle: float,
        text: str,
        anchor: Anchor = "middle",
        *,
        bold: bool = False,
        colour: str | None = None,
        size: float | None = None,
        upright: bool = False,
    ) -> None:
        """Lines of text, centred on a height. Upright text is turned about that same spot."""
        style = {
            "text-anchor": anchor,
            "font-weight": bold and "bold",
            "fill": colour,
            "font-size": size and f"{size:g}",
            "transform": upright and f"rotate(-90 {_points(x)} {_points(middle)})",
        }
        given = {name: value for name, value in style.items() if value}
        first = middle - (lettering.height(text) - LINE) / 2 + _BASELINE * (size or SIZE) / SIZE
        for index, line in enumerate(text.splitlines()):
            y = _points(first + index * LINE)
            SubElement(self._texts, "text", given, x=_points(x), y=y).text = line

    def below(
        self, x: float, top: float, text: str, anchor: Anchor = "middle", *, bold: bool = False
    ) -> float:
        """Text that hangs from a height. Returns the next free height."""
        self.text(x, top + lettering.height(text) / 2, text, anchor, bold=bold)
        return top + lettering.height(text)

    def title(self, x: float, bottom: float, text: str, anchor: Anchor = "middle") -> None:
        """Bold text that stands on a height."""
        self.below(x, bottom - lettering.height(text), text, anchor, bold=True)

    def lines(
        self,
        pieces: Iterable[Iterable[Spot]],
        colour: str = MUTED,
        thick: float = 0.6,
        *,
        dashes: str = "none",
        opacity: float = 1,
    ) -> None:
        style = {"stroke-width": f"{thick:g}", "stroke-dasharray": dashes}
        self._add("path", style, d=_path(pieces), stroke=colour, opacity=f"{opacity:g}")

    def areas(self, outlines: Iterable[Iterable[Spot]], colour: str, opacity: float = 1) -> None:
        self._add("path", {}, d=_path(outlines), fill=colour, opacity=f"{opacity:g}")

    def box(self, box: Box, colour: str, edge: str = "none", radius: float = 0) -> None:
        place = dict(zip(("x", "y", "width", "height"), map(_points, box), strict=True))
        self._add(
            "rect", {**place, "stroke-width": "0.8"}, fill=colour, stroke=edge, rx=f"{radius}"
        )

    def dot(self, spot: Spot, own: Look, size: float = 4.2, opacity: float = 1) -> None:
        (x, y), radius = spot, size / 2 / _POINTS
        if own.shape:
            outline = [(x + radius * right, y + radius * down) for right, down in own.shape]
            self.areas([outline], own.colour, opacity)
        else:
            place = {"cx": _points(x), "cy": _points(y), "r": _points(radius)}
            self._add("circle", place, fill=own.colour, opacity=f"{opacity:g}")

    def _add(self, tag: str, attributes: dict[str, str], **more: str) -> None:
        SubElement(self._shapes, tag, attributes | more)

    def legend(self, series: Sequence[str], top: float) -> float:
        """Name the series across the sheet, if they have names. Returns the next free height."""
        if not any(series):
            return top
        labels = [lettering.fitted(name, WIDTH - 0.6, lines=1) for name in series]
        needs = [lettering.width(label) + 0.32 for label in labels]
        x, y = max((WIDTH - sum(needs)) / 2, MARGIN), top + LINE / 2
        for index, (label, needed) in enumerate(zip(labels, needs, strict=True)):
            if x + needed > WIDTH and x > MARGIN:
                x, y = MARGIN, y + LINE * 1.3
            self.dot((x + 0.06, y), look(index), 5)
            self.text(x + 0.16, y, label, "start")
            x += needed
        return y + LINE

    def across(self, box: Box, x: Scale) -> None:
        """The horizontal axis of a panel, with its grid."""
        places = {box.left + x.share(tick) * box.width: label for tick, label in x.ticks.items()}
        self.lines([((at, box.top), (at, box.bottom)) for at in places], RULE, 0.5)
        self.lines([((box.left, box.bottom), (box.right, box.bottom))])
        for at, label in places.items():
            self.text(at, box.bottom + LINE * 0.8, label, colour=MUTED)

    def upward(self, box: Box, y: Scale, labelled: bool = True) -> None:
        """The vertical axis of a panel, with its grid."""
        places = {box.bottom - y.share(tick) * box.height: label for tick, label in y.ticks.items()}
        self.lines([((box.left, at), (box.right, at)) for at in places], RULE, 0.5)
        for at, label in places.items() if labelled else ():
            self.text(box.left - 0.05, at, label, "end", colour=MUTED)

    def finished(self, bottom: float) -> bytes:
        """The SVG file."""
        wide, tall = _points(WIDTH), _points(bottom + MARGIN)
        size = {"width": f"{wide}pt", "height": f"{tall}pt", "viewBox": f"0 0 {wide} {tall}"}
        svg = Element("svg", size, xmlns="http://www.w3.org/2000/svg")
        SubElement(svg, "rect", width=wide, height=tall, fill="white")
        svg.extend([self._shapes, self._texts])
        return tostring(svg, encoding="unicode").encode()
