"""Each sentence says what was planted, and claims nothing where nothing was."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import chain

import pyarrow as pa
import pytest
from sklearn.metrics import recall_score, roc_auc_score

from ehrlake.experiment.analysis import analyse
from ehrlake.experiment.runs import Key, Run
from ehrlake.report import write_report
from ehrlake.report.answers import answers
from ehrlake.report.compose import compose
from ehrlake.report.disclosure import Rule
from ehrlake.report.disclosure.release import release
from ehrlake.report.sections import SECTIONS
from tests.report import made_up

RIDGE_WINS = (
    "Of 2 ways to handle missing values, estimating them from other values did clearly best"
)


def said(analyses):
    """The sentences that open each section."""
    found = defaultdict(str)
    for each in chain(*answers(release(analyses.shared, Rule(21))).values()):
        found[each.anchor] += f"{each.answer} {each.evidence} "
    return dict(found)


@pytest.fixture(scope="module")
def cohort():
    return made_up.cohort()


def of(cohort, *blur):
    return said(analyse(made_up.evaluated(cohort, blur)))


def in_test(cohort, values):
    return values[cohort.persons["split"].to_numpy() == "test"]


def test_the_headline_is_the_auroc_of_the_best_run(imputation_study):
    rows = imputation_study.predictions.to_pandas().query("imputer == 'median' and not oversampled")
    auroc = roc_auc_score(rows.label, rows.probability)
    sentences = said(imputation_study)["performance"]
    assert sentences.startswith(f"The model scores {auroc:.3f} ")
    assert f"finds {recall_score(rows.label, rows.probability >= 0.5):.0%} of those" in sentences


def test_noise_is_not_called_a_model(cohort, imputation_study):
    doubt = "cannot be shown to do better than chance"
    assert doubt in of(cohort, ({}, 100))["performance"]
    assert doubt not in said(imputation_study)["performance"]


def test_an_imputer_is_recommended_only_if_it_beats_every_other(cohort, imputation_study):
    assert (
        "better than filling in a constant, but not clearly better than filling in the me"
        in (said(imputation_study)["comparisons"])
    )
    assert RIDGE_WINS in of(cohort, ({}, 2), ({"imputer": "ridge"}, 0))["comparisons"]
    close = of(cohort, ({}, 0), ({"imputer": "ridge"}, 0.01))["comparisons"]
    assert "none did clearly best" in close


def test_auto_is_no_rival_of_the_imputer_that_it_chose(cohort):
    runs = made_up.evaluated(cohort, [({"imputer": "auto"}, 0), ({"imputer": "ridge"}, 0), ({}, 2)])
    chose = [replace(runs.runs[0], chosen_imputer="ridge"), *runs.runs[1:]]
    found = said(analyse(replace(runs, runs=chose)))
    assert RIDGE_WINS in found["comparisons"]
    assert "with chained ridge imputation" in found["performance"]


def test_a_fall_that_few_replicates_leave_open_is_not_denied():
    made = made_up.cohort(simulate={"mechanisms": ("mcar",), "rates": (0.6,), "replicates": 2})
    removal = {"mechanism": "mcar", "scenario": "both", "rate": 0.6, "test_rate": 0.6}
    blur = [({"replicate": i}, 0) for i in range(2)]
    blur += [({**removal, "replicate": i}, noise) for i, noise in enumerate((1, 4))]
    sentences = of(made, *blur)["simulation"]
    assert re.search(r"seems to fall by 0.\d+ under loss by chance \(MCAR\), but 2 rep", sentences)


def test_without_intervals_nothing_is_claimed():
    found = of(made_up.cohort(bootstrap=0), ({}, 2), ({"imputer": "ridge"}, 0))
    assert "may be chance" in found["comparisons"]
    assert "may be chance" in found["fairness"]


def test_a_perfect_model_is_doubted_and_equal_in_every_group(cohort, imputation_study):
    runs = made_up.evaluated(cohort, [({}, 0)])
    labels = in_test(cohort, cohort.persons["label"].to_numpy())
    perfect = replace(runs, runs=[replace(runs.runs[0], probability=0.1 + 0.8 * labels)])
    found = said(analyse(perfect))
    assert found["fairness"].startswith("AUROC is 1.00 in every group.")
    assert "all but perfect" in found[""]
    assert "" not in said(imputation_study)


def test_a_group_is_named_only_if_it_is_served_worse(cohort, imputation_study):
    assert said(imputation_study)["fairness"].startswith("No group is clearly")
    women = in_test(cohort, cohort.persons["sex"].to_numpy() == "female")
    analyses = analyse(made_up.evaluated(cohort, [({}, 3 * women)]))
    auroc = {
        sex: roc_auc_score(rows.label, rows.probability)
        for sex, rows in analyses.predictions.to_pandas().groupby("sex")
    }
    claim = "worse for female persons (AUROC {female:.2f}, against {male:.2f} for others)"
    assert claim.format(**auroc) in said(analyses)["fairness"]


def test_a_trend_is_an_association(cohort, imputation_study):
    assert "no clear trend" in said(imputation_study)["trends"]
    gaps = in_test(cohort, cohort.features.to_pandas().isna().sum(axis=1).to_numpy())
    assert "is associated with a lower AUROC" in of(cohort, ({}, gaps - 1))["trends"]


def test_the_simulation_names_the_rate_the_mechanism_and_the_group(stress_study):
    found = said(stress_study)
    answer = found["simulation"].split(". ")[0]
    assert "lose 60%" in answer
    assert "(MAR)" in answer
    assert "MCAR" not in answer
    assert "(MAR) does more harm than loss by chance (MCAR)" in found["simulation"]
    assert re.search(r"AUROC falls by 0.1\d for Black persons", found["losers"])
    # That group lost more because it was given less, which is no vulnerability.
    assert "none clearly suffers more" in found["losers"]
    assert "meets a loss of 60%, AUROC falls by" in found["shift"]
    assert found["withheld"].startswith("The model clearly leans on “risk”.")


def test_the_size_of_a_fall_is_that_of_the_predictions(stress_study):
    runs = stress_study.private.metrics.to_pandas()
    runs = runs.query("group_by == 'all' and metric == 'auroc' and repair == 'none'")
    whole = runs.query("mechanism == 'none'").value.mean()
    thinned = runs.query("mechanism == 'mar' and scenario == 'both' and rate == 0.6").value.mean()
    assert f"AUROC falls by {whole - thinned:.3f} under" in said(stress_study)["simulation"]


def test_a_gap_that_needs_more_replicates_is_named_beside_a_clear_one(stress_study):
    effects = stress_study.shared.effects
    open_gap = [
        row | {"mechanism": "gap:sex", "group_by": "gap:sex", "verdict": "unclear"}
        for row in effects.to_pylist()
        if row["group_by"] == "gap:race"
    ]
    effects = pa.concat_tables([effects, pa.Table.from_pylist(open_gap, effects.schema)])
    both = replace(stress_study, shared=replace(stress_study.shared, effects=effects))
    assert re.search(
        r"for Black persons. It also seems to fall by \S+ for male persons, but 3 repeats",
        said(both)["losers"],
    )


def test_a_repair_that_does_not_help_is_said_not_to(stress_study):
    sentences = said(stress_study)["repairs"]
    assert "Training on thinned copies of the records helps" in sentences
    assert "Adjusting risks for how much is missing does not help" in sentences


def test_a_small_cohort_gets_a_reason_in_place_of_numbers():
    assert "Too few" in of(made_up.cohort(60), ({}, 0))["performance"]


def test_a_study_in_which_nothing_was_fitted_says_so(cohort):
    failed = Run(Key(cohort.name, "features", "boosting", "none", False), "failed", "No.")
    assert "No model could be" in said(analyse(made_up.evaluated(cohort, [], [failed])))["runs"]


def test_synthetic_records_are_announced_first(imputation_study, stress_study, tmp_path):
    made = replace(stress_study, shared=replace(stress_study.shared, synthetic=True))
    assert write_report([imputation_study, made], tmp_path)[0].startswith(
        "The records of stress are synthetic"
    )
    assert "synthetic" not in " ".join(write_report([imputation_study], tmp_path))


def with_rows(analyses, table, change):
    """The analyses, with each row of one shared table updated by `change`."""
    own = getattr(analyses.shared, table)
    rows = pa.Table.from_pylist([row | change(row) for row in own.to_pylist()], own.schema)
    return replace(analyses, shared=replace(analyses.shared, **{table: rows}))


def disparities(analyses, **changes):
    """What is said if these groups' AUROC differs by so much: (difference, low, high, verdict)."""

    def change(row):
        own = changes.get(row["group"]) if row["metric"] == "auroc" else None
        return dict(zip(("difference", "ci_low", "ci_high", "verdict"), own or (), strict=False))

    return said(with_rows(analyses, "disparities", change))["fairness"]


def test_the_group_that_is_hinted_at_is_not_just_the_noisiest(imputation_study):
    sentences = disparities(
        imputation_study, female=(-0.08, -0.17, 0.01, "unclear"), White=(-0.2, -0.7, 0.3, "unclear")
    )
    assert "female" in sentences
    assert "White" not in sentences


def test_a_group_without_an_interval_is_not_judged(imputation_study):
    sentences = disparities(imputation_study, White=(-0.4, None, None, None))
    assert "White" not in sentences
    assert "too few cases to be judged" in sentences


def test_a_clear_difference_keeps_its_side_of_zero_when_rounded(imputation_study):
    sentences = disparities(imputation_study, White=(-0.09, -0.18, -0.001, "worse"))
    assert "(95% interval -0.18 to -0.00)".replace("-", "\N{MINUS SIGN}") in sentences


def test_the_private_report_quotes_a_shared_verdict_that_is_not_its_own(imputation_study, tmp_path):
    def worse(row):
        return {"verdict": "worse"} if (row["group"], row["metric"]) == ("White", "auroc") else {}

    for analyses, differs in (
        (imputation_study, False),
        (with_rows(imputation_study, "disparities", worse), True),
    ):
        private, shared = release(analyses.private, Rule(0)), release(analyses.shared, Rule(21))
        page = compose([private], shared=[shared])
        quote = "The shared report says: “The model does worse for White persons"
        assert any(each.answer.startswith(quote) for each in page.findings()) == differs
        assert sum("shared report" in each.answer for each in page.findings()) == differs


def test_a_threshold_that_flags_almost_nobody_is_said_to(cohort, imputation_study):
    runs = made_up.evaluated(cohort, [({}, 0)])
    study = cohort.study.model_copy(
        update={"evaluate": cohort.study.evaluate.model_copy(update={"threshold": 0.99})}
    )
    analyses = analyse(replace(runs, cohort=replace(cohort, study=study), threshold=0.99))
    found = said(analyses)
    assert "finds too few of those with the outcome, or misses too few" in found["performance"]
    assert "--threshold prevalence" in found["performance"]
    assert "Missed cases cannot be compared" in found["fairness"]
    private = answers(release(analyses.private, Rule(0)))["How good is the model?"]
    assert "--threshold prevalence" in private[0].answer
    assert "threshold" not in " ".join(said(imputation_study).values())


def test_intervals_from_a_few_resamples_are_doubted(imputation_study):
    assert "Only 5 resamples" in of(made_up.cohort(bootstrap=5), ({}, 0))[""]
    assert "" not in of(made_up.cohort(bootstrap=0), ({}, 0))


@pytest.mark.parametrize(("lost", "doubted"), [(1000, True), (700, False)])
def test_a_cohort_that_lost_a_fifth_to_follow_up_is_doubted(cohort, lost, doubted):
    excluded = {"step": "Followed", "sex": "male", "race": "White"}
    exclusions = pa.Table.from_pylist([excluded] * lost, cohort.exclusions.schema)
    found = of(replace(cohort, exclusions=exclusions), ({}, 0))
    assert ("flow" in found) == doubted
    assert not doubted or "left out 25% of those at risk" in found["flow"]  # 1,000 of 4,000.


def test_every_finding_names_a_section_that_can_exist(cohort, imputation_study, stress_study):
    excluded = {"step": "Followed", "sex": "male", "race": "White"}
    lossy = replace(
        cohort, exclusions=pa.Table.from_pylist([excluded] * 1000, cohort.exclusions.schema)
    )
    anchors = {*of(lossy, ({}, 0)), *said(imputation_study), *said(stress_study)}
    assert anchors - {"", *SECTIONS} == set()


def test_an_imputer_does_not_win_by_less_than_any_table_shows(imputation_study):
    def tiny(row):
        worse = row["verdict"] == "worse"
        return {"difference": 2e-6, "ci_low": 1e-6, "ci_high": 3e-6} if worse else {}

    sentences = said(with_rows(imputation_study, "ranking", tiny))["comparisons"]
    assert "none did clearly best" in sentences


def test_a_clear_fall_under_shift_is_not_denied_for_a_larger_unclear_one(stress_study):
    def noisy(row):
        unclear = {"difference": -0.5, "ci_low": -1.1, "ci_high": 0.1, "verdict": "unclear"}
        return unclear if row["mechanism"] == "mcar" else {}

    sentences = said(with_rows(stress_study, "effects", noisy))["shift"]
    assert re.search(r"AUROC falls by 0.\d+ under loss tied to a person's group", sentences)
