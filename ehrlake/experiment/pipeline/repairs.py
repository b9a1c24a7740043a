"""The degraded copies that both repairs learn from, and the recalibration that is one of them.

The other, `augment`, is no more than training on those copies too.
"""

from collections.abc import Callable, Sequence
from itertools import cycle, islice

import numpy as np
import pyarrow as pa
from scipy.special import logit

from ehrlake.arrays import Floats, Ints
from ehrlake.cohort import missing_features
from ehrlake.experiment.pipeline.fitting import Method, Pipeline
from ehrlake.experiment.pipeline.records import Fold, Records
from ehrlake.experiment.plan import Plan
from ehrlake.seeds import derive

Recalibration = Callable[[Floats, Floats], Floats]
"""Better probabilities, from a model's own and the `amounts` of the records behind them."""

_EDGE = 1e-6


def degraded_copies(plan: Plan, fold: Fold, mechanism: str, seed: int) -> list[Records]:
    """Copies of the records, degraded at each of the mechanism's rates in turn."""
    rates = plan.grid[mechanism].rates
    in_turn = islice(cycle(rates), max(plan.study.simulate.copies, len(rates)))
    return [
        fold.degrade(mechanism, rate, derive(seed, "copy", number))
        for number, rate in enumerate(in_turn)
    ]


def amounts(fold: Fold, records: Records, persons: Ints) -> Floats:
    """How much of each record is there, by measures that are known when predicting."""
    measures = [np.log1p(records.sizes[persons])]
    if isinstance(records.data, pa.Table):
        _, missing = missing_features(fold.columns, records.data.take(persons))
        measures.append(missing.sum(axis=1))
    return np.column_stack(measures)


def recalibrations(
    fold: Fold, pipeline: Pipeline, states: Sequence[Records], validation: Ints
) -> dict[Method, Recalibration]:
    """One for each fitted model, from its scores for the validation persons in every state."""
    parts = []
    for records in states:
        x, owner = pipeline.representation.to_learn_from(fold, records, validation)
        parts.append((x, amounts(fold, records, owner), fold.labels[owner]))
    x, measures, labels = (np.concatenate(part) for part in zip(*parts, strict=True))
    filled = pipeline.filled(x)
    found = {}
    for method, model in pipeline.fitted.items():
        pairs = zip(model.draws, filled, strict=True)
        scores = np.mean([draw.blind.predict(rows) for draw, rows in pairs if draw.blind], axis=0)
        found[method] = fit_recalibration(scores, measures, labels, len(states))
    return found


def fit_recalibration(
    probability: Floats, measures: Floats, labels: Ints, copies: int
) -> Recalibration:
    """A logistic regression on the log odds, the `measures` and their products.

    Each person has `copies` rows, which together weigh as one against the penalty.
    """
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(measures)

    def terms(probability: Floats, measures: Floats) -> Floats:
        odds = logit(np.clip(probability, _EDGE, 1 - _EDGE))[:, None]
        scaled = scaler.transform(measures)
        return np.hstack([odds, scaled, odds * scaled])

    model = LogisticRegression(C=1 / copies, solver="newton-cholesky")
    model.fit(terms(probability, measures), labels)
    return lambda probability, measures: model.predict_proba(terms(probability, measures))[:, 1]
