"""Histogram boosting and the random forest. Both take nulls as they are."""

from itertools import islice

import numpy as np

from ehrlake.arrays import Floats
from ehrlake.models.columns import varying
from ehrlake.models.model import (
    Predictor,
    TrainingData,
    prevalence_predictor,
    require_both_classes,
    weights_to_match,
)
from ehrlake.study.settings import EvaluateSettings

_MOST_ROUNDS = 1000
_TREES = 200
_MOST_ROWS_PER_TREE = 20_000


def fit_boosting(data: TrainingData, seed: int, settings: EvaluateSettings) -> Predictor:
    """Histogram gradient boosting, cut back to the round with the best validation log loss."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    fitted, validation = data.held_out()
    x, y = data.x[fitted], data.y[fitted]
    kept = varying(x)
    if not kept.size:
        return prevalence_predictor(y)
    persons = len(np.unique(data.person[fitted]))
    model = HistGradientBoostingClassifier(
        learning_rate=0.05 if persons < 20_000 else 0.1,
        max_iter=_MOST_ROUNDS,
        max_leaf_nodes=int(np.clip(np.sqrt(persons) / 6, 4, 31)),
        # Copies are no new evidence, so a leaf's size is set in persons.
        min_samples_leaf=round(np.clip(persons / 20, 2, 20) * len(y) / persons),
        l2_regularization=5.0 * len(y) / persons,
        max_features=0.3 if len(kept) > 10 else 1.0,
        early_stopping=True,
        n_iter_no_change=15 if persons < 20_000 else 8,
        tol=1e-5,
        random_state=seed,
    )
    model.fit(
        x.take(kept, axis=1),
        y,
        X_val=data.x[validation].take(kept, axis=1),
        y_val=data.y[validation],
        sample_weight_val=weights_to_match(data.y[validation], y),
    )
    rounds = 1 + int(np.argmax(model.validation_score_[1:]))  # Score 0 is that of no tree.

    def predict(x: Floats) -> Floats:
        from scipy.special import expit

        if not len(x):
            return np.empty(0)
        stages = model.staged_decision_function(x.take(kept, axis=1))
        return np.asarray(expit(next(islice(stages, rounds - 1, None))))

    return Predictor(predict)


def fit_forest(data: TrainingData, seed: int, settings: EvaluateSettings) -> Predictor:
    """A random forest whose leaves are large enough to hold probabilities."""
    from sklearn.ensemble import RandomForestClassifier

    require_both_classes(data.y)
    kept = varying(data.x)
    if not kept.size:
        return prevalence_predictor(data.y)
    model = RandomForestClassifier(
        _TREES,
        criterion="log_loss",
        min_samples_leaf=int(np.clip(len(data.y) // 20, 1, 5)),
        max_samples=min(len(data.y), _MOST_ROWS_PER_TREE),
        random_state=seed,
    ).fit(data.x.take(kept, axis=1), data.y)
    prevalence = data.y.mean()

    def predict(x: Floats) -> Floats:
        if not len(x):
            return np.empty(0)
        # One more vote, for the prevalence: unanimous trees would claim certainty.
        votes = _TREES * model.predict_proba(x.take(kept, axis=1))[:, 1]
        return np.asarray((votes + prevalence) / (_TREES + 1))

    return Predictor(predict)
