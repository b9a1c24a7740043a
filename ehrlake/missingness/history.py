"""A cohort's events as integer arrays, arranged once for any number of removals."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Floats, Ints, Mask
from ehrlake.errors import EhrlakeError, unknown
from ehrlake.missingness.attributes import COLUMNS
from ehrlake.missingness.encoding import (
    paired,
    places,
    ranked,
    renumbered,
    require_columns,
    run_offsets,
    training,
)

Count = Literal["rows", "tokens"]

_ONE_VISIT_SHARE = 0.95
_CERTAIN = 40.0  # The hazard of importance 1: it fails once in 2e17 draws.


class Links(NamedTuple):
    """Each parent token's children, with their importance and its running sum as a hazard."""

    offsets: Ints
    child: Ints
    importance: Floats
    hazard: Floats


@dataclass(frozen=True)
class History:
    """Events arranged by visit, and within a visit by code.

    Where the rate counts tokens, a visit's rows without one form a second, uncounted visit, the
    twin of the first. They then have no say in what happens to the tokens.
    """

    persons: pa.Table
    """The columns that selection reads, in the caller's row order."""
    person: Ints
    """For each event, in the caller's order, its row of `persons`."""
    counted: Mask
    """For each event, in the caller's order, whether the rate counts it."""
    order: Ints
    """The caller's row of each arranged event."""
    underlying: Ints
    """The arranged events that are underlying conditions."""
    code_rows: Ints
    """Where the copies of each code of each visit start among the arranged events."""
    code_token: Ints
    """Each such code's token; codes without one share a last token that has no edges."""
    visit_codes: Ints
    visit_rows: Ints
    visit_person: Ints
    visit_counted: Mask
    visit_twin: Ints
    """For an uncounted visit, the counted one that it goes with, else -1."""
    links: Links | None


def index_history(
    persons: pa.Table, events: pa.Table, graph: pa.Table | None, *, count: Count
) -> History:
    """Arrange events for `remove_events`. The rate will count all their rows, or their tokens."""
    if count not in ("rows", "tokens"):
        raise unknown("count", count, ("rows", "tokens"))
    require_columns(events, "events", "person_id", "visit_id", "time", filled=True)
    require_columns(events, "events", "token")
    person_rank, person = _owners(persons, events)
    token, tokens = ranked(events["token"])
    counted = token >= 0 if count == "tokens" else np.ones(len(events), np.bool_)
    visit = _visits(events, person_rank, counted & training(persons)[person])
    visits = int(visit.max(initial=-1)) + 1
    part = np.where(counted, visit, visit + visits)
    key = paired(part, _codes(events, token, len(tokens)))
    order = _arranged(key, events["time"].to_numpy())
    code_rows = run_offsets(key[order])
    code_first = order[code_rows[:-1]]
    visit_codes = run_offsets(part[code_first])
    first = code_first[visit_codes[:-1]]
    counted_place = np.full(visits, -1, np.int32)
    counted_place[visit[first[counted[first]]]] = np.flatnonzero(counted[first])
    kept_columns = [
        name for name in ("person_id", "split", *COLUMNS) if name in persons.schema.names
    ]
    return History(
        persons=persons.select(kept_columns),
        person=person,
        counted=counted,
        order=_narrow(order),
        underlying=np.flatnonzero(underlying_events(events)[order]),
        code_rows=_narrow(code_rows),
        code_token=_narrow(np.where(token[code_first] < 0, len(tokens), token[code_first])),
        visit_codes=_narrow(visit_codes),
        visit_rows=code_rows[visit_codes],
        visit_person=person[first],
        visit_counted=counted[first],
        visit_twin=np.where(counted[first], -1, counted_place[visit[first]]),
        links=None if graph is None else _links(graph, tokens),
    )


def underlying_events(events: pa.Table) -> Mask:
    """Which events are the study's underlying conditions."""
    if "underlying" not in events.column_names:
        return np.zeros(len(events), np.bool_)
    flags: Mask = events["underlying"].cast(pa.bool_()).fill_null(False).to_numpy()
    return flags


def _owners(persons: pa.Table, events: pa.Table) -> tuple[Ints, Ints]:
    """For each event, its person's place by id, and its person's row."""
    require_columns(persons, "persons", "person_id", filled=True)
    rank, ids = ranked(persons["person_id"])
    if len(ids) < len(persons):
        raise EhrlakeError("A person_id is repeated among the persons. Give each person one row.")
    place = places(events["person_id"], ids)
    if (place < 0).any():
        raise EhrlakeError(
            f"Event {place.argmin() + 1} belongs to none of the persons. Pass the events and "
            "the persons of one cohort."
        )
    return place, np.argsort(rank).astype(np.int32)[place]


def _visits(events: pa.Table, person: Ints, decisive: Mask) -> Ints:
    """Each event's visit, or its day of the visit if nearly all persons have one visit."""
    visit = renumbered(paired(person, ranked(events["visit_id"])[0]))
    owner = np.full(visit.max(initial=-1) + 1, -1)
    owner[visit[decisive]] = person[decisive]
    visits = np.bincount(owner[owner >= 0])
    if (visits == 1).sum() < _ONE_VISIT_SHARE * (visits > 0).sum():
        return visit
    return renumbered(paired(visit, ranked(pc.cast(events["time"], pa.date32()))[0]))


def _codes(events: pa.Table, token: Ints, tokens: int) -> Ints:
    """What makes two events of a visit copies: the token, else the code."""
    if "code" not in events.column_names or token.min(initial=0) >= 0:
        return np.where(token >= 0, token, tokens)
    return np.where(token >= 0, token, tokens + 1 + ranked(events["code"])[0])


def _arranged(key: Ints, time: Ints) -> Ints:
    order = np.argsort(key, kind="stable")
    # A cohort's events come in time order, which spares the dearer sort.
    if ((np.diff(key[order]) == 0) & (time[order[1:]] < time[order[:-1]])).any():
        return np.lexsort((time, key))
    return order


def _narrow(values: Ints) -> Ints:
    # Unsigned, because numba checks every signed index for wrapping around.
    return values.astype(np.uint32)


def _links(graph: pa.Table, tokens: pa.Array) -> Links:
    parent, child = places(graph["parent"], tokens), places(graph["child"], tokens)
    used = np.flatnonzero((parent >= 0) & (child >= 0))
    used = used[np.argsort(paired(parent[used], child[used]))]
    importance = graph["importance"].to_numpy()[used].astype(np.float64)
    with np.errstate(divide="ignore"):
        hazard = np.minimum(-np.log1p(-importance), _CERTAIN)
    return Links(
        offsets=np.searchsorted(parent[used], np.arange(len(tokens) + 2)),
        child=_narrow(child[used]),
        importance=importance,
        hazard=np.concatenate([[0.0], np.cumsum(hazard)]),
    )
