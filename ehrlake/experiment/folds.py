"""Who trains and who is tested: the cohort's own split, or the folds of a cross-validation."""

import numpy as np
import pyarrow as pa

from ehrlake.arrays import Mask
from ehrlake.cohort import Cohort, assign_folds
from ehrlake.errors import EhrlakeError
from ehrlake.seeds import derive

FEWEST_TO_TRAIN = 10
FEWEST_TO_TEST = 3


def fold_persons(cohort: Cohort) -> list[pa.Table]:
    """For each fold, the cohort's persons with that fold's `split`."""
    settings, persons = cohort.study.evaluate, cohort.persons
    if settings.folds is None:
        return [persons]
    if cohort.study.cohort.test_from:
        raise EhrlakeError(
            "This study tests on later index times, and folds would mix them with earlier ones. "
            "Leave out --folds, or extract the cohort without test_from."
        )
    shares, seed = [1.0] * settings.folds, derive(settings.seed, "cross-validation")
    fold = assign_folds(persons["person_id"], persons["label"], shares, seed)
    place = persons.column_names.index("split")
    return [
        persons.set_column(place, "split", pa.array(np.where(fold == each, "test", "train")))
        for each in range(settings.folds)
    ]


def is_training(persons: pa.Table) -> Mask:
    """For each person, whether they are in the training split."""
    return np.asarray(persons["split"].to_numpy() == "train", dtype=bool)


def require_cases(cohort: Cohort, folds: list[pa.Table]) -> None:
    """Refuse a cohort with too few cases or non-cases to fit and to test a model."""
    label = cohort.persons["label"].to_numpy()
    training = [is_training(persons) for persons in folds]
    tested = ~np.logical_and.reduce(training)
    train = min((np.bincount(label[rows], minlength=2) for rows in training), key=min)
    test = np.bincount(label[tested], minlength=2)
    if min(train) < FEWEST_TO_TRAIN or min(test) < FEWEST_TO_TEST:
        raise EhrlakeError(
            f"{cohort.name} has too few cases or non-cases to evaluate: {train[1]:,} cases and "
            f"{train[0]:,} non-cases to train on, and {test[1]:,} and {test[0]:,} to test on. It "
            f"needs at least {FEWEST_TO_TRAIN} of each to train on and {FEWEST_TO_TEST} of each to "
            "test on. Widen the cohort, or choose a commoner outcome."
        )
