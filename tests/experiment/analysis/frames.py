"""A made-up evaluation in pandas, for computing what its tables should hold."""

import numpy as np
import pandas as pd


def everyone(made):
    """Each person with their groups and `n_missing`."""
    persons = made.persons.to_pandas()
    persons["n_missing"] = made.features.to_pandas().isna().sum(axis=1)
    persons["all"] = "all"
    return persons


def scored(evaluated, key=None):
    """The persons with predictions, and those of one run."""
    persons = everyone(evaluated.cohort).iloc[evaluated.scored].copy()
    if key:
        persons["probability"] = probability(evaluated, key)
    return persons


def probability(evaluated, key):
    return next(run.probability for run in evaluated.runs if run.key == key)


def where(table, **wanted):
    """The rows of an analysis's table that have these values."""
    frame = table if isinstance(table, pd.DataFrame) else table.to_pandas()
    return frame[np.all([frame[name] == value for name, value in wanted.items()], axis=0)]


def one(table, **wanted):
    """The only such row."""
    rows = where(table, **wanted)
    assert len(rows) == 1
    return rows.iloc[0]
