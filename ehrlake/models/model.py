"""What a model is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ehrlake.arrays import Floats, Ints, Mask
from ehrlake.errors import EhrlakeError
from ehrlake.study.settings import EvaluateSettings


@dataclass(frozen=True)
class TrainingData:
    """Rows to learn from. Some may be oversampled or degraded copies: `person` says whose."""

    x: Floats
    y: Ints
    validation: Mask
    person: Ints
    columns: tuple[str, ...]
    imputer: str

    def held_out(self) -> tuple[Mask, Mask]:
        """The rows to fit and the rows to validate on. Each side needs both classes."""
        for side in (~self.validation, self.validation):
            require_both_classes(self.y[side])
        if np.isin(self.person[self.validation], self.person[~self.validation]).any():
            raise ValueError("A person has rows both inside and outside the validation set.")
        return ~self.validation, self.validation


@dataclass(frozen=True)
class Predictor:
    """A fitted model. `predict` gives the probability of the outcome for each row of a matrix."""

    predict: Callable[[Floats], Floats]
    chosen_imputer: str | None = None


@dataclass(frozen=True)
class Model:
    """A way to fit a predictor.

    One that `holds_out` uses the validation rows only to stop early or to tune; any other trains
    on all rows. One that `chooses_imputer` takes the rows unimputed under the imputer `auto`.
    """

    fit: Callable[[TrainingData, int, EvaluateSettings], Predictor]
    takes_nulls: bool = False
    holds_out: bool = False
    chooses_imputer: bool = False


def require_both_classes(y: Ints) -> None:
    """Refuse labels from which nothing can be learnt."""
    if not 0 < np.count_nonzero(y) < len(y):
        raise EhrlakeError("A model needs both cases and non-cases among the training persons.")


def prevalence_predictor(y: Ints) -> Predictor:
    """The predictor for rows that cannot be told apart."""
    prevalence = float(y.mean())
    return Predictor(lambda x: np.full(len(x), prevalence))


def weights_to_match(y: Ints, fitted_y: Ints) -> Floats:
    """Weights that give validation rows the class balance of the fitted rows.

    Unweighted, they would reward a model fitted to oversampled rows for memorising its cases,
    since that lowers its other predictions.
    """
    wanted, actual = fitted_y.mean(), y.mean()
    return np.asarray(np.where(y == 1, wanted / actual, (1 - wanted) / (1 - actual)))
