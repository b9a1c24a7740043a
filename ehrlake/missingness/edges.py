"""The knowledge graph as a table of edges, learnt or brought by the user."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Mask
from ehrlake.errors import EhrlakeError, suggestion
from ehrlake.missingness.encoding import paired, places, ranked

SCHEMA = pa.schema(
    {
        "parent": pa.string(),
        "child": pa.string(),
        "importance": pa.float64(),
        "support": pa.int64(),
        "persons": pa.int64(),
    }
)


def strongest_first(graph: pa.Table) -> pa.Table:
    """The edges in their one fixed order."""
    return graph.sort_by(
        [("importance", "descending"), ("parent", "ascending"), ("child", "ascending")]
    )


def checked_graph(table: pa.Table, events: pa.Table | None = None) -> pa.Table:
    """A user's table of `parent`, `child` and `importance` as a graph.

    `support` and `persons` are null where the table lacks them. Given a cohort's `events`, a
    graph none of whose edges joins two of their tokens is refused.
    """
    graph = pa.table([_column(table, field) for field in SCHEMA], schema=SCHEMA)
    for end in ("parent", "child"):
        _refuse(pc.equal(graph[end].fill_null(""), "").to_numpy(), f"has no {end}. Fill it in.")
    importance = graph["importance"].to_numpy()
    _refuse(
        ~((importance >= 0) & (importance <= 1)),
        "needs an importance from 0 to 1: the chance that the child goes with the parent.",
    )
    _refuse(
        pc.equal(graph["parent"], graph["child"]).to_numpy(),
        "joins a token to itself. Leave it out: a token's copies always go together.",
    )
    pair = paired(ranked(graph["parent"])[0], ranked(graph["child"])[0])
    repeated = np.ones(len(graph), np.bool_)
    repeated[np.unique(pair, return_index=True)[1]] = False
    _refuse(repeated, "repeats the parent and child of an earlier one. Keep one of them.")
    if events is not None and len(graph):
        _require_shared_tokens(graph, ranked(events["token"])[1])
    return strongest_first(graph)


def related(graph: pa.Table, token: str) -> pa.Table:
    """The edges that leave or reach a token, strongest first."""
    edges = graph.filter((pc.field("parent") == token) | (pc.field("child") == token))
    if not len(edges):
        known = {*pc.unique(graph["parent"]).to_pylist(), *pc.unique(graph["child"]).to_pylist()}
        raise EhrlakeError(
            f"No edge of the graph has the token {token!r}. {suggestion(token, sorted(known))}"
        )
    return strongest_first(edges)


def _column(table: pa.Table, field: pa.Field) -> pa.ChunkedArray:
    names = [name.strip().casefold() for name in table.column_names]
    if field.name not in names and field.name in ("support", "persons"):
        return pa.nulls(len(table), field.type)
    if names.count(field.name) != 1:
        raise EhrlakeError(
            f"The graph needs one column {field.name!r}, and its columns are "
            f"{', '.join(table.column_names)}. A graph has parent, child and importance."
        )
    try:
        column = table.column(names.index(field.name)).cast(field.type)
    except pa.ArrowException as error:
        raise EhrlakeError(f"Correct the graph's column {field.name!r}: {error}") from None
    return pc.utf8_trim_whitespace(column) if field.type == pa.string() else column


def _refuse(faulty: Mask, fault: str) -> None:
    if faulty.any():
        raise EhrlakeError(f"Edge {faulty.argmax() + 1} of the graph {fault}")


def _require_shared_tokens(graph: pa.Table, tokens: pa.Array) -> None:
    if not ((places(graph["parent"], tokens) >= 0) & (places(graph["child"], tokens) >= 0)).any():
        examples = ", ".join(tokens[:: len(tokens) // 4 + 1].to_pylist()) or "it has none"
        raise EhrlakeError(
            "No edge of the graph joins two tokens of this cohort. Write parent and child as the "
            f"cohort's events spell their tokens ({examples})."
        )
