"""Independent, plain implementations to compare with."""

import numpy as np
from scipy import optimize


def negative_log_likelihood(hazards, parents, absences):
    """With its gradient. `parents` has the child's visits only; the last hazard is the leak."""
    total = parents @ hazards[:-1] + hazards[-1]
    odds = np.exp(-total) / -np.expm1(-total)
    value = absences @ hazards - np.log(-np.expm1(-total)).sum()
    return value, absences - np.append(parents.T @ odds, odds.sum())


def problem(parents, child):
    """The arguments of the likelihood, from a binary matrix of parents and a mask of visits."""
    own = parents[child]
    return own, np.append(parents.sum(axis=0) - own.sum(axis=0), (~child).sum()).astype(float)


def scipy_optimum(own, absences, **options):
    bounds = [(0, 40)] * own.shape[1] + [(1e-12, 40)]
    start = np.full(len(absences), 0.01)
    return optimize.minimize(
        negative_log_likelihood,
        start,
        (own, absences),
        method="L-BFGS-B",
        jac=True,
        bounds=bounds,
        options=options,
    )


def with_best_leak(importance, own, absences):
    """The negative log likelihood of these importances; a graph does not list its leaks."""
    hazards = -np.log(np.maximum(1 - importance, np.exp(-40)))
    return optimize.minimize_scalar(
        lambda leak: negative_log_likelihood(np.append(hazards, leak), own, absences)[0],
        bounds=(1e-12, 40),
        options={"xatol": 1e-12},
    ).fun


def plain_cascade(tokens, budget, importance, random):
    """The places that go from one visit's tokens; `importance[parent][child]` is an edge."""
    copies = {}
    for place, token in enumerate(tokens):
        copies.setdefault(token, []).append(place)
    gone, parent = [], None
    while len(gone) < budget:
        edges = importance.get(parent, {})
        struck = [token for token in copies if token in edges and random.random() < edges[token]]
        if struck:
            parent = max(struck, key=edges.get)
        else:
            parent = random.choice(list(copies))
            struck = [parent]
        random.shuffle(struck)
        for token in struck:
            places = copies.pop(token)
            gone += random.sample(places, min(len(places), budget - len(gone)))
    return gone
