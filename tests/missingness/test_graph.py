import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ehrlake.errors import EhrlakeError
from ehrlake.missingness import checked_graph, learn_graph, related
from tests.missingness.records import from_matrix, graph_of, planted
from tests.missingness.references import problem, scipy_optimum, with_best_leak


def edges_of(graph):
    return {(row["parent"], row["child"]): row for row in graph.to_pylist()}


def learnt(counted_visits, tokens, **options):
    present = np.repeat([row for row, _ in counted_visits], [n for _, n in counted_visits], axis=0)
    return edges_of(learn_graph(from_matrix(present, tokens)[1], **options))


def shortfalls_from_scipy(present, tokens, min_support):
    present = present[present.any(axis=1)]
    edges = edges_of(learn_graph(from_matrix(present, tokens)[1], min_support=min_support))
    names, kinds = np.array(tokens), np.array([token[0] for token in tokens])
    for child, name in zip(present.T, tokens, strict=True):
        if child.all() or not child.any():
            continue
        for kind in set("dlps") - {name[0]}:
            parents = (kinds == kind) & (present[child].sum(axis=0) >= min_support)
            own, absences = problem(present[:, parents].astype(float), child)
            ours = [edges.get((parent, name), {}).get("importance", 0) for parent in names[parents]]
            best = scipy_optimum(own, absences, ftol=1e-15, gtol=1e-9).fun
            yield with_best_leak(np.array(ours), own, absences) - best


def test_one_parent_by_hand():
    # The lab is absent from 80% of the visits without the diagnosis and 20% of those with it.
    visits = [([1, 1, 1], 16), ([1, 0, 1], 4), ([0, 1, 1], 8), ([0, 0, 1], 32)]
    edges = learnt(visits, ["d_250", "l_glucose", "c_V58"])
    assert set(edges) == {("d_250", "l_glucose"), ("l_glucose", "d_250")}
    edge = edges["d_250", "l_glucose"]
    assert edge["importance"] == pytest.approx(1 - 0.2 / 0.8, abs=1e-4)
    assert (edge["support"], edge["persons"]) == (16, 8)
    assert edges["l_glucose", "d_250"]["importance"] == pytest.approx(1 - 3 / 8, abs=1e-4)


def test_likelihood_equals_scipys():
    importance = np.random.default_rng(0).choice([0, 0, 0.3, 0.7], (5, 6))
    gaps = list(shortfalls_from_scipy(*planted(600, importance), min_support=5))
    assert len(gaps) == 33
    assert np.abs(gaps).max() < 1e-4


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.integers(4, 40), st.sampled_from([0.1, 0.5, 0.9]))
def test_scipy_finds_nothing_better_on_tiny_and_degenerate_data(seed, visits, density):
    present = np.random.default_rng(seed).random((visits, 6)) < density
    present[:, 1] = present[:, 0]
    present[:, 5] = present[:, 0] | present[:, 2]
    tokens = ["d_0", "d_1", "d_2", "d_3", "l_0", "l_1"]
    assert max(shortfalls_from_scipy(present, tokens, min_support=1), default=0) < 1e-3


def test_recovers_a_planted_graph():
    random = np.random.default_rng(1)
    importance = random.uniform(0.2, 0.9, (20, 30)) * (random.random((20, 30)) < 0.1)
    present, tokens = planted(20_000, importance)
    edges = edges_of(learn_graph(from_matrix(present, tokens)[1]))
    found = [[edges.get((d, c), {}).get("importance", 0) for c in tokens[20:]] for d in tokens[:20]]
    error = np.abs(found - importance)
    assert error[importance > 0].mean() < 0.02
    assert error[importance == 0].max() < 0.05
    assert all(parent[0] != child[0] for parent, child in edges)


def test_an_edge_needs_support():
    visits = [([1, 1, 0], 4), ([0, 0, 1], 50)]
    assert learnt(visits, ["d_1", "p_a", "d_2"]) == {}
    assert learnt(visits, ["d_1", "p_a", "d_2"], min_support=4)["d_1", "p_a"]["importance"] == 1


def test_copies_row_order_threads_and_rows_without_a_token_change_nothing():
    _, events = from_matrix(*planted(500, np.full((4, 5), 0.3)))
    bare = events.set_column(3, "token", pa.nulls(len(events), pa.string()))
    bare = bare.set_column(1, "visit_id", pa.array(np.arange(len(events))))
    more = pa.concat_tables([events, events, bare])
    shuffled = more.take(np.random.default_rng(0).permutation(len(more)))
    assert len(learn_graph(events)) > 20
    assert learn_graph(shuffled, threads=2) == learn_graph(events, threads=1)


def test_persons_who_share_a_visit_id_do_not_share_a_visit():
    tokens = ["d_1", "p_a"] * 10
    events = pa.table({"person_id": range(20), "visit_id": np.arange(20) // 2, "token": tokens})
    assert len(learn_graph(events)) == 0


def test_no_events_give_a_typed_empty_graph():
    _, events = from_matrix(np.ones((0, 1)), ["d_1"])
    assert learn_graph(events).schema == checked_graph(graph_of(("a", "b", 1))).schema


def test_a_users_graph_is_typed_and_sorted():
    table = pa.table({"Importance": [0, 1], "parent ": ["d_1", " d_2"], "child": ["p_a", "p_b"]})
    assert [tuple(row.values()) for row in checked_graph(table).to_pylist()] == [
        ("d_2", "p_b", 1.0, None, None),
        ("d_1", "p_a", 0.0, None, None),
    ]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pa.table({"parent": ["a"], "child": ["b"]}), "needs one column 'importance'"),
        (graph_of(("a", "b", "strong")), "column 'importance'"),
        (graph_of(("a", "b", 0.1), ("a", "c", 65.0)), "Edge 2 .* from 0 to 1"),
        (graph_of(("a", "b", None)), "Edge 1 .* from 0 to 1"),
        (graph_of(("a", None, 0.1)), "has no child"),
        (graph_of(("a", "a", 0.1)), "to itself"),
        (graph_of(("a", "b", 0.1), ("b", "a", 0.1), ("a", "b", 0.2)), "Edge 3 .* repeats"),
        (graph_of(("250", "insulin", 0.6)), r"spell their tokens \(d_250, p_insulin\)"),
    ],
)
def test_a_faulty_graph_is_refused(table, message):
    with pytest.raises(EhrlakeError, match=message):
        checked_graph(table, pa.table({"token": ["d_250", None, "p_insulin"]}))


def test_related_lists_both_directions():
    graph = graph_of(("d_250", "p_a", 0.2), ("l_b", "d_250", 0.5), ("l_b", "p_a", 0.9))
    assert related(graph, "d_250")["importance"].to_pylist() == [0.5, 0.2]
    with pytest.raises(EhrlakeError, match="Did you mean 'd_250'"):
        related(graph, "250")


def test_importing_the_package_does_not_import_numba():
    code = "import sys, ehrlake.missingness; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
