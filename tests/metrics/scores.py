"""Labels and probabilities with a known truth, and the metrics as other libraries compute them."""

import numpy as np
from sklearn import metrics


def scores(size, seed=0, *, decimals=None, prevalence=0.3, separation=1.4):
    random = np.random.default_rng(seed)
    labels = random.random(size) < prevalence
    probability = 1 / (1 + np.exp(0.6 - separation * (labels - 0.5) - random.normal(size=size)))
    return labels, probability if decimals is None else probability.round(decimals)


def by_scikit_learn(labels, probability, threshold=0.5, weights=None):
    predicted, given = probability >= threshold, {"sample_weight": weights}
    return {
        "auroc": metrics.roc_auc_score(labels, probability, **given),
        "average_precision": metrics.average_precision_score(labels, probability, **given),
        "log_loss": metrics.log_loss(labels, probability, **given),
        "brier_score": metrics.brier_score_loss(labels, probability, **given),
        "balanced_accuracy": metrics.balanced_accuracy_score(labels, predicted, **given),
        "precision": metrics.precision_score(labels, predicted, zero_division=np.nan, **given),
        "recall": metrics.recall_score(labels, predicted, **given),
        "f1": metrics.f1_score(labels, predicted, **given),
    }


def by_statsmodels(labels, probability, weights=None):
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    logit, ones = np.log(probability / (1 - probability)), np.ones((len(labels), 1))
    given = {"family": Binomial(), "var_weights": weights}
    return {
        "calibration_intercept": GLM(labels * 1.0, ones, offset=logit, **given).fit().params[0],
        "calibration_slope": GLM(labels * 1.0, np.c_[ones, logit], **given).fit().params[1],
    }
