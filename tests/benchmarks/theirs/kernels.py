"""Ridge, the bootstrap, the graph and cascades with the usual libraries, or in plain Python."""

import random
from collections import defaultdict
from itertools import pairwise

import numpy as np
from scipy import sparse

from tests.benchmarks import arrays
from tests.benchmarks.clock import clock
from tests.missingness import references

FIVE_METRICS = ("auroc", "balanced_accuracy", "precision", "recall", "f1")
RESAMPLES = 1000
_CHILDREN_TIMED = 300


def ridge(rows):
    table = arrays.gappy_table(rows)
    with clock():
        filled = iterative_imputer(15).fit_transform(table)
    np.save("theirs.npy", filled)


def ridge_by_default(rows):
    table = arrays.gappy_table(rows)
    with clock(15):
        iterative_imputer(1, skip_complete=False).fit_transform(table)


def iterative_imputer(rounds, skip_complete=True):
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer

    return IterativeImputer(max_iter=rounds, tol=0, skip_complete=skip_complete)


def bootstrap(persons):
    found = metric_frame(*arrays.scored_persons(persons), resamples=30)
    low, high = (frame.to_numpy(float).T for frame in found.by_group_ci)
    return {"values": found.by_group.to_numpy().T.tolist(), "widths": (high - low).tolist()}


def metric_frame(labels, probability, group, resamples, times=1):
    """Five metrics by group. The clock gets the time of 1,000 resamples, `times` over."""
    from fairlearn.metrics import MetricFrame
    from sklearn import metrics

    def at_threshold(name):
        return lambda y, p: getattr(metrics, f"{name}_score")(y, p >= 0.5)

    five = {"auroc": metrics.roc_auc_score} | {
        name: at_threshold(name) for name in FIVE_METRICS[1:]
    }
    with clock(times * (RESAMPLES + 1) / (resamples + 1)):
        return MetricFrame(
            metrics=five,
            y_true=labels,
            y_pred=probability,
            sensitive_features=group,
            n_boot=resamples,
            ci_quantiles=[0.25, 0.75],
            random_state=0,
        )


def graph(events):
    from threadpoolctl import threadpool_limits

    present, _ = arrays.visits_by_token(events)
    kinds = [arrays.of_kind(present, kind) for kind in range(4)]
    seen = np.flatnonzero(present.sum(axis=0) >= arrays.MIN_SUPPORT).tolist()
    problems = [(kind, child) for child in seen for kind in range(4) if child % 4 != kind]
    timed = problems[len(problems) // _CHILDREN_TIMED // 2 :: len(problems) // _CHILDREN_TIMED]

    def optima(**options):
        each = ((kind, child, child_problem(present, kinds[kind], child)) for kind, child in timed)
        return [
            (kind, child, references.scipy_optimum(*problem[1:], **options).fun)
            for kind, child, problem in each
        ]

    with threadpool_limits(1):
        with clock(len(problems) / len(timed)):
            optima()
        return optima(ftol=1e-10, gtol=1e-6)  # We are held to more than SciPy's defaults.


def child_problem(present, kind, child):
    """A child's candidate parents, its visits' rows of them, and their counts without it."""
    columns, by_visit, seen = kind
    own = by_visit[present.indices[present.indptr[child] : present.indptr[child + 1]]]
    support = own.sum(axis=0)
    used = np.flatnonzero(support >= arrays.MIN_SUPPORT)
    absences = np.append((seen - support)[used], present.shape[0] - own.shape[0])
    return columns[used], own[:, used], absences


def cascades(events):
    import pyarrow.parquet as pq

    present, tokens = arrays.visits_by_token(events)
    number = {token: place for place, token in enumerate(tokens)}
    importance = defaultdict(dict)
    for edge in pq.read_table("graph.parquet").to_pylist():
        importance[number[edge["parent"]]][number[edge["child"]]] = edge["importance"]
    by_visit = present.tocsr()
    visits = [by_visit.indices[start:end].tolist() for start, end in pairwise(by_visit.indptr)]
    draws = random.Random(0)
    with clock():
        places = [
            references.plain_cascade(
                visit, int(arrays.CASCADE_RATE * len(visit) + draws.random()), importance, draws
            )
            for visit in visits
        ]
    cells = [(row, visits[row][place]) for row, gone in enumerate(places) for place in gone]
    gone = sparse.csc_array((np.ones(len(cells)), tuple(np.transpose(cells))), present.shape)
    return arrays.removed_shares(present, gone)
