"""From a chart to the bytes of its files."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from ehrlake.report.figures import charts, diagrams, dots, heatmap, lines
from ehrlake.report.figures.style import SETTINGS

_PAINTERS: dict[type, Callable[[Any], Figure]] = {
    charts.Dots: dots.draw,
    charts.Lines: lines.draw,
    charts.Histogram: lines.draw_histogram,
    charts.Heatmap: heatmap.draw,
    charts.Flow: diagrams.draw_flow,
    charts.Network: diagrams.draw_network,
}
# Without dates, the same results give the same bytes.
_METADATA = {
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None, "Creator": "ehrlake"},
}


@contextmanager
def drawn(chart: charts.Chart) -> Iterator[Figure]:
    """The chart as a figure, in our style whatever the user's matplotlib settings are."""
    with matplotlib.style.context(["default", SETTINGS]), warnings.catch_warnings():
        # SVG keeps text as text, so a browser supplies the scripts that our font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield _PAINTERS[type(chart)](chart)


def render(chart: charts.Chart, formats: Sequence[str] = ("svg",)) -> dict[str, bytes]:
    """The chart in each format: `svg` or `pdf`."""
    files = {}
    with drawn(chart) as figure:
        for name in formats:
            buffer = io.BytesIO()
            figure.savefig(buffer, format=name, metadata=_METADATA[name])
            files[name] = buffer.getvalue()
    return files
