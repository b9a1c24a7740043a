"""Everyone's records, whole or degraded: a table's cells, rebuilt features, or sequences."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Ints, Mask
from ehrlake.cohort import Cohort, build_features
from ehrlake.experiment.folds import is_training
from ehrlake.experiment.graph import training_events, training_graph
from ehrlake.experiment.plan import Plan, group_parts
from ehrlake.lake import Resources
from ehrlake.missingness import (
    MECHANISMS,
    History,
    check_cell_mechanism,
    check_mechanism,
    index_history,
    removable_columns,
    remove_cells,
    remove_events,
)
from ehrlake.models import Sequences
from ehrlake.study import SimulateSettings


@dataclass(frozen=True)
class Records:
    """`data` is a table of features, or `Sequences`. `sizes` counts what a rate counts."""

    data: Any
    sizes: Ints
    selected: Mask | None = None


class Source(Protocol):
    """One fold's records, prepared once so that they can be degraded many times."""

    @property
    def whole(self) -> Records: ...

    def degraded(self, mechanism: str, rate: float, seed: int) -> Records: ...


@dataclass(frozen=True)
class Fold:
    """A split of the persons, with what was learnt from its training persons alone."""

    persons: pa.Table
    source: Source
    graph: pa.Table | None = None

    @property
    def train(self) -> Ints:
        return np.flatnonzero(is_training(self.persons))

    @property
    def test(self) -> Ints:
        return np.flatnonzero(~is_training(self.persons))


def check_mechanisms(cohort: Cohort, plan: Plan) -> None:
    """Refuse a mechanism that has nothing to go by in this cohort."""
    persons, simulate = cohort.persons, plan.study.simulate
    for name, (rates, _) in plan.grid.items():
        if cohort.is_table:
            features = cohort.features.select(_removable(cohort, plan))
            check_cell_mechanism(name, features, persons, cohort.groups, simulate, rates)
        else:
            check_mechanism(name, persons, cohort.events(), simulate)


def prepare(cohort: Cohort, plan: Plan, graph: pa.Table | None) -> Fold:
    """The fold that `cohort.persons` describes. `graph` is the user's own, if any."""
    persons = cohort.persons
    on_features = plan.study.evaluate.representation == "features"
    if on_features and (cohort.is_table or not plan.grid):
        return Fold(persons, _Cells(cohort, _removable(cohort, plan)))

    if not any(MECHANISMS[name].needs_graph for name in plan.grid):
        graph = None
    elif graph is None:
        graph = training_graph(cohort)
    if on_features:
        history = index_history(persons, cohort.events(), graph, count="rows")
        return Fold(persons, _Features(cohort, history), graph)
    return Fold(persons, _tokens(cohort, graph), graph)


@dataclass(frozen=True)
class _Cells:
    cohort: Cohort
    removable: list[str]

    @property
    def whole(self) -> Records:
        return self._records(self.cohort.features)

    def degraded(self, mechanism: str, rate: float, seed: int) -> Records:
        cohort, features = self.cohort, self.cohort.features.select(self.removable)
        arguments = (features, cohort.persons, cohort.groups, mechanism, rate, seed)
        thinned = remove_cells(*arguments, cohort.study.simulate)
        return self._records(pa.table(_by_name(cohort.features) | _by_name(thinned)))

    def _records(self, features: pa.Table) -> Records:
        observed = np.zeros(features.num_rows, dtype=np.int64)
        for name in self.removable:
            observed += features[name].is_valid().to_numpy()
        return Records(features, observed)


def _removable(cohort: Cohort, plan: Plan) -> list[str]:
    """The features less the id and the groups. A group may be renamed, as `age` is `age_band`."""
    given = group_parts(plan.study.evaluate.groups)
    return removable_columns(cohort.features, (*cohort.groups, *given))


def _by_name(table: pa.Table) -> dict[str, pa.ChunkedArray]:
    return dict(zip(table.column_names, table.columns, strict=True))


@dataclass(frozen=True)
class _Features:
    cohort: Cohort
    history: History

    @property
    def whole(self) -> Records:
        return Records(self.cohort.features, self._sizes(self.history.person))

    def degraded(self, mechanism: str, rate: float, seed: int) -> Records:
        cohort = self.cohort
        keep, selected = remove_events(self.history, mechanism, rate, seed, cohort.study.simulate)
        features = build_features(cohort, cohort.events().filter(keep), Resources(threads=1))
        return Records(features, self._sizes(self.history.person[keep]), selected)

    def _sizes(self, owners: Ints) -> Ints:
        return np.bincount(owners, minlength=self.cohort.persons.num_rows)


@dataclass(frozen=True)
class _Tokens:
    sequences: Sequences
    history: History
    simulate: SimulateSettings

    @property
    def whole(self) -> Records:
        return Records(self.sequences, self.sequences.lengths)

    def degraded(self, mechanism: str, rate: float, seed: int) -> Records:
        keep, selected = remove_events(self.history, mechanism, rate, seed, self.simulate)
        left = self.sequences.filter(keep[self.history.counted])
        return Records(left, left.lengths, selected)


def _tokens(cohort: Cohort, graph: pa.Table | None) -> _Tokens:
    from ehrlake.cohort.sequences import frequent_tokens, sequences

    events = cohort.events()
    vocabulary = frequent_tokens(training_events(cohort), cohort.study.sequences)
    is_kept = pc.is_in(events["token"].cast(pa.string()), pa.array(vocabulary, pa.string()))
    tokens = pc.if_else(is_kept, events["token"].cast(pa.string()), None)
    # A rare underlying condition is no token, but it still bears on who is selected.
    events = events.drop_columns("token").append_column("token", tokens)
    events = events.filter(pc.or_(is_kept, events["underlying"]))
    return _Tokens(
        Sequences.from_frame(sequences(events), cohort.persons["person_id"], vocabulary),
        index_history(cohort.persons, events, graph, count="tokens"),
        cohort.study.simulate,
    )
