"""No label is clipped or overlaps another, by matplotlib's own measure of the drawn text."""

import xml.etree.ElementTree as ET
from functools import cache
from itertools import combinations, product

import pytest
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from ehrlake.report.compose import compose
from ehrlake.report.disclosure import Rule
from ehrlake.report.disclosure.release import release
from ehrlake.report.figures import (
    Bin,
    Curve,
    Dots,
    Edge,
    Flow,
    Heatmap,
    Lines,
    Mark,
    Network,
    Point,
    Stage,
    Tile,
)
from ehrlake.report.figures.drawing import render
from ehrlake.report.figures.lettering import SIZE, fitted
from ehrlake.report.figures.scales import scale
from ehrlake.report.sections.missingness import missingness
from tests.report import made_up
from tests.report.made_up import LONG

UNBROKEN = "W" * 300
PANELS = [*LONG[:5], UNBROKEN]


def spans(svg):
    """Each line of text with its left, top, right and bottom, in the widest of our fonts."""
    for text in svg.iter("{http://www.w3.org/2000/svg}text"):
        size, weight = float(text.get("font-size", SIZE)), text.get("font-weight", "normal")
        wide = size * advance(text.text, weight)
        start = -wide * {"start": 0, "middle": 0.5, "end": 1}[text.get("text-anchor")]
        x, y = float(text.get("x")), float(text.get("y"))
        box = x + start, y - 0.76 * size, x + start + wide, y + 0.24 * size
        if turn := text.get("transform"):
            cx, cy = map(float, turn.rstrip(")").split()[1:])
            box = cx + box[1] - cy, cy - box[2] + cx, cx + box[3] - cy, cy - box[0] + cx
        yield text.text, *box


@cache
def advance(text, weight):
    font = FontProperties(family="DejaVu Sans", weight=weight, size=1)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


def faults(chart):
    svg = ET.fromstring(render(chart))
    _, _, wide, tall = map(float, svg.get("viewBox").split())
    boxes = list(spans(svg))
    assert boxes
    clipped = [b[0] for b in boxes if min(b[1], b[2], wide - b[3], tall - b[4]) < 0]
    return clipped + [
        (a[0], b[0])
        for a, b in combinations(boxes, 2)
        if a[1] < b[3] and b[1] < a[3] and a[2] < b[4] and b[2] < a[4]
    ]


@pytest.mark.parametrize(
    "chart",
    [
        Dots(
            tuple(
                Mark(row, -0.0012, -0.00134, 12345.6 * (panel == UNBROKEN), panel, series, UNBROKEN)
                for row, panel, series in product([*LONG, UNBROKEN], PANELS, LONG)
            ),
            UNBROKEN,
        ),
        Lines(
            tuple(
                Curve((Point(0, -0.0001), Point(0.75, 0.0002)), panel, series)
                for panel, series in product(PANELS, [*LONG, UNBROKEN])
            ),
            UNBROKEN,
            UNBROKEN,
            same_scale=False,
        ),
        Lines((Curve((Point(0.5, 0.5),)),), "x", "y", "xy", diagonal=True),
        Heatmap(
            tuple(
                Tile(row, column, 0.5, ">90%", heading)
                for row, heading, column in product(PANELS, PANELS, [*LONG, UNBROKEN])
            ),
            row_label=UNBROKEN,
            column_label=UNBROKEN,
        ),
        Flow((Stage(UNBROKEN), Stage(f"a\n{LONG[0]}", f"b\n{UNBROKEN}")), (LONG[0], UNBROKEN)),
        Network(tuple(Edge(a, b, 0.5) for a, b in product([*LONG, UNBROKEN], ["x", UNBROKEN]))),
    ],
    ids=lambda chart: type(chart).__name__,
)
def test_extreme_labels_fit(chart):
    assert faults(chart) == []


def test_every_figure_of_a_report_fits(crowded_study, stress_study):
    cohorts = [release(crowded_study.shared, Rule(21)), release(stress_study.private, Rule(0))]
    figures = list(compose(cohorts).figures())
    assert len(figures) > 30
    assert {figure.name: found for figure in figures if (found := faults(figure.chart))} == {}


def test_shortened_names_keep_the_ends_that_tell_them_apart():
    assert len({fitted(name, 1.2, lines=2) for name in LONG}) == len(LONG)


def test_a_heading_is_whole_above_a_single_narrow_column():
    columns = [("Race", name) for name in LONG] + [("Age", str(age)) for age in range(6)]
    columns.append(("Insurance", "unknown"))
    chart = Heatmap(tuple(Tile(LONG[0], name, 0.5, "100%", heading) for heading, name in columns))
    assert "Insurance" in set(ET.fromstring(render(chart)).itertext())
    assert faults(chart) == []


def test_a_hidden_bar_does_not_make_the_others_taller():
    sizes = {0: 1000, 1: 13, 2: 387, 3: 600}
    bars = [{"low": k, "high": k, "persons": persons, "n": 2000} for k, persons in sizes.items()]
    lacking = {"feature": "a", "group_by": "all", "split": "all", "n": 2000, "missing": 1000}
    results = made_up.released(missing_counts=bars, missingness=[lacking])
    (histogram,) = (b for b in missingness(results) if getattr(b, "name", "") == "missing-counts")
    assert histogram.chart.bins == (Bin(0, 0, 0.5), Bin(3, 3, 0.3))


def test_a_dot_and_its_interval_lie_where_the_axis_says():
    svg = ET.fromstring(render(Dots((Mark("a", 0.6, 0.4, 0.7),))))
    ticks = {text: (left + right) / 2 for text, left, _, right, _ in spans(svg)}
    assert float(svg.find(".//{*}circle").get("cx")) == pytest.approx(ticks["0.60"])
    ends = svg.findall(".//{*}path")[-1].get("d").removeprefix("M").split()
    assert [float(end.split(",")[0]) for end in ends] == pytest.approx(
        [ticks["0.40"], ticks["0.70"]]
    )


def test_a_line_is_not_drawn_through_a_hidden_point():
    points = tuple(Point(x, y) for x, y in enumerate([0.1, 0.2, None, 0.4, 0.5]))
    svg = ET.fromstring(render(Lines((Curve(points),), "x")))
    lines = svg.findall(".//{*}path[@stroke-width='1.3']")
    assert [len(line.get("d").split()) for line in lines] == [2, 2]


@pytest.mark.parametrize("shares", [[0.98, 1.0], [0.01, 0.03], [0.5, 0.51]])
def test_an_axis_of_shares_is_widened_between_zero_and_one(shares):
    ticks = scale(shares, room=3, least_span=0.1).ticks
    assert min(ticks) >= 0
    assert max(ticks) <= 1
    assert max(ticks) - min(ticks) >= 0.079
