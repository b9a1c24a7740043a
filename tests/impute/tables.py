import numpy as np


def correlated(rows=400, columns=8, seed=0):
    random = np.random.default_rng(seed)
    shared = random.normal(size=(rows, 3)) @ random.normal(size=(3, columns))
    return shared + random.normal(size=(rows, columns)) + 10 * random.normal(size=columns)


def with_gaps(table, rate=0.25, complete=2, seed=1):
    gaps = np.random.default_rng(seed).random(table.shape) < rate
    gaps[:, :complete] = False
    return np.where(gaps, np.nan, table)
