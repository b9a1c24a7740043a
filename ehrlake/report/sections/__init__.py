"""The sections of a cohort's report. Each yields its blocks, and none where it does not apply."""

from collections.abc import Callable, Iterable

from ehrlake.report.disclosure.release import Release
from ehrlake.report.page import Block
from ehrlake.report.sections import (
    calibration,
    cohort,
    comparisons,
    fairness,
    imputation_error,
    losers,
    methods,
    missingness,
    performance,
    removal,
    repairs,
    runs,
    shift,
    simulation,
    trends,
    withheld,
)

SECTIONS: dict[str, tuple[str, Callable[[Release], Iterable[Block]]]] = {
    "notes": ("Keep in mind", runs.notes),
    "flow": ("Cohort flow", cohort.flow),
    "baseline": ("Baseline", cohort.baseline),
    "missingness": ("Missing data", missingness.missingness),
    "performance": ("Performance", performance.performance),
    "comparisons": ("Comparisons", comparisons.comparisons),
    "fairness": ("Fairness", fairness.fairness),
    "trends": ("Trend with missingness", trends.trends),
    "calibration": ("Calibration", calibration.calibration),
    "simulation": ("Simulated missingness", simulation.simulation),
    "losers": ("Who loses most", losers.losers),
    "removal": ("What was removed", removal.removal),
    "shift": ("Shift", shift.shift),
    "imputation-error": ("Imputation error", imputation_error.imputation_error),
    "withheld": ("Tests that matter", withheld.withheld),
    "repairs": ("Repairs", repairs.repairs),
    "methods": ("Methods", methods.methods),
    "runs": ("Runs, seeds and settings", runs.runs),
}
