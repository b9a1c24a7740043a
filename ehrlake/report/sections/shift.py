"""Performance when the records in use are poorer, or richer, than those in training."""

from collections.abc import Iterator

from ehrlake.experiment.analysis import simplest_first
from ehrlake.experiment.analysis.tables import ALL
from ehrlake.report import cells, fits, names, wording
from ehrlake.report.disclosure.release import Release
from ehrlake.report.figures import Heatmap, Tile
from ehrlake.report.page import Block, Figure
from ehrlake.report.rows import Row
from ehrlake.report.sections.marks import plotted

_LEAST_SPAN = 0.02
"""Of AUROC from the palest tile to the darkest, so that noise stays pale."""


def shift(results: Release) -> Iterator[Block]:
    for mechanism in simplest_first(results.values("effects", "mechanism", scenario="shift")):
        yield _figure(results, mechanism)


def _figure(results: Release, mechanism: str) -> Figure:
    # A gap has no rate 0: its least is the rich rate.
    wanted = [mechanism] if mechanism.startswith(names.GAP) else ["none", mechanism]
    rows = fits.headline_rows(results, "effects", group_by=ALL, metric="auroc", mechanism=wanted)
    found = {(row["rate"], row["test_rate"]): row for row in rows}
    tiles = tuple(
        _tile(results, found.get((rate, test_rate)), rate, test_rate)
        for rate in sorted({rate for rate, _ in found})
        for test_rate in sorted({test_rate for _, test_rate in found})
    )
    means = [tile.value for tile in tiles if tile.value is not None] or [0.0]
    chart = Heatmap(
        tiles,
        palest=max(means),
        darkest=min(*means, max(means) - _LEAST_SPAN),
        row_label="Removed from training records",
        column_label="Removed from test records",
    )
    caption = (
        f"For {fits.description(results)}. Darker is worse. The top row is a model built on rich "
        "records that meets ever poorer ones. A star marks a clear fall."
    )
    if any(map(wording.unsettled, rows)):
        caption += " Others may be as real, but need more replicates."
    title = f"AUROC when training and test records differ: {names.mechanism(mechanism).term}"
    return Figure(f"shift-{mechanism.replace(':', '-')}", title, chart, caption)


def _tile(results: Release, row: Row | None, rate: float, test_rate: float) -> Tile:
    place = cells.rate(rate), cells.rate(test_rate)
    if row is None:
        return Tile(*place, None, "not run")
    star = "*" if row["verdict"] == "worse" else ""
    return Tile(*place, plotted(row["mean"]), wording.value(results, row, "mean") + star)
