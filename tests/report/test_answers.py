"""Each sentence says what was planted, and claims nothing where nothing was."""

from dataclasses import replace

import pytest
from sklearn.metrics import roc_auc_score

from ehrlake.experiment.analysis import analyse
from ehrlake.experiment.runs import Key, Run
from ehrlake.report import write_report
from ehrlake.report.answers import answers
from ehrlake.report.disclosure import Rule
from ehrlake.report.disclosure.release import release
from tests.report import made_up


def said(analyses):
    found = {}
    for each in answers(release(analyses.shared, Rule(21))):
        found[each.topic] = f"{found.get(each.topic, '')}{each.answer} {each.evidence} "
    return found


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
    sentences = said(imputation_study)["Performance"]
    assert sentences.startswith(f"AUROC is {auroc:.3f} ")
    assert f"{auroc:.0%} of the time" in sentences


def test_noise_is_not_called_a_model(cohort):
    assert "coin toss" in of(cohort, ({}, 100))["Performance"]


def test_an_imputer_is_recommended_only_if_it_beats_every_other(cohort, imputation_study):
    assert (
        "better than constant imputation, and cannot be told apart from mean"
        in (said(imputation_study)["Which imputer"])
    )
    assert of(cohort, ({}, 2), ({"imputer": "ridge"}, 0))["Which imputer"].startswith("Use chained")
    close = of(cohort, ({}, 0), ({"imputer": "ridge"}, 0.01))["Which imputer"]
    assert close.startswith("The ways of handling missing values cannot be told apart")


def test_auto_is_no_rival_of_the_imputer_that_it_chose(cohort):
    runs = made_up.evaluated(cohort, [({"imputer": "auto"}, 0), ({"imputer": "ridge"}, 0), ({}, 2)])
    chose = [replace(runs.runs[0], chosen_imputer="ridge"), *runs.runs[1:]]
    found = said(analyse(replace(runs, runs=chose)))
    assert found["Which imputer"].startswith("Use chained ridge")
    assert "with chained ridge imputation" in found["Performance"]


def test_a_fall_that_few_replicates_leave_open_is_not_denied():
    made = made_up.cohort(simulate={"mechanisms": ("mcar",), "rates": (0.6,), "replicates": 2})
    removal = {"mechanism": "mcar", "scenario": "both", "rate": 0.6, "test_rate": 0.6}
    blur = [({"replicate": i}, 0) for i in range(2)]
    blur += [({**removal, "replicate": i}, noise) for i, noise in enumerate((1, 4))]
    sentences = of(made, *blur)["When data is lost"]
    assert sentences.startswith("AUROC fell under gaps by chance (MCAR), but 2 replicates are too")


def test_without_intervals_nothing_is_claimed():
    found = of(made_up.cohort(bootstrap=0), ({}, 2), ({"imputer": "ridge"}, 0))
    assert "may be chance" in found["Which imputer"]


def test_a_group_is_named_only_if_it_is_served_worse(cohort, imputation_study):
    assert said(imputation_study)["Who is served worst"].startswith("No group is clearly")
    women = in_test(cohort, cohort.persons["sex"].to_numpy() == "female")
    analyses = analyse(made_up.evaluated(cohort, [({}, 3 * women)]))
    auroc = {
        sex: roc_auc_score(rows.label, rows.probability)
        for sex, rows in analyses.predictions.to_pandas().groupby("sex")
    }
    claim = "less well for the group “female” (sex), with AUROC {female:.2f} against {male:.2f}."
    assert claim.format(**auroc) in said(analyses)["Who is served worst"]


def test_a_trend_is_an_association(cohort, imputation_study):
    assert "no clear trend" in said(imputation_study)["With missing data"]
    gaps = in_test(cohort, cohort.features.to_pandas().isna().sum(axis=1).to_numpy())
    assert "is associated with a lower AUROC" in of(cohort, ({}, gaps - 1))["With missing data"]


def test_the_simulation_names_the_rate_the_mechanism_and_the_group(stress_study):
    found = said(stress_study)
    answer = found["When data is lost"].split(". ")[0]
    assert "lose 60%" in answer
    assert "(MAR)" in answer
    assert "MCAR" not in answer
    assert "greater under MAR than under MCAR" in found["Which kind of loss"]
    assert "AUROC falls for the group “Black”" in found["Unequal records"]
    assert "“Black” changes by \N{MINUS SIGN}0.1" in found["Unequal records"]
    # That group lost more because it was given less, which is no vulnerability.
    assert "none clearly suffers more" in found["Who loses most"]
    assert "built on whole records does worse" in found["Shift"]
    assert found["Tests that matter"].startswith("The model leans most on risk.")


def test_a_repair_that_does_not_help_is_said_not_to(stress_study):
    sentences = said(stress_study)["Repair"]
    assert "Training on degraded copies helps" in sentences
    assert "Recalibration by missingness does not help" in sentences


def test_a_small_cohort_gets_a_reason_in_place_of_numbers():
    assert "Too few" in of(made_up.cohort(60), ({}, 0))["Performance"]


def test_a_study_in_which_nothing_was_fitted_says_so(cohort):
    failed = Run(Key(cohort.name, "features", "boosting", "none", False), "failed", "No.")
    assert (
        "No model could be" in said(analyse(made_up.evaluated(cohort, [], [failed])))["Performance"]
    )


def test_synthetic_records_are_announced_first(imputation_study, stress_study, tmp_path):
    made = replace(stress_study, shared=replace(stress_study.shared, synthetic=True))
    assert write_report([imputation_study, made], tmp_path)[0].startswith(
        "The records of stress are synthetic"
    )
    assert "synthetic" not in " ".join(write_report([imputation_study], tmp_path))
