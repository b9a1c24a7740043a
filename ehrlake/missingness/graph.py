"""Learning the knowledge graph: four noisy-OR models over the tokens of each visit."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake import progress
from ehrlake.arrays import Ints
from ehrlake.missingness.edges import SCHEMA, strongest_first
from ehrlake.missingness.encoding import paired, ranked, renumbered, require_columns

KINDS = ("d_", "l_", "p_", "s_")
_CHILDREN_PER_BATCH = 64


def learn_graph(events: pa.Table, *, min_support: int = 5, threads: int | None = None) -> pa.Table:
    """The maximum-likelihood edges among the tokens of these events, strongest first.

    Each kind of token in turn is the parents, and the other three are the children. A pair is a
    candidate if it shares `min_support` visits; `persons` is whose visits those are.
    """
    from joblib import cpu_count

    from ehrlake.missingness.noisy_or import fit_children

    present, person, tokens = _visits_by_token(events)
    seen = np.diff(present.indptr)
    by_kind = [
        np.flatnonzero(
            pc.starts_with(tokens, kind).to_numpy(zero_copy_only=False) & (seen >= min_support)
        )
        for kind in KINDS
    ]
    batches = []
    for kind, parents in enumerate(by_kind):
        children = np.concatenate(by_kind[:kind] + by_kind[kind + 1 :])
        if len(parents):
            by_visit = _unsigned(present[:, parents].tocsr())
            for start in range(0, len(children), _CHILDREN_PER_BATCH):
                batches.append((parents, by_visit, children[start : start + _CHILDREN_PER_BATCH]))
    by_token = _unsigned(present)

    def fit(parents: Ints, by_visit: tuple[Ints, Ints], children: Ints) -> pa.Table:
        parent, child, *rest = fit_children(
            children, by_token, by_visit, seen[parents], person, min_support
        )
        ends = [tokens.take(end).cast(pa.string()) for end in (parents[parent], child)]
        return pa.table([*ends, *rest], schema=SCHEMA)

    edges = [SCHEMA.empty_table()]
    with (
        progress.step("Learning the knowledge graph", len(batches)) as advance,
        ThreadPoolExecutor(threads or cpu_count()) as pool,
    ):
        for table in pool.map(lambda batch: fit(*batch), batches):
            edges.append(table)
            advance(1)
    return strongest_first(pa.concat_tables(edges))


def _visits_by_token(events: pa.Table) -> tuple[Any, Ints, pa.Array]:
    """The sparse binary matrix, each visit's person, and the tokens. Visits are in person order."""
    from scipy import sparse

    require_columns(events, "events", "person_id", "visit_id", filled=True)
    require_columns(events, "events", "token")
    token, tokens = ranked(events["token"])
    has_token = token >= 0
    person, visit_id = (ranked(events[name])[0][has_token] for name in ("person_id", "visit_id"))
    visit = renumbered(paired(person, visit_id))
    owner = np.zeros(visit.max(initial=-1) + 1, np.int32)
    owner[visit] = person
    cells = (np.ones(len(visit), np.bool_), (visit, token[has_token]))
    return sparse.csc_array(cells, shape=(len(owner), len(tokens))), owner, tokens


def _unsigned(matrix: Any) -> tuple[Ints, Ints]:
    # numba checks every signed index for wrapping around, which slows the inner loops.
    return matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32)
