"""The mechanisms for events, each a way to select persons and the steps that remove."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ehrlake.arrays import Mask
from ehrlake.errors import EhrlakeError, unknown
from ehrlake.missingness import selection
from ehrlake.missingness.attributes import COLUMNS, Sides, sides
from ehrlake.missingness.edges import checked_graph
from ehrlake.missingness.encoding import places, splits, training
from ehrlake.missingness.graph import learn_graph
from ehrlake.missingness.history import Count, History, index_history, underlying_events
from ehrlake.missingness.removal import (
    Ledger,
    Pool,
    Step,
    budget_of,
    cascades,
    single_events,
    underlying_conditions,
    whole_visits,
)
from ehrlake.seeds import generator
from ehrlake.study.settings import Attribute, SimulateSettings

RATES = (0.0, 0.2, 0.4, 0.6, 0.75)
GAP_RATES = (0.15, 0.3, 0.45, 0.6, 0.75)


@dataclass(frozen=True)
class Mechanism:
    """Who is selected and what goes. With a `gap`, the rate is its data-lacking group's alone."""

    who: selection.Selection
    what: tuple[Step, ...]
    gap: Attribute | None = None

    @property
    def needs_graph(self) -> bool:
        """Whether removal follows a knowledge graph."""
        return cascades in self.what

    @property
    def is_gap(self) -> bool:
        """Whether two groups are thinned at different rates."""
        return self.gap is not None

    @property
    def default_rates(self) -> tuple[float, ...]:
        """The paper's rates."""
        return GAP_RATES if self.is_gap else RATES


MECHANISMS: dict[str, Mechanism] = {
    "mcar": Mechanism(selection.by_chance, (single_events,)),
    "mar": Mechanism(selection.by_attributes, (whole_visits, cascades)),
    "mnar": Mechanism(
        selection.by_attributes_and_underlying, (underlying_conditions, whole_visits, cascades)
    ),
    "random": Mechanism(selection.everyone, (single_events,)),
    "graph": Mechanism(selection.everyone, (cascades,)),
    **{
        f"gap:{attribute}": Mechanism(selection.everyone, (whole_visits, cascades), attribute)
        for attribute in COLUMNS
    },
}


class Removal(NamedTuple):
    """Which events stay and which persons were selected, in the caller's row orders."""

    keep: Mask
    selected: Mask


def check_rate(rate: float) -> None:
    """Refuse a rate that is not a share."""
    if not 0 <= rate <= 1:
        raise EhrlakeError(f"The rate {rate:g} is not between 0 and 1. Write 40% as 0.4.")


def check_mechanism(
    mechanism: str | Mechanism, persons: pa.Table, events: pa.Table, settings: SimulateSettings
) -> None:
    """Refuse a mechanism that is unknown, or that has nothing to go by in this cohort."""
    chosen = _resolved(mechanism)
    name = mechanism if isinstance(mechanism, str) else "This mechanism"
    if chosen.gap:
        _check_gap(name, chosen.gap, gap_groups(chosen, persons, settings))
    if chosen.who in (selection.by_attributes, selection.by_attributes_and_underlying):
        known = [np.any(sides(persons, column, settings)) for column in settings.attributes]
        if chosen.who is selection.by_attributes and not any(known):
            raise EhrlakeError(
                f"{name} selects persons by {', '.join(settings.attributes)}, which this cohort "
                "has for no one. Choose mcar, random or graph, or other simulate.attributes."
            )
    if underlying_conditions in chosen.what and not underlying_events(events).any():
        named = ", ".join(settings.underlying)
        cause = f"no history holds any of {named}" if named else "the study names none"
        raise EhrlakeError(
            f"{name} hides underlying conditions, and {cause}. List concept sets under "
            "simulate.underlying in the study file, and extract the cohort again."
        )


def gap_groups(mechanism: str | Mechanism, persons: pa.Table, settings: SimulateSettings) -> Sides:
    """The data-lacking and the data-rich persons of a `gap:` mechanism."""
    attribute = _resolved(mechanism).gap
    if attribute is None:
        raise EhrlakeError(f"{mechanism} compares no groups. Choose a gap: mechanism.")
    return sides(persons, attribute, settings, gap=True)


def remove_events(
    history: History, mechanism: str | Mechanism, rate: float, seed: int, settings: SimulateSettings
) -> Removal:
    """Remove the share `rate` of the selected persons' events, pooled within each split.

    For one seed, the same persons are selected at every rate. Rate 0 removes nothing.
    """
    chosen = _resolved(mechanism)
    check_rate(rate)
    selected = selection.draw(history, chosen.who(history, settings), seed)
    ledger = Ledger.of(history)
    for name, members, own_rate in _pooled_persons(history.persons, chosen, rate, settings):
        in_pool = (members & selected)[history.visit_person]
        for counted in (True, False):  # In this order, because twins follow the counted visits.
            visits = np.flatnonzero(in_pool & (history.visit_counted == counted))
            if rate and own_rate and len(visits):
                random = generator(seed, "removal", name, counted)
                size = int(ledger.left[visits].sum())
                pool = Pool(visits, own_rate, size - budget_of(own_rate, size, random), random)
                for step in chosen.what:
                    step(ledger, pool)
    keep = np.empty(len(history.order), np.bool_)
    keep[history.order] = ~ledger.gone
    return Removal(keep, selected)


def inject_events(
    events: pa.Table,
    persons: pa.Table,
    mechanism: str | Mechanism,
    rate: float,
    seed: int = 0,
    graph: pa.Table | None = None,
    settings: SimulateSettings | None = None,
    count: Count = "rows",
) -> tuple[pa.Table, pa.Table]:
    """The events that stay, in their order, and the persons with a column `selected`.

    A mechanism that needs a graph and is given none learns it from the training persons.
    """
    settings = settings or SimulateSettings()
    check_rate(rate)
    check_mechanism(mechanism, persons, events, settings)
    if not _resolved(mechanism).needs_graph:
        if graph is not None:
            raise EhrlakeError(
                "This mechanism follows no graph. Leave out --graph, or choose one that removes "
                "events in cascades, such as --mechanism graph."
            )
    elif graph is None:
        trained = persons["person_id"].filter(training(persons))
        own = events.filter(places(events["person_id"], trained) >= 0)
        graph = learn_graph(own, min_support=settings.min_support)
    else:
        graph = checked_graph(graph, events)
    history = index_history(persons, events, graph, count=count)
    keep, selected = remove_events(history, mechanism, rate, seed, settings)
    others = persons.select([name for name in persons.column_names if name != "selected"])
    return events.filter(keep), others.append_column("selected", pa.array(selected))


def _check_gap(name: str, attribute: Attribute, groups: Sides) -> None:
    if not np.any(groups):
        raise EhrlakeError(
            f"{name} compares two groups by {attribute}, and no person of this cohort is in "
            "either. Choose another mechanism."
        )
    for side, members in groups._asdict().items():
        if not members.any():
            setting = "young_below" if attribute == "age" else side
            raise EhrlakeError(
                f"{name} compares two groups by {attribute}, and no person of this cohort is in "
                f"the data-{side} one. Choose another mechanism, or set simulate.{setting}."
            )


def _resolved(mechanism: str | Mechanism) -> Mechanism:
    if isinstance(mechanism, Mechanism):
        return mechanism
    if mechanism not in MECHANISMS:
        raise unknown("mechanism for events", mechanism, MECHANISMS)
    return MECHANISMS[mechanism]


def _pooled_persons(
    persons: pa.Table, mechanism: Mechanism, rate: float, settings: SimulateSettings
) -> Iterator[tuple[str, Mask, float]]:
    """The name, persons and rate of each pool."""
    groups = {"all": (np.ones(len(persons), np.bool_), rate)}
    if mechanism.is_gap:
        lacking, rich = gap_groups(mechanism, persons, settings)
        groups = {
            "lacking": (lacking, rate),
            "rich": (rich, settings.rich_rate),
            "neither": (~lacking & ~rich, settings.rich_rate),
        }
    for split, in_split in splits(persons).items():
        for group, (in_group, own_rate) in groups.items():
            yield f"{split} {group}", in_split & in_group, own_rate
