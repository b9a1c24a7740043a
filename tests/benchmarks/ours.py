"""ehrlake's side of the benchmarks of single functions. A small first call loads compiled code."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

from ehrlake import metrics, missingness
from ehrlake.impute import ChainedRidgeImputer
from ehrlake.study import SimulateSettings
from tests.benchmarks import arrays
from tests.benchmarks.clock import clock
from tests.benchmarks.theirs.kernels import FIVE_METRICS
from tests.missingness.records import from_matrix


def ridge(rows):
    table = arrays.gappy_table(rows)
    ChainedRidgeImputer().fit_transform(table[:500])
    with clock():
        filled = ChainedRidgeImputer(max_iter=15).fit_transform(table)
    np.save("ours.npy", filled)


def bootstrap(persons):
    labels, probability, group = arrays.scored_persons(persons)

    def resampled(count):
        subsets = [*(np.flatnonzero(group == each) for each in range(5)), np.arange(persons)]
        weights = metrics.resample_weights(persons, count, 0)
        found = metrics.bootstrap(metrics.Sample.of(labels, subsets), probability, 0.5, weights)
        return found.estimate.values, np.quantile(found.values, [0.25, 0.75], axis=2)

    resampled(2)
    with clock():
        values, (low, high) = resampled(1000)
    five = [metrics.INDEX[name] for name in FIVE_METRICS]
    return {"values": values[five, :5].tolist(), "widths": (high - low)[five, :5].tolist()}


def graph(events):
    _, table = from_matrix(*arrays.visits_by_token(events))
    missingness.learn_graph(table[:20_000])
    with clock():
        edges = missingness.learn_graph(table, min_support=arrays.MIN_SUPPORT, threads=1)
    return list(
        zip(*edges.select(["parent", "child", "importance"]).to_pydict().values(), strict=True)
    )


def cascades(events):
    present, tokens = arrays.visits_by_token(events)
    persons, table = from_matrix(present, tokens)
    edges = missingness.learn_graph(table)
    pq.write_table(edges, "graph.parquet")
    history = missingness.index_history(persons, table, edges, count="tokens")
    missingness.remove_events(history, "graph", 0.01, 0, SimulateSettings())
    with clock():
        keep, _ = missingness.remove_events(
            history, "graph", arrays.CASCADE_RATE, 0, SimulateSettings()
        )
    removed = table.filter(~keep)
    column = pa.compute.index_in(removed["token"], pa.array(tokens)).to_numpy()
    cells = (np.ones(len(removed)), (removed["visit_id"].to_numpy(), column))
    return arrays.removed_shares(present, sparse.csc_array(cells, present.shape))
