"""Everyone's records, whole or degraded: a table's cells, rebuilt features, or sequences."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ehrlake.arrays import Ints, Mask
from ehrlake.cohort import Cohort, FeatureColumn, build_features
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
    """One state of everyone's records."""

    data: Any
    """A table of features, or `Sequences`."""
    sizes: Ints
    """How much each person has of what a rate counts: cells, events or tokens."""
    selected: Mask | None = None
    """The persons whom a mechanism selected, if not everyone."""


Degrade = Callable[[str, float, int], Records]
"""The records that a mechanism leaves, given a rate and a seed."""


@dataclass(frozen=True)
class Fold:
    """A split of the persons, with their records prepared once to be degraded many times."""

    persons: pa.Table
    columns: tuple[FeatureColumn, ...]
    whole: Records
    degrade: Degrade
    graph: pa.Table | None
    drops_emptied: bool

    @cached_property
    def train(self) -> Ints:
        return np.flatnonzero(is_training(self.persons))

    @cached_property
    def test(self) -> Ints:
        return np.flatnonzero(~is_training(self.persons))

    @cached_property
    def labels(self) -> Ints:
        return np.asarray(self.persons["label"])

    def dropped(self, records: Records) -> Mask:
        """Who leaves the study because removal emptied their record."""
        emptied: Mask = (records.sizes == 0) & (self.whole.sizes > 0)
        return emptied & self.drops_emptied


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
    if cohort.is_table or not any(MECHANISMS[name].needs_graph for name in plan.grid):
        graph = None
    elif graph is None:
        graph = training_graph(cohort)

    if not plan.on_features:
        whole, degrade = _sequences(cohort, graph)
    elif plan.grid and not cohort.is_table:
        history = index_history(cohort.persons, cohort.events(), graph, count="rows")
        whole = Records(cohort.features, np.bincount(history.person, minlength=len(cohort.persons)))
        degrade = partial(_without_events, cohort, history)
    else:
        removable = _removable(cohort, plan)
        whole = _cell_records(cohort.features, removable)
        degrade = partial(_without_cells, cohort, removable)
    drops_emptied = plan.study.simulate.emptied == "drop"
    return Fold(cohort.persons, cohort.columns, whole, degrade, graph, drops_emptied)


def _without_events(
    cohort: Cohort, history: History, mechanism: str, rate: float, seed: int
) -> Records:
    keep, selected = remove_events(history, mechanism, rate, seed, cohort.study.simulate)
    features = build_features(cohort, cohort.events().filter(keep), Resources(threads=1))
    return Records(features, np.bincount(history.person[keep], minlength=len(features)), selected)


def _sequences(cohort: Cohort, graph: pa.Table | None) -> tuple[Records, Degrade]:
    from ehrlake.cohort.sequences import frequent_tokens, sequences

    events = cohort.events()
    vocabulary = frequent_tokens(training_events(cohort), cohort.study.sequences)
    tokens = events["token"].cast(pa.string())
    is_kept = pc.is_in(tokens, pa.array(vocabulary, pa.string()))
    events = events.drop_columns("token").append_column("token", pc.if_else(is_kept, tokens, None))
    # A rare underlying condition is no token, but it still bears on who is selected.
    events = events.filter(pc.or_(is_kept, events["underlying"]))
    whole = Sequences.from_frame(sequences(events), cohort.persons["person_id"], vocabulary)
    history = index_history(cohort.persons, events, graph, count="tokens")
    degrade = partial(_without_tokens, whole, history, cohort.study.simulate)
    return Records(whole, whole.lengths), degrade


def _without_tokens(
    whole: Sequences,
    history: History,
    simulate: SimulateSettings,
    mechanism: str,
    rate: float,
    seed: int,
) -> Records:
    keep, selected = remove_events(history, mechanism, rate, seed, simulate)
    # The sequences hold the counted events in the cohort's order, which is by person and time.
    left = whole.filter(keep[history.counted])
    return Records(left, left.lengths, selected)


def _without_cells(
    cohort: Cohort, removable: list[str], mechanism: str, rate: float, seed: int
) -> Records:
    features, simulate = cohort.features, cohort.study.simulate
    cells = features.select(removable)
    left = remove_cells(cells, cohort.persons, cohort.groups, mechanism, rate, seed, simulate)
    columns = dict(zip(features.column_names, features.columns, strict=True))
    return _cell_records(pa.table(columns | {name: left[name] for name in removable}), removable)


def _cell_records(features: pa.Table, removable: list[str]) -> Records:
    observed = np.zeros(features.num_rows, dtype=np.int64)
    for name in removable:
        observed += features[name].is_valid().to_numpy()
    return Records(features, observed)


def _removable(cohort: Cohort, plan: Plan) -> list[str]:
    """The features less the id and the groups. The plan has `age` where the cohort has its band."""
    given = group_parts(plan.study.evaluate.groups)
    return removable_columns(cohort.features, (*cohort.groups, *given))
