"""The tables of an analysis. Each is described where `Analysis` declares it.

Throughout: `group_by` and `group` are both `all` for everyone; rows come in the order in which
to show them; what is undefined is null; `ci_low` and `ci_high` bound a 95% sampling interval;
`mcse` is a Monte Carlo standard error, null with one replicate. `n` counts the persons behind a
row and `positives` the cases among them. Where a plain table repeats an id, every count is of ids.
"""

# ruff: noqa: RUF009  (`_table` returns a dataclass field)

from dataclasses import dataclass, field, fields
from typing import Any

import pyarrow as pa

from ehrlake.cohort.schemas import READINGS
from ehrlake.study import Study

ALL = "all"
REST = "rest"
N_MISSING = "n_missing"
LACKING, RICH = "data-lacking", "data-rich"

_TYPES = {
    "text": pa.string(),
    "int": pa.int64(),
    "float": pa.float64(),
    "bool": pa.bool_(),
    "texts": pa.list_(pa.string()),
}

_FIT = "cohort:text representation:text model:text imputer:text oversampled:bool"
_CONDITION = f"{_FIT} mechanism:text rate scenario:text test_rate repair:text withheld:text"
_KEY = f"{_FIT} mechanism:text rate scenario:text replicate:int test_rate repair:text withheld:text"
_GROUP = "group_by:text group:text"
_CI = "ci_low ci_high"
_N = "n:int positives:int"
_CELLS = f"{_N} true_positives:int false_positives:int"
_BEHIND = f"{_N} fewest:int"


def _table(columns: str) -> Any:
    """A field whose default is the empty table of `name:type` columns; the usual type is float."""
    parts = (column.partition(":") for column in columns.split())
    schema = pa.schema((name, _TYPES[kind or "float"]) for name, _, kind in parts)
    return field(default_factory=schema.empty_table, metadata={"schema": schema}, repr=False)


@dataclass(frozen=True)
class Analysis:
    """Every statistic of one cohort's evaluation. A table that does not apply is empty."""

    name: str
    study: Study
    notes: tuple[str, ...]
    """Sentences for the reader, which hold no counts."""
    synthetic: bool
    threshold: float

    # The cohort.

    groups: pa.Table = _table(f"{_GROUP} reference:bool merged:bool {_N}")
    """The groups that results are given for, with their scored persons. `group_by` is `all`, a
    group column, an intersection, or `n_missing` for the quintiles (such as `0` and `3-7`)."""

    attrition: pa.Table = _table("step:text persons:int removed:int")
    """The persons left after each step, and those that it removed (null for the first)."""

    exclusions: pa.Table = _table(f"step:text {_GROUP} n:int excluded:int")
    """Persons excluded for short follow-up; `n` is those plus the group's persons who stayed."""

    baseline: pa.Table = _table(f"{_GROUP} split:text {_N} age_mean age_sd")
    """Persons and cases by group, for the splits `all`, `train` and `test`."""

    missingness: pa.Table = _table(f"feature:text {_GROUP} split:text n:int missing:int")
    """Persons who lack a feature: everyone by split, and each group with split `all`."""

    patterns: pa.Table = _table("features:texts persons:int n:int")
    """The commonest sets of missing features. A last row with null `features` holds all others."""

    missing_counts: pa.Table = _table("low:int high:int persons:int n:int")
    """The histogram of `n_missing`: persons with `low` to `high` missing features."""

    missingness_model: pa.Table = _table(f"{_GROUP} coefficient {_CI} pvalue n:int")
    """Least squares of `n_missing` on the group columns, sum-to-zero coded; `all` is the
    intercept. The imputation paper's Table 2."""

    complete_cases: pa.Table = _table(f"{_GROUP} {_N} complete:int complete_positives:int")
    """The persons, and the cases, that a complete-case analysis would keep."""

    sequence_lengths: pa.Table = _table(f"{_GROUP} unit:text mean median sd n:int")
    """`tokens` or `events` per person, before any removal. The simulation paper's Table 2."""

    readings: pa.Table = _table(
        " ".join(["feature:text", *(f"{n}:int" for n in READINGS.names[1:])])
    )
    """The readings of each measurement, those that needed care, and the persons behind each."""

    matches: pa.Table = _table("concept_set:text role:text codes:int events:int persons:int")
    """What each concept set matched."""

    revealing: pa.Table = _table("column:text by:text strength")
    """Columns that give the label away, by `value` or by `presence`."""

    # Every run.

    runs: pa.Table = _table(
        f"{_KEY} status:text note:text validation_log_loss chosen_imputer:text "
        "imputation_spread imputation_error"
    )
    """Every run: `fitted`, `skipped` or `failed`, and why."""

    metrics: pa.Table = _table(f"{_KEY} {_GROUP} metric:text value {_CI} {_CELLS}")
    """Each metric of each fitted run by group. Intervals are for replicate 0 of mechanism `none`.
    `true_positives` and `false_positives` are null but for threshold metrics."""

    # Replicate 0 of the runs that remove nothing.

    fairness: pa.Table = _table(
        f"{_KEY} group_by:text reference:text group:text metric:text value {_CI} {_CELLS} "
        "reference_n:int reference_positives:int reference_true_positives:int "
        "reference_false_positives:int"
    )
    """Each group, and `rest`, against the reference; all null where there is no reference. The
    true and false positives are null for `mean_difference` and `class_imbalance`."""

    disparities: pa.Table = _table(
        f"{_KEY} {_GROUP} metric:text value others difference {_CI} verdict:text {_BEHIND}"
    )
    """Who is served worst: a group's value less `others`, the size-weighted mean of its column's
    other groups. Intervals hold for all groups of a run and metric at once. Here and below,
    `verdict` is `worse`, `better` or `unclear`, and `fewest` is the smallest of all the counts that
    the row rests on: cases, non-cases and, for a threshold metric, the cells that it uses."""

    strata: pa.Table = _table(f"{_KEY} low:int high:int n_missing metric:text value {_CI} {_CELLS}")
    """The paper's five metrics among persons with `low` to `high` missing features (one number
    unless merged), who have `n_missing` on average."""

    trends: pa.Table = _table(
        f"{_KEY} metric:text intercept slope f_pvalue bp_pvalue adjusted_slope_pvalue "
        f"adjusted_spread_pvalue {_N}"
    )
    """The paper's unweighted line through the exact strata with its two tests, and the
    permutation tests. Merging leaves this table and the next alone."""

    slopes: pa.Table = _table(
        f"{_KEY} metric:text strata:int slope_low slope_high weighted_intercept weighted_slope "
        f"{_CI} direction:text spread:text {_N}"
    )
    """The interval of the paper's slope, and the size-weighted line with the interval of its slope.
    By the adjusted tests at 5%, `direction` is `falls`, `rises` or `unclear`, and `spread` is
    `widens`, `narrows` or `unclear`."""

    calibration: pa.Table = _table(f"{_KEY} bin:int predicted observed {_CI} {_N}")
    """Mean probability and share of cases in each tenth of the probabilities."""

    ranking: pa.Table = _table(f"{_KEY} rank:int log_loss difference {_CI} verdict:text {_N}")
    """The imputers of one model and oversampling, best log loss first, less the best. Intervals
    hold for all pairs at once. `verdict` is `best`, `worse` or `unclear`."""

    comparisons: pa.Table = _table(
        f"{_KEY} varies:text against:text metric:text difference {_CI} verdict:text {_BEHIND}"
    )
    """A run less another that differs only in `varies`: `imputer` or `model` (`against` is the one
    with the better log loss) or `oversampled` (`against` is `no`). Intervals hold at once for all
    pairs among the runs that differ only so."""

    # Monte Carlo summaries. `replicates` counts those that were fitted, `failed` the others.

    effects: pa.Table = _table(
        f"{_CONDITION} {_GROUP} metric:text mean mcse baseline difference difference_mcse {_CI} "
        f"verdict:text removed_share replicates:int failed:int {_BEHIND}"
    )
    """Each condition but repairs and withheld features: the mean over replicates, and the paired
    difference from `baseline`, with its sampling interval. `verdict` allows for both errors.
    Mechanism `none` is the rate 0 of every mechanism, and has no difference. A `gap:` mechanism is
    paired with its own run at the rich rate, and has also the groups `data-lacking` and
    `data-rich` under its own name as `group_by`. `removed_share` is of everyone's events, in the
    splits that were degraded. A condition that was never fitted has rows without values."""

    vulnerability: pa.Table = _table(
        f"{_CONDITION} {_GROUP} metric:text change others difference difference_mcse {_CI} "
        f"verdict:text {_BEHIND}"
    )
    """Who loses more at equal rates: a group's `change` from whole records, less that of its
    column's other groups. Only for conditions that treat all groups alike (`mcar`, `random`,
    `graph`, a gap at the rich rate). Intervals hold for all groups of a condition at once."""

    contrasts: pa.Table = _table(
        f"{_FIT} scenario:text mechanism:text against:text removed_share metric:text change "
        f"against_change difference difference_mcse {_CI} verdict:text replicates:int {_BEHIND}"
    )
    """Two mechanisms at the same share of everyone's events, interpolated between rates: the
    change from whole records under `mechanism`, less that under `against`."""

    removals: pa.Table = _table(
        "mechanism:text rate split:text replicates:int achieved achieved_mcse removed_share "
        "removed_share_mcse n:int selected:int emptied:int"
    )
    """The requested `rate`, the share `achieved` of the selected persons' events, and the share of
    everyone's. `selected` and `emptied` are persons, as means over replicates rounded up. Under a
    gap, `achieved` is that of the data-lacking group, since `rate` is theirs alone."""

    graph: pa.Table = _table(
        "parent:text child:text parent_name:text child_name:text importance support:int persons:int"
    )
    """The strongest edges. `support` and `persons` are null in a graph that the user brought."""

    imputation_errors: pa.Table = _table(
        f"{_CONDITION} error mcse auroc_difference log_loss_difference replicates:int {_N}"
    )
    """An imputer's error on the removed values, in standard deviations, beside its effects."""

    repairs: pa.Table = _table(
        f"{_CONDITION} {_GROUP} metric:text whole unrepaired repaired loss gain gain_mcse {_CI} "
        f"recovered recovered_low recovered_high verdict:text replicates:int failed:int {_BEHIND}"
    )
    """A repair against none on the same persons. A positive `loss` is harm by removal and a
    positive `gain` is help by the repair, whichever way the metric points; the interval is the
    gain's. `recovered` is gain over loss, null unless the loss is clear. At `test_rate` 0 the gain
    is what the repair does to whole records."""

    withheld: pa.Table = _table(
        f"{_FIT} withheld:text features:texts panel:bool {_GROUP} metric:text value baseline loss "
        f"{_CI} verdict:text rank:int {_BEHIND}"
    )
    """The loss (positive is harm) from withholding a feature or panel at prediction time. `rank` 1
    is the largest loss of its model, group and metric; features and panels are ranked apart."""

    def tables(self) -> dict[str, pa.Table]:
        """Every table by name."""
        return {name: getattr(self, name) for name in SCHEMAS}


SCHEMAS: dict[str, pa.Schema] = {
    each.name: each.metadata["schema"] for each in fields(Analysis) if each.metadata
}


@dataclass(frozen=True)
class Analyses:
    """One cohort's analysis, twice. Nothing in either is rounded or hidden."""

    private: Analysis
    """With the real groups."""
    shared: Analysis
    """With small groups, quintiles, strata, bins, patterns and attrition steps merged to meet
    `min_cell` where merging can, and without graph edges below it. A merged group's name never
    holds that of a small group, age bands aside. A column left with one group is dropped."""
    predictions: pa.Table = field(repr=False)
    """The key, `person_id, label, probability, n_missing` and the group columns, for the runs that
    remove nothing."""
