"""Ridge, the bootstrap, the graph and cascades. Each call is timed in a warm process."""

import numpy as np

from tests.benchmarks import arrays, ours
from tests.benchmarks.comparison import agree, compared
from tests.benchmarks.measuring import best, function
from tests.benchmarks.theirs import kernels as theirs
from tests.missingness import references


def ridge(folder, scale):
    rows = round(129_962 * scale)
    own = best(function, ours.ridge, rows, folder=folder)
    other = function(theirs.ridge, rows, folder=folder)
    table, own_table, other_table = (
        arrays.gappy_table(rows), np.load(folder / "ours.npy"), np.load(folder / "theirs.npy"),
    )  # fmt: skip
    deviation = np.nanstd(table, axis=0)
    agree("ridge", own_table / deviation, other_table / deviation, within=1e-6)
    work = f"Chained ridge, {rows:,} x 79, 15 rounds"
    by_default = function(theirs.ridge_by_default, rows, folder=folder)
    return [
        compared(work, own, "scikit-learn's IterativeImputer", by_default, 100),
        compared(work, own, "The same with `skip_complete`", other),
    ]


def bootstrap(folder, scale):
    persons = round(32_491 * scale)
    own = best(function, ours.bootstrap, persons, folder=folder)
    other = function(theirs.bootstrap, persons, folder=folder)
    agree("estimates", own.answer["values"], other.answer["values"], within=1e-9)
    # The resamples differ, and the alternative draws few: each metric's widths agree only roughly.
    widths = np.divide(own.answer["widths"], other.answer["widths"])
    agree("interquartile ranges", np.nanmedian(widths, axis=1), 1, within=0.35)
    work = f"1,000 resamples of five metrics by group, {persons:,} persons"
    return [compared(work, own, "Fairlearn's MetricFrame", other, 300)]


def graph(folder, scale):
    events = round(2_000_000 * scale)
    own = best(function, ours.graph, events, folder=folder)
    other = function(theirs.graph, events, folder=folder)
    present, tokens = arrays.visits_by_token(events)
    edges = {(parent, child): importance for parent, child, importance in own.answer}
    for kind, child, optimum in other.answer:
        parents, *problem = theirs.child_problem(present, arrays.of_kind(present, kind), child)
        importance = np.array([edges.get((tokens[each], tokens[child]), 0) for each in parents])
        reached = references.with_best_leak(importance, *problem)
        agree("likelihood", max(reached, optimum), optimum, relative=1e-6)
    work = f"The graph, {present.nnz:,} events and {len(tokens):,} tokens, one thread"
    return [compared(work, own, "SciPy's L-BFGS-B for each child", other, 10)]


def cascades(folder, scale):
    events = round(2_000_000 * scale)
    own = best(function, ours.cascades, events, folder=folder)
    other = best(function, theirs.cascades, events, folder=folder)
    agree("shares removed: of all, and of linked pairs", own.answer, other.answer, within=0.01)
    return [compared("Cascades on the same events", own, "Plain Python", other, 30)]
