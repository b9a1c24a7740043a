"""The sections of a cohort's report. Each yields its blocks, and none where it does not apply."""

from collections.abc import Callable, Iterable

from ehrlake.report.disclosure.release import Release
from ehrlake.report.page import Block
from ehrlake.report.sections import (
    cohort,
    comparisons,
    methods,
    missingness,
    performance,
    record,
    removal,
    simulation,
    stress,
    trends,
)

SECTIONS: dict[str, tuple[str, Callable[[Release], Iterable[Block]]]] = {
    "notes": ("Keep in mind", record.notes),
    "flow": ("Cohort flow", cohort.flow),
    "baseline": ("Baseline", cohort.baseline),
    "missingness": ("Missing data", missingness.missingness),
    "performance": ("Performance", performance.performance),
    "comparisons": ("Comparisons", comparisons.comparisons),
    "fairness": ("Fairness", performance.fairness),
    "trends": ("Trend with missingness", trends.trends),
    "calibration": ("Calibration", trends.calibration),
    "simulation": ("Simulated missingness", simulation.simulation),
    "losers": ("Who loses most", simulation.losers),
    "removal": ("What was removed", removal.removal),
    "shift": ("Shift", stress.shift),
    "imputation-error": ("Imputation error", stress.imputation_error),
    "withheld": ("Tests that matter", stress.withheld),
    "repairs": ("Repairs", stress.repairs),
    "methods": ("Methods", methods.methods),
    "runs": ("Runs and settings", record.record),
}
