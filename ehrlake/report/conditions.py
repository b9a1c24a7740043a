"""The conditions under which data was removed or withheld, and the rows of results for them."""

from ehrlake.experiment.analysis import simplest_first
from ehrlake.experiment.analysis.tables import ALL
from ehrlake.report import cells, fits, names
from ehrlake.report.disclosure.release import Release
from ehrlake.report.fits import Fit
from ehrlake.report.rows import Row, gathered

SCENARIOS = ["train", "both", "test"]
"""Those with one rate, which a shift has not."""
HEADER = ["Mechanism", "Removed from", "Rate"]


def rate_of(row: Row) -> float:
    """The one rate of a condition that is no shift."""
    return float(max(row["rate"], row["test_rate"]))


def condition_cells(row: Row) -> list[str]:
    """The cells under `HEADER`."""
    scenario = names.short_scenario(row["scenario"])
    return [names.mechanism_title(row["mechanism"]), scenario, cells.rate(rate_of(row))]


def mechanisms(results: Release) -> list[str]:
    """Those that were run, but for gaps."""
    found = simplest_first(results.values("effects", "mechanism"))
    return [name for name in found if name != "none" and not name.startswith(names.GAP)]


def gaps(results: Release) -> list[str]:
    found = simplest_first(results.values("effects", "mechanism"))
    return [name for name in found if name.startswith(names.GAP)]


def main_scenario(results: Release) -> str:
    """The one nearest to real use, where the persons who are scored lose data too."""
    found = results.values("effects", "scenario")
    return next((name for name in ("both", "test") if name in found), "train")


def effects(
    results: Release, fit: Fit | None, metric: str = "auroc"
) -> dict[tuple[str, str], list[Row]]:
    """Everyone's rows by scenario and mechanism, in order of rate. Gaps are left out."""
    if fit is None:
        return {}
    order = mechanisms(results)
    rows = fit.rows(
        results, "effects", group_by=ALL, metric=metric, mechanism=order, scenario=SCENARIOS
    )
    rows.sort(key=lambda row: (SCENARIOS.index(row["scenario"]), order.index(row["mechanism"])))
    found = gathered(rows, "scenario", "mechanism")
    return {key: sorted(own, key=rate_of) for key, own in found.items()}


def ranked_losses(results: Release, *, panels: bool) -> list[Row]:
    """The withheld tests, or panels, by their loss in AUROC."""
    rows = fits.headline_rows(results, "withheld", group_by=ALL, metric="auroc", panel=panels)
    return sorted((row for row in rows if row["rank"] is not None), key=lambda row: row["rank"])
