import numpy as np
import pytest
from fairlearn import metrics as fairlearn

from ehrlake.metrics import FAIRNESS, Sample, estimate, fairness
from tests.metrics.scores import scores


def named(compared, reference):
    return dict(zip(FAIRNESS, fairness(np.array(compared), np.array(reference)), strict=True))


def test_a_case_worked_by_hand():
    # TPR 0.5 and 0.8, FPR 0.25 and 0.1; mean benefits 1 and 0.95, and 0.98 together.
    entropy = (30 * (1 / 0.98) ** 2 + 20 * (0.95 / 0.98) ** 2 - 50) / 100
    assert named([5, 5, 5, 15], [8, 2, 1, 9]) == pytest.approx(
        {
            "average_odds_difference": (0.15 - 0.3) / 2,
            "average_odds_error": (0.15 + 0.3) / 2,
            "equal_opportunity_difference": -0.3,
            "statistical_parity_difference": 10 / 30 - 9 / 20,
            "mean_difference": 10 / 30 - 10 / 20,
            "class_imbalance": 0.2,
            "between_group_entropy": entropy,
        }
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_metrics_agree_with_fairlearn(seed):
    labels, probability = scores(600, seed)
    compared = np.arange(600) < 200
    probability = np.where(compared, probability ** (0.5 + seed), probability)
    sample = Sample.of(labels, [np.flatnonzero(compared), np.flatnonzero(~compared)])
    found = named(*estimate(sample, probability, 0.5).cells.T)

    given = {"y_true": labels * 1, "y_pred": (probability >= 0.5) * 1}
    given["sensitive_features"] = np.where(compared, "U", "P")
    rates = {
        "tpr": fairlearn.true_positive_rate,
        "fpr": fairlearn.false_positive_rate,
        "selected": fairlearn.selection_rate,
        "cases": lambda labels, predicted: fairlearn.selection_rate(predicted, labels),
        "n": fairlearn.count,
        "benefit": lambda labels, predicted: np.mean(predicted - labels + 1),
    }
    frame = fairlearn.MetricFrame(metrics=rates, **given)
    gap = frame.by_group.loc["U"] - frame.by_group.loc["P"]
    benefit = frame.by_group["benefit"][given["sensitive_features"]].to_numpy()
    assert found == pytest.approx(
        {
            "average_odds_difference": (gap["fpr"] + gap["tpr"]) / 2,
            "average_odds_error": fairlearn.equalized_odds_difference(**given, agg="mean"),
            "equal_opportunity_difference": gap["tpr"],
            "statistical_parity_difference": gap["selected"],
            "mean_difference": gap["cases"],
            "class_imbalance": gap["n"] / 600,
            "between_group_entropy": np.mean((benefit / benefit.mean()) ** 2 - 1) / 2,
        }
    )


def test_a_group_without_cases_has_no_odds_metrics():
    undefined = {
        name for name, value in named([0, 0, 2, 8], [8, 2, 1, 9]).items() if value != value
    }
    assert undefined == set(list(FAIRNESS)[:3])
