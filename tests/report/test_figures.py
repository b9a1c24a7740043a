"""No label is clipped or overlaps another, by matplotlib's own measure of the drawn text."""

from itertools import combinations, product

import matplotlib
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from ehrlake.experiment.analysis import analyse
from ehrlake.report.compose import compose
from ehrlake.report.disclosure import Rule
from ehrlake.report.disclosure.release import release
from ehrlake.report.figures import Curve, Dots, Edge, Flow, Lines, Mark, Network, Point, Stage
from ehrlake.report.figures.drawing import drawn, render
from ehrlake.report.figures.lettering import fitted
from tests.report import made_up

LONG = [f"Native Hawaiian or Other Pacific Islander, born abroad, district {i}" for i in range(10)]
UNBROKEN = "W" * 300
PANELS = [*LONG[:5], UNBROKEN]


def faults(chart):
    with drawn(chart) as figure:
        figure.set_dpi(300)
        renderer = FigureCanvasAgg(figure).get_renderer()
        boxes = [(text.get_text(), text.get_window_extent(renderer)) for text in figure.texts]
    clipped = [text for text, box in boxes if figure.bbox.count_contains(box.corners()) < 4]
    spans = [(text, *box.padded(-1).extents) for text, box in boxes]
    return clipped + [
        (a[0], b[0])
        for a, b in combinations(spans, 2)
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
        Flow((Stage(UNBROKEN), Stage(f"a\n{LONG[0]}", f"b\n{UNBROKEN}")), (LONG[0], UNBROKEN)),
        Network(tuple(Edge(a, b, 0.5) for a, b in product([*LONG, UNBROKEN], ["x", UNBROKEN]))),
    ],
    ids=lambda chart: type(chart).__name__,
)
def test_extreme_labels_fit(chart):
    assert faults(chart) == []


def test_every_figure_of_a_report_fits_with_ten_groups_and_two_hundred_features(stress_study):
    features = [f"WhatWasYourLastLaboratoryValueForTheAnalyteNumber{i}" for i in range(200)]
    cohort = made_up.cohort(races=["White", *LONG[1:]], features=features, groups=("race*sex",))
    wide = analyse(made_up.evaluated(cohort, [({}, 0), ({"imputer": "mean"}, 1)]))
    cohorts = [release(wide.shared, Rule(21)), release(stress_study.private, Rule(0))]
    figures = list(compose(cohorts, private=False).figures())
    assert len(figures) > 30
    assert {figure.name: found for figure in figures if (found := faults(figure.chart))} == {}


def test_shortened_names_keep_the_ends_that_tell_them_apart():
    assert len({fitted(name, 1.2, lines=2) for name in LONG}) == len(LONG)


def test_a_figure_is_the_same_whatever_the_users_matplotlib_settings():
    chart = Dots((Mark("a", 0.5, 0.4, 0.6),))
    usual = render(chart, ("svg", "pdf"))
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "savefig.bbox": "tight"}):
        assert render(chart, ("svg", "pdf")) == usual
