"""The sections of a cohort's report. Each yields its blocks, and none where it does not apply."""

from collections.abc import Callable, Iterable

from ehrlake.report.disclosure.release import Release
from ehrlake.report.page import Block
from ehrlake.report.sections.calibration import calibration
from ehrlake.report.sections.cohort import baseline, flow
from ehrlake.report.sections.comparisons import comparisons
from ehrlake.report.sections.fairness import fairness
from ehrlake.report.sections.imputation_error import imputation_error
from ehrlake.report.sections.losers import losers
from ehrlake.report.sections.methods import methods
from ehrlake.report.sections.missingness import missingness
from ehrlake.report.sections.performance import performance
from ehrlake.report.sections.removal import removal
from ehrlake.report.sections.repairs import repairs
from ehrlake.report.sections.runs import notes, runs
from ehrlake.report.sections.shift import shift
from ehrlake.report.sections.simulation import simulation
from ehrlake.report.sections.trends import trends
from ehrlake.report.sections.withheld import withheld

SECTIONS: dict[str, tuple[str, Callable[[Release], Iterable[Block]]]] = {
    "notes": ("Keep in mind", notes),
    "flow": ("Cohort flow", flow),
    "baseline": ("Baseline", baseline),
    "missingness": ("Missing data", missingness),
    "performance": ("Performance", performance),
    "comparisons": ("Comparisons", comparisons),
    "fairness": ("Fairness", fairness),
    "trends": ("Trend with missingness", trends),
    "calibration": ("Calibration", calibration),
    "simulation": ("Simulated missingness", simulation),
    "losers": ("Who loses most", losers),
    "removal": ("What was removed", removal),
    "shift": ("Shift", shift),
    "imputation-error": ("Imputation error", imputation_error),
    "withheld": ("Tests that matter", withheld),
    "repairs": ("Repairs", repairs),
    "methods": ("Methods", methods),
    "runs": ("Runs, seeds and settings", runs),
}
