"""Seeded inputs for the benchmarks of single functions."""

import numpy as np
from scipy import sparse

KINDS = "dlps"
TOKENS = 2500
MIN_SUPPORT = 5
CASCADE_RATE = 0.4
_EVENTS_IN_A_VISIT = 20
_CHILDREN = 6


def gappy_table(rows, columns=79):
    """Like the imputation paper's: correlated, with 2% to 60% of 42 of the columns missing."""
    random = np.random.default_rng(0)
    table = random.normal(size=(rows, 8)) @ random.normal(size=(8, columns))
    table += 2 * random.normal(size=table.shape)
    table = table * random.uniform(0.1, 30, columns) + random.uniform(0, 100, columns)
    table[:, :42][random.random((rows, 42)) < np.linspace(0.02, 0.6, 42)] = np.nan
    return table


def scored_persons(persons):
    """Labels, probabilities and five groups."""
    random = np.random.default_rng(0)
    probability = 1 / (1 + np.exp(1.5 - 1.5 * random.normal(size=persons)))
    group = random.choice(5, persons, p=[0.5, 0.2, 0.15, 0.1, 0.05])
    return (random.random(persons) < probability).astype(int), probability, group


def planted_edges():
    """Each diagnosis, whose number is a multiple of 4, causes six tokens of other kinds."""
    random = np.random.default_rng(0)
    others = np.flatnonzero(np.arange(TOKENS) % 4)
    child = np.array([random.choice(others, _CHILDREN, replace=False) for _ in range(TOKENS // 4)])
    return child, random.uniform(0.1, 0.7, child.shape)


def visits_by_token(events):
    """A sparse binary matrix with about so many events, and its tokens. Few tokens are common."""
    random = np.random.default_rng(1)
    visits = events // _EVENTS_IN_A_VISIT
    chance = 1 / (np.arange(TOKENS) + 20)
    visit = random.integers(visits, size=round(0.64 * events))
    token = random.choice(TOKENS, len(visit), p=chance / chance.sum())
    child, importance = planted_edges()
    causes = np.flatnonzero(token % 4 == 0)
    cause, slot = np.nonzero(
        random.random((len(causes), _CHILDREN)) < importance[token[causes] // 4]
    )
    visit = np.append(visit, visit[causes[cause]])
    token = np.append(token, child[token[causes[cause]] // 4, slot])
    present = sparse.csc_array((np.ones(len(visit), bool), (visit, token)), (visits, TOKENS))
    return present.astype(float), [f"{KINDS[number % 4]}_{number}" for number in range(TOKENS)]


def of_kind(present, kind):
    """The columns of one kind of token, with the matrix of them by row and their counts."""
    columns = np.arange(kind, TOKENS, 4)
    return columns, present[:, columns].tocsr(), present[:, columns].sum(axis=0)


def removed_shares(present, gone):
    """The share of the events that went, and of the planted pairs that went together."""
    child, _ = planted_edges()
    parent = np.repeat(np.arange(0, TOKENS, 4), _CHILDREN)
    pairs = [(each.T @ each).toarray()[parent, child.ravel()].sum() for each in (gone, present)]
    return [gone.sum() / present.sum(), pairs[0] / pairs[1]]
