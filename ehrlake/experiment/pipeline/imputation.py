"""The imputers behind a name, and how far what they fill in lies from what was removed."""

from dataclasses import replace
from typing import Any

import numpy as np

from ehrlake.arrays import Floats
from ehrlake.experiment.methods import AUTO
from ehrlake.experiment.pipeline.records import Fold
from ehrlake.experiment.pipeline.representation import Representation
from ehrlake.experiment.plan import Plan
from ehrlake.experiment.runs import NONE
from ehrlake.impute import IMPUTERS, ChainedRidgeImputer
from ehrlake.seeds import derive

_SINGLE_PRECISION = 1e-6


def make_imputers(plan: Plan, name: str, columns: tuple[str, ...], seed: int) -> list[Any]:
    """An unfitted imputer for each imputation; None passes the nulls on."""
    if name in (NONE, AUTO):
        return [None]
    if name in plan.own.imputers:
        own = plan.own.imputers[name]()
        return [replace(own, random_state=derive(seed, "imputer"), columns=columns)]
    draws = plan.study.evaluate.imputations
    if name == "ridge" and draws > 1:
        seeds = (derive(seed, "imputation", draw) for draw in range(draws))
        return [ChainedRidgeImputer(sample_posterior=True, random_state=each) for each in seeds]
    return [IMPUTERS[name]()]


def imputation_error(
    fold: Fold, representation: Representation, degraded: Floats, filled: Floats
) -> float | None:
    """The root mean squared error on the test cells that removal emptied, in standard deviations.

    There is none for an imputer that also rescales or reorders the columns, as the user's may: its
    values cannot be set against the true ones.
    """
    gaps = np.isnan(degraded)
    if not np.allclose(filled[~gaps], degraded[~gaps], rtol=_SINGLE_PRECISION, atol=0):
        return None
    truth = representation.matrix(fold.whole, fold.test).x
    training = np.ma.masked_invalid(representation.matrix(fold.whole, fold.train).x)
    deviation = training.std(axis=0).filled(0)
    rows, columns = np.nonzero(gaps & ~np.isnan(truth) & (deviation > 0))
    errors = (filled[rows, columns] - truth[rows, columns]) / deviation[columns]
    return float(np.sqrt(np.mean(errors**2))) if len(errors) else None
