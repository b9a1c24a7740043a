"""The treatment of every column of every table of an analysis.

Some columns here are not the analysis's own: `implied` and `support` work them out first.
"""

import numpy as np
import pyarrow as pa

from ehrlake.arrays import Mask
from ehrlake.report.disclosure.estimates import FEWEST, Estimate
from ehrlake.report.disclosure.treatments import (
    LABEL,
    PRIVATE,
    Amount,
    Count,
    Name,
    Policy,
    Review,
    Share,
    Statistic,
    Treatment,
)

FIT = ("cohort", "representation", "model", "imputer", "oversampled")
CONDITION = (*FIT, "mechanism", "rate", "scenario", "test_rate", "repair", "withheld")
KEY = (*FIT, "mechanism", "rate", "scenario", "replicate", "test_rate", "repair", "withheld")
GROUP = ("group_by", "group")
READING_KINDS = ("readings", "assumed_unit", "censored", "unconvertible", "implausible")

_BY_COLUMN = ("group_by",)
_INTERVAL = ("ci_low", "ci_high")
_CELLS = ("n", "positives", "true_positives", "false_positives")
_UNSCORED = ("unscored_cases", "unscored_non_cases")
_INCOMPLETE = ("lost_cases", "lost_non_cases", "beside_cases", "beside_non_cases")
_BEHIND = ("n", "positives", FEWEST)
_ESTIMATE, _ERROR = Estimate(), Estimate(finer=1)
_OF_SUBGROUP, _OF_LINE = Estimate(subgroups=True), Estimate(of_line=True)
_SLOPE = Estimate(of_line=True, finer=1)


def _all(treatment: Treatment, *columns: str) -> Policy:
    return dict.fromkeys(columns, treatment)


def _persons(*adds_up: str) -> Policy:
    """For a table of groups or strata, which may be close to a count of missing values."""
    return {
        "near_miss": PRIVATE,
        "n": Count(adds_up=adds_up, implies=("near_miss",)),
        "positives": Count("n", adds_up),
    }


def _persons_left(review: Review, column: str) -> tuple[pa.Array, Mask]:
    """The last count stays. An earlier one goes if it is close to the next that is shown."""
    rule, left = review.rule, review.counts(column)
    hidden, partly_told = rule.small(left), rule.small(review.counts("unexplained"))
    after = len(left) - 1
    for step in reversed(range(after)):
        close = rule.close(left[step : step + 1], left[after : after + 1])[0]
        hidden[step] |= close or (after == step + 1 and partly_told[after])
        after = after if hidden[step] else step
    return review.rounded(column), hidden


def _persons_removed(review: Review, column: str) -> tuple[pa.Array, Mask]:
    """Shown only between two counts that are, or it would give a hidden one back."""
    hidden = review.hidden["persons"] | np.roll(review.hidden["persons"], 1)
    removed = review.counts(column)
    return review.rounded(column), (hidden & (removed > 0)) | review.rule.small(removed)


def _extreme(review: Review, column: str) -> tuple[pa.Array, Mask]:
    """Which way a hidden share leans, where a tenth of the persons is itself no small count."""
    n, missing = review.counts("n"), review.counts("missing")
    told = review.hidden["missing"] & ~review.hidden["n"] & ~review.rule.small(n // 10) & (n >= 10)
    bounds = np.select(
        [told & (missing < n / 10), told & (missing > n * 0.9)], ["<10%", ">90%"], ""
    )
    return pa.array(bounds, pa.string(), mask=bounds == ""), review.nowhere()


def _run_note(review: Review, column: str) -> tuple[pa.Array, Mask]:
    """Why a run failed can tell that a count is small, so only the private report says it."""
    notes = [note and review.rule.prose(note) for note in review.table[column].to_pylist()]
    return pa.array(notes, pa.string()), review.among("status", "failed") & review.rule.active


_WHOLE_GROUP: Policy = {
    **_all(PRIVATE, "unscored", *_UNSCORED),
    "n": Count(adds_up=_BY_COLUMN, implies=("unscored",)),
    "positives": Count("n", _BY_COLUMN, _UNSCORED),
}

POLICIES: dict[str, Policy] = {
    "groups": {**_all(LABEL, *GROUP, "reference", "merged"), **_persons("group_by")},
    "attrition": {
        "step": LABEL,
        "persons": _persons_left,
        "removed": _persons_removed,
        "unexplained": PRIVATE,
    },
    "exclusions": {
        **_all(LABEL, "step", *GROUP),
        "n": PRIVATE,
        **_all(Count(adds_up=("step", "group_by"), hides_zeros=True), "stayed", "excluded"),
        "share": Share("excluded", "stayed", apart=True),
    },
    "baseline": {
        **_all(LABEL, *GROUP, "split"),
        **_WHOLE_GROUP,
        "prevalence": Share("positives", "n"),
        **_all(Statistic("n", 1), "age_mean", "age_sd"),
    },
    "missingness": {
        **_all(LABEL, "feature", *GROUP, "split"),
        "n": Count(adds_up=("feature", "group_by")),
        "missing": Count("n", ("feature", "group_by"), hides_zeros=True),
        "share": Share("missing", "n"),
        "share_bound": _extreme,
    },
    "patterns": {
        "features": Name("persons"),
        "n": Count(),
        "persons": Count("n", adds_up=()),
        "share": Share("persons", "n"),
    },
    "missing_counts": {**_all(LABEL, "low", "high"), "n": Count(), "persons": Count("n", ())},
    "missingness_model": {
        **_all(LABEL, *GROUP),
        **_all(Statistic("n", 2), "coefficient", *_INTERVAL),
        "pvalue": Statistic("n"),
        "n": PRIVATE,
    },
    "complete_cases": {
        **_all(LABEL, *GROUP),
        **_WHOLE_GROUP,
        **_all(PRIVATE, "lacking_others", "beside", *_INCOMPLETE),
        "complete": Count("n", _BY_COLUMN, ("lacking_others", "beside"), hides_zeros=True),
        "share": Share("complete", "n"),
        "complete_positives": Count("complete", _BY_COLUMN, (*_INCOMPLETE, *_UNSCORED)),
        "complete_prevalence": Share("complete_positives", "complete"),
    },
    "sequence_lengths": {
        **_all(LABEL, *GROUP, "unit"),
        "n": Count(adds_up=_BY_COLUMN),
        **_all(Statistic("n", 1), "mean", "median", "sd"),
    },
    "readings": {
        "feature": LABEL,
        **{kind: Amount(f"{kind}_persons") for kind in READING_KINDS},
        **{f"{kind}_persons": PRIVATE for kind in READING_KINDS},
    },
    "matches": {
        **_all(LABEL, "concept_set", "role"),
        "codes": Statistic("persons"),
        "events": Amount("behind_events"),
        "persons": Count(implies=("near_miss",)),
        **_all(PRIVATE, "behind_events", "near_miss"),
    },
    "revealing": {**_all(LABEL, "column", "by"), "strength": _OF_SUBGROUP, FEWEST: PRIVATE},
    "runs": {
        **_all(LABEL, *KEY, "status", "chosen_imputer"),
        "note": _run_note,
        **_all(_ESTIMATE, "validation_log_loss", "imputation_spread", "imputation_error"),
        FEWEST: PRIVATE,
    },
    "metrics": {
        **_all(LABEL, *KEY, *GROUP, "metric"),
        **_all(_ESTIMATE, "value", *_INTERVAL),
        **_all(PRIVATE, *_CELLS, FEWEST),
        **_persons(*KEY, "group_by", "metric"),
    },
    "fairness": {
        **_all(LABEL, *KEY, "group_by", "reference", "group", "metric"),
        **_all(_ESTIMATE, "value", *_INTERVAL),
        **_all(PRIVATE, *_CELLS, *(f"reference_{cell}" for cell in _CELLS), FEWEST),
    },
    "disparities": {
        **_all(LABEL, *KEY, *GROUP, "metric"),
        **_all(_ESTIMATE, "value", "others", "difference", *_INTERVAL, "verdict"),
        **_all(PRIVATE, *_BEHIND),
    },
    "strata": {
        **_all(LABEL, *KEY, "low", "high", "metric"),
        "n_missing": Statistic("n", 0),  # A decimal would tell how a merged stratum divides.
        **_all(_OF_SUBGROUP, "value", *_INTERVAL),
        **_all(PRIVATE, *_CELLS, FEWEST),
        **_persons(*KEY, "metric"),
        "prevalence": Share("positives", "n"),
    },
    "trends": {
        **_all(LABEL, *KEY, "metric"),
        "intercept": _OF_SUBGROUP,
        "slope": _SLOPE,
        **_all(_OF_LINE, "f_pvalue", "bp_pvalue"),
        **_all(_OF_LINE, "adjusted_slope_pvalue", "adjusted_spread_pvalue"),
        **_all(PRIVATE, *_BEHIND),
    },
    "slopes": {
        **_all(LABEL, *KEY, "metric", "strata"),
        "weighted_intercept": _OF_SUBGROUP,
        **_all(_SLOPE, "slope_low", "slope_high", "weighted_slope", *_INTERVAL),
        **_all(_ESTIMATE, "direction", "spread"),
        **_all(PRIVATE, *_BEHIND),
    },
    "calibration": {
        **_all(LABEL, *KEY, "bin"),
        "n": Count(adds_up=KEY),
        "positives": Count("n", KEY),
        "predicted": Statistic("n", 3),
        "observed": Share("positives", "n"),
        **_all(_OF_SUBGROUP, *_INTERVAL),
        FEWEST: PRIVATE,
    },
    "ranking": {
        **_all(LABEL, *KEY),
        **_all(_ESTIMATE, "rank", "log_loss", "difference", *_INTERVAL, "verdict"),
        **_all(PRIVATE, *_BEHIND),
    },
    "comparisons": {
        **_all(LABEL, *KEY, "varies", "against", "metric"),
        **_all(_ESTIMATE, "difference", *_INTERVAL, "verdict"),
        **_all(PRIVATE, *_BEHIND),
    },
    "effects": {
        **_all(LABEL, *CONDITION, *GROUP, "metric", "replicates", "failed"),
        **_all(_ESTIMATE, "mean", "baseline", "difference", *_INTERVAL, "verdict"),
        **_all(_ERROR, "mcse", "difference_mcse"),
        "removed_share": Statistic("n", 3),
        **_all(PRIVATE, *_BEHIND),
    },
    "vulnerability": {
        **_all(LABEL, *CONDITION, *GROUP, "metric"),
        **_all(_ESTIMATE, "change", "others", "difference", *_INTERVAL, "verdict"),
        "difference_mcse": _ERROR,
        **_all(PRIVATE, *_BEHIND),
    },
    "contrasts": {
        **_all(LABEL, *FIT, "scenario", "mechanism", "against", "metric", "replicates"),
        "removed_share": Statistic("n", 3),
        **_all(_ESTIMATE, "change", "against_change", "difference", *_INTERVAL, "verdict"),
        "difference_mcse": _ERROR,
        **_all(PRIVATE, *_BEHIND),
    },
    "removals": {
        **_all(LABEL, "mechanism", "rate", "split", "replicates"),
        "achieved": Statistic("at_the_rate", 3),
        "removed_share": Statistic("selected", 3),
        "achieved_mcse": Statistic("at_the_rate", 4),
        "removed_share_mcse": Statistic("selected", 4),
        "n": Count(),
        **_all(PRIVATE, "at_the_rate", "spared"),
        "selected": Count("n"),
        "emptied": Count("n", implies=("spared",)),
        "emptied_share": Share("emptied", "n"),
    },
    "graph": {
        **_all(Name("persons"), "parent", "child", "parent_name", "child_name"),
        "importance": Statistic("persons", 2),
        "support": Amount("persons"),
        "persons": Count(),
    },
    "imputation_errors": {
        **_all(LABEL, *CONDITION, "replicates"),
        **_all(_ESTIMATE, "error", "mcse", "auroc_difference", "log_loss_difference"),
        **_all(PRIVATE, *_BEHIND),
    },
    "repairs": {
        **_all(LABEL, *CONDITION, *GROUP, "metric", "replicates", "failed"),
        **_all(_ESTIMATE, "whole", "unrepaired", "repaired", "loss", "gain", *_INTERVAL),
        **_all(_ESTIMATE, "recovered", "recovered_low", "recovered_high", "verdict"),
        "gain_mcse": _ERROR,
        **_all(PRIVATE, *_BEHIND),
    },
    "withheld": {
        **_all(LABEL, *FIT, "withheld", "features", "panel", *GROUP, "metric"),
        **_all(_ESTIMATE, "value", "baseline", "loss", *_INTERVAL, "verdict", "rank"),
        **_all(PRIVATE, *_BEHIND),
    },
}
